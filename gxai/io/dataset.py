"""From an expression file and a label table to a Dataset."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from gxai.core.dataset import Dataset, Source
from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.core.scale import resolve_scale
from gxai.io.annotations import annotate
from gxai.io.gene_ids import check_map_fits, merge_repeats, real_ids, translate
from gxai.io.gene_map import as_gene_map
from gxai.io.h5ad import read_h5ad
from gxai.io.labels import read_label_table
from gxai.io.matrix import Matrix
from gxai.io.orientation import orient_alone, orient_by_genes, orient_by_labels
from gxai.io.sample_ids import check_unique
from gxai.io.table import read_table
from gxai.io.text import FilePath, existing_file
from gxai.io.text_matrix import table_to_matrix


def read(
    expression: FilePath,
    *,
    labels: FilePath | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
    gene_map: FilePath | Mapping[str, str] | None = None,
    scale: str = "auto",
) -> Dataset:
    """Read expression values, and the labels of their samples. Nothing is normalised or filtered.

    Args:
        expression: a CSV or TSV file, gzipped or not, or an .h5ad file. Samples may be rows or columns.
        labels: a table with one row per sample. Samples with no label are left out.
        label_column: its column of classes. May be left out where only one column could be meant.
        group_column: its column of patients.
        gene_map: a table or a mapping from the file's gene ids to symbols.
        scale: "counts", "linear" or "log", or "auto" to recognise it.
    """
    if labels is None and (label_column is not None or group_column is not None):
        raise InputError("A label or group column is named, but no label table. Give one with --labels.")
    # The small inputs come first, so that their mistakes do not wait for the large one.
    resolve_scale(scale, np.empty((0, 0)))
    table = None if labels is None else read_label_table(labels)
    symbols = as_gene_map(gene_map)
    classes = groups = covariates = None
    if table is None:
        matrix = orient_alone(read_matrix(expression), symbols)
    else:
        for name in filter(None, (label_column, group_column)):
            table.column(name)
        matrix, id_column = orient_by_labels(read_matrix(expression), table)
    matrix = _real_part(matrix)
    if table is not None:
        classes, groups, covariates = annotate(matrix.rows, table, id_column, label_column, group_column)
        matrix = matrix.take(matrix.rows.isin(classes.index), ~_is_label_copy(matrix, classes))
    if gene_map is not None:
        check_map_fits(matrix.columns, symbols)
    given = {"expression": expression, "labels": labels, "gene_map": gene_map}
    files = {role: Path(path).resolve() for role, path in given.items() if isinstance(path, str | PathLike)}
    source = Source(files, scale, symbols)
    scale = resolve_scale(scale, matrix.values)
    return Dataset(_to_frame(matrix, symbols, scale), classes, groups, scale, covariates, _source=source)


def read_unlabelled(
    expression: FilePath, *, genes: pd.Index, gene_map: Mapping[str, str] | None = None, scale: str
) -> pd.DataFrame:
    """Read new samples for a run that has these genes, gene map and scale. Every gene is returned."""
    symbols = as_gene_map(gene_map)
    matrix = _real_part(orient_by_genes(read_matrix(expression), genes, symbols))
    return _to_frame(matrix, symbols, resolve_scale(scale, matrix.values))


def read_matrix(path: FilePath) -> Matrix:
    """An expression file of any format, as it is stored."""
    if existing_file(path).suffix.lower() == ".h5ad":
        return read_h5ad(path)
    return table_to_matrix(read_table(path))


def _real_part(matrix: Matrix) -> Matrix:
    matrix = matrix.take(real_ids(matrix.rows, matrix.source), real_ids(matrix.columns, matrix.source))
    if not matrix.values.size:
        raise InputError(f"{matrix.source} has no genes or no samples. Check that it has ids on both axes.")
    check_unique(matrix.rows, matrix.source)
    return matrix


def _is_label_copy(matrix: Matrix, classes: pd.Series) -> np.ndarray:
    """True for classes stored as numbers among the genes, from which a model would read its answer."""
    is_copy = np.asarray(matrix.columns.str.casefold() == str(classes.name).casefold())
    rows = matrix.rows.get_indexer(classes.index)
    for at in np.flatnonzero(is_copy):
        is_copy[at] = len(np.unique(matrix.values[rows, at])) <= classes.nunique()
    if is_copy.any():
        note(f"Left out {classes.name!r} in {matrix.source}: it holds the classes, not a gene.")
    return is_copy


def _to_frame(matrix: Matrix, gene_map: Mapping[str, str], scale: str) -> pd.DataFrame:
    is_empty = np.isnan(matrix.values).all(axis=1)
    if is_empty.any():
        raise InputError(
            f"Samples in {matrix.source} have no values: {some(matrix.rows[is_empty])}. Remove them."
        )
    matrix = merge_repeats(translate(matrix, gene_map) if gene_map else matrix, scale)
    note(f"Read {len(matrix.rows):,} samples x {len(matrix.columns):,} genes from {matrix.source}.")
    return pd.DataFrame(matrix.values, index=matrix.rows, columns=matrix.columns, copy=False)
