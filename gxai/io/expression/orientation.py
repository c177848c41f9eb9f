"""Which axis of a matrix holds the samples. Each rule returns the matrix with samples in rows."""

from collections.abc import Collection, Mapping

import pandas as pd

from gxai.core.errors import InputError, some, unknown
from gxai.core.messages import note, warn
from gxai.io.expression.gene_ids import symbols_of
from gxai.io.expression.matrix import Matrix
from gxai.io.expression.sample_rows import default_rows, under_other_ids
from gxai.io.samples.labels import LabelTable
from gxai.io.samples.sample_ids import best_id_column
from gxai.io.text.id_types import are_gene_ids, are_sample_ids
from gxai.io.text.names import ends_in_id, name_key, names_ids

_AXES = ("rows", "columns")
# Few studies have this many samples and fewer genes still.
_SURELY_GENES = 2_000


def check_axis(samples_in: str | None) -> None:
    if samples_in is not None and samples_in not in _AXES:
        raise unknown("axis", samples_in, _AXES)


def orient_by_labels(
    matrix: Matrix, table: LabelTable, samples_in: str | None
) -> tuple[Matrix, LabelTable, int]:
    """The samples are the axis that the label table covers best. Also returns the table and its id column."""
    if table.in_order:
        return _orient_by_order(matrix, table, samples_in)
    column_share, column_ids = (0.0, 0) if samples_in == "rows" else best_id_column(table, matrix.columns)
    # Where both axes match, as when classes are named after genes, the file's own word decides.
    are_genes = samples_in == "columns" or (column_share and matrix.rows_hold == "genes")
    row_share, row_ids = (0.0, 0) if are_genes else best_id_column(table, matrix.rows)
    # Row numbers match any other table's row numbers.
    name = table.names[row_ids]
    is_by_number = all(map(str.isdigit, matrix.rows)) and not (names_ids(name) or ends_in_id(name))
    may_be_others = samples_in != "columns" and not column_share and (not row_share or is_by_number)
    if may_be_others and (found := under_other_ids(matrix, table)):
        return _turn(found[0], True, f"they match {table.source}"), table, found[1]
    if not row_share and not column_share:
        examples = (f"{name!r}: {some(table.cells[at], 3)}" for at, name in enumerate(table.names[:4]))
        among = "" if samples_in is None else f" in the {samples_in}"
        raise InputError(
            f"No sample{among} of {matrix.source} is in {table.source}. {_both_axes(matrix)} "
            f"The label table has, in column {'; in '.join(examples)}. Use the same sample ids in both."
        )
    if row_share == column_share and matrix.rows_hold is None:
        raise InputError(
            f"The rows and the columns of {matrix.source} match the ids in {table.source} equally well. "
            f"{_both_axes(matrix)} Say which are the samples with --samples-in."
        )
    in_rows = row_share > (0 if matrix.rows_hold == "samples" else column_share)
    id_column = row_ids if in_rows else column_ids
    if not in_rows:
        _check_text_columns(matrix, set(table.cells[id_column]))
    return _turn(matrix, in_rows, f"they match {table.source}"), table, id_column


def _orient_by_order(
    matrix: Matrix, table: LabelTable, samples_in: str | None
) -> tuple[Matrix, LabelTable, int]:
    count, shape = len(table.cells), matrix.values.shape
    if samples_in is None and matrix.rows_hold is None and shape.count(count) == 1:
        matrix = _turn(matrix, shape[0] == count, f"they are as many as the labels in {table.source}")
    else:
        matrix = orient_alone(matrix, {}, samples_in)
    if len(matrix.rows) != count:
        raise InputError(
            f"{table.source} has {count:,} labels, which go by order, but {matrix.source} has "
            f"{len(matrix.rows):,} samples. Use the two files that belong together, or labels with sample ids."
        )
    cells = pd.DataFrame({0: matrix.rows.to_numpy(), 1: table.cells[0].to_numpy()})
    firsts = (f"{name!r} is {label!r}" for name, label in cells.drop_duplicates(1).head().to_numpy())
    note(f"Labels in {table.source} go by order: {', '.join(firsts)}, and so on.")
    return matrix, LabelTable(table.source, ["", *table.names], cells), 0


def orient_alone(
    matrix: Matrix, gene_map: Mapping[str, str], samples_in: str | None, label_column: str | None = None
) -> Matrix:
    """With nothing to match: recognised ids, else what the file says, else the shorter axis."""
    if samples_in is not None:
        return _turn(matrix, samples_in == "rows", "")
    axes, infos = (matrix.rows, matrix.columns), (matrix.row_info, matrix.column_info)
    has_genes = [are_gene_ids(ids) or 2 * symbols_of(ids, gene_map).count() > len(ids) for ids in axes]
    has_labels = [bool(label_column) and name_key(str(label_column)) in map(name_key, info) for info in infos]
    says = [matrix.rows_hold == "samples", matrix.rows_hold == "genes"]
    clues = {
        "the other axis has gene ids": has_genes[::-1],
        "they have sample ids": [are_sample_ids(ids) for ids in axes],
        f"the file says its rows are {matrix.rows_hold}": says,
        f"they have a {label_column!r}": has_labels,
    }
    for reason, (for_rows, for_columns) in clues.items():
        if for_rows != for_columns:
            return _turn(matrix, for_rows, reason)
    in_rows = len(matrix.rows) < len(matrix.columns)
    if max(matrix.values.shape) < _SURELY_GENES:
        warn(
            f"Nothing in {matrix.source} tells samples from genes, so its {_AXES[not in_rows]} are taken as "
            "the samples.",
            advice=f"If that is wrong, use --samples-in {_AXES[in_rows]}.",
        )
    return _turn(matrix, in_rows, "with no labels to match, the longer axis is taken as the genes")


def _turn(matrix: Matrix, samples_in_rows: bool, reason: str) -> Matrix:
    statement = f"Samples are the {'rows' if samples_in_rows else 'columns'} of {matrix.source}"
    note(f"{statement}: {reason}." if reason else f"{statement}.")
    matrix = default_rows(matrix) if samples_in_rows else matrix.transposed()
    if len(repeated := matrix.rows[matrix.rows.duplicated()].unique()):
        raise InputError(
            f"Sample ids are repeated in {matrix.source}: {some(repeated)}. "
            "Give each sample its own id, or remove the copies."
        )
    return matrix


def _check_text_columns(matrix: Matrix, samples: Collection[str]) -> None:
    """A sample's column must not vanish as ids or as an annotation."""
    for at, name in enumerate(matrix.text_columns):
        if name and name in samples:
            problem = "was read as the rows' ids. Start the table with a header and a column of ids."
            if at:
                problem = "holds text or has an annotation's name. Put numbers in it, rename it or remove it."
            raise InputError(f"Column {name!r} of {matrix.source} is a sample, but it {problem}")


def _both_axes(matrix: Matrix) -> str:
    return f"Its rows are {some(matrix.rows, 3)}; its columns are {some(matrix.columns, 3)}."
