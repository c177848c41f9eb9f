"""Which axis of a matrix holds the samples. Each rule returns the matrix with samples in rows."""

from collections.abc import Collection, Mapping

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.genes import gene_key
from gxai.core.messages import note
from gxai.io.gene_ids import are_ensembl, symbols_of
from gxai.io.labels import LabelTable
from gxai.io.matrix import Matrix
from gxai.io.sample_ids import best_id_column


def orient_by_labels(matrix: Matrix, table: LabelTable) -> tuple[Matrix, int]:
    """The samples are the axis that the label table covers best. Also returns the table's id column."""
    (row_share, row_ids), (column_share, column_ids) = (
        best_id_column(table, ids) for ids in (matrix.rows, matrix.columns)
    )
    if not row_share and not column_share:
        examples = (f"{name!r}: {some(table.cells[at], 3)}" for at, name in enumerate(table.names[:4]))
        raise InputError(
            f"No sample of {matrix.source} is in {table.source}. {_both_axes(matrix)} "
            f"The label table has, in column {'; in '.join(examples)}. Use the same sample ids in both."
        )
    if row_share == column_share and matrix.rows_hold is None:
        raise _both_match(matrix, f"the ids in {table.source}")
    in_rows = row_share > column_share or (row_share == column_share and matrix.rows_hold == "samples")
    id_column = row_ids if in_rows else column_ids
    _check_text_columns(matrix, () if in_rows else set(table.cells[id_column]), "a sample")
    return _turn(matrix, in_rows, f"they match {table.source}"), id_column


def orient_by_genes(matrix: Matrix, genes: pd.Index, gene_map: Mapping[str, str]) -> Matrix:
    """The genes are the axis that has more of the known genes, under their ids or their symbols."""
    known = set(map(gene_key, genes))

    def n_known(ids: pd.Index) -> int:
        return len(known.intersection(map(gene_key, [*ids, *symbols_of(ids, gene_map).dropna()])))

    in_rows, in_columns = n_known(matrix.rows), n_known(matrix.columns)
    if not in_rows and not in_columns:
        raise InputError(
            f"None of the run's genes is in {matrix.source}. {_both_axes(matrix)} "
            f"The run's genes: {some(genes)}. Use the same kind of gene id as the run's data."
        )
    if in_rows == in_columns:
        raise _both_match(matrix, "the run's genes")
    _check_text_columns(matrix, genes, "a gene")
    return _turn(matrix, in_columns > in_rows, "the other axis matches the run's genes")


def orient_alone(matrix: Matrix, gene_map: Mapping[str, str]) -> Matrix:
    """With nothing to match: recognised gene ids, else what the file says, else the longer axis."""
    genes_in_rows, genes_in_columns = (
        are_ensembl(ids) or 2 * symbols_of(ids, gene_map).count() > len(ids)
        for ids in (matrix.rows, matrix.columns)
    )
    if genes_in_rows != genes_in_columns:
        return _turn(matrix, genes_in_columns, "the other axis has gene ids")
    if matrix.rows_hold:
        return _turn(matrix, matrix.rows_hold == "samples", f"the file says its rows are {matrix.rows_hold}")
    reason = "with no labels to match, the longer axis is taken as the genes"
    return _turn(matrix, len(matrix.rows) < len(matrix.columns), reason)


def _turn(matrix: Matrix, samples_in_rows: bool, reason: str) -> Matrix:
    note(f"Samples are the {'rows' if samples_in_rows else 'columns'} of {matrix.source}: {reason}.")
    return matrix if samples_in_rows else matrix.transposed()


def _check_text_columns(matrix: Matrix, wanted: Collection[str], kind: str) -> None:
    """A column that is needed must not vanish as ids or as an annotation."""
    for at, name in enumerate(matrix.text_columns):
        if name and name in wanted:
            cause, cure = (
                ("holds text", "Put numbers in it, or remove it.")
                if at
                else ("was read as the rows' ids", "Start the table with a header and a column of ids.")
            )
            raise InputError(f"Column {name!r} of {matrix.source} is {kind}, but it {cause}. {cure}")


def _both_axes(matrix: Matrix) -> str:
    return f"Its rows are {some(matrix.rows, 3)}; its columns are {some(matrix.columns, 3)}."


def _both_match(matrix: Matrix, what: str) -> InputError:
    return InputError(
        f"The rows and the columns of {matrix.source} match {what} equally well. {_both_axes(matrix)} "
        "Give samples and genes different ids."
    )
