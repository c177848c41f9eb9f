"""Tables that give each row several ids, as DepMap's do: one for the sequencing, and one for the cell line."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.expression.matrix import Matrix
from gxai.io.samples.labels import LabelTable
from gxai.io.samples.sample_ids import best_id_column
from gxai.io.text.id_types import are_sample_ids
from gxai.io.text.names import describes_genes, ends_in_id, names_default_flag, names_ids
from gxai.io.text.numbers import is_missing


def under_other_ids(matrix: Matrix, table: LabelTable) -> tuple[Matrix, int] | None:
    """Rows named by their column of ids that fits the labels best, and the labels' column; None if none fits."""
    fits = [
        (*best_id_column(table, pd.Index(ids)), str(name), ids)
        for name, column in matrix.row_info.items()
        if _may_name_samples(str(name), ids := column[~column.map(is_missing).to_numpy(bool)])
    ]
    if not any(share for share, *_ in fits):
        return None
    _, id_column, name, ids = max(fits, key=lambda fit: (fit[0], fit[3].nunique()))
    note(f"Samples are named by the column {name!r} of {matrix.source}: it matches {table.source}.")
    if n_blank := len(matrix.rows) - len(ids):
        note(f"Left out {n_blank:,} rows with no {name!r}.")
    matrix = matrix.take(matrix.row_info.index.isin(ids.index))
    matrix = default_rows(replace(matrix, rows=pd.Index(ids.to_numpy())))
    if not matrix.rows.is_unique:
        raise InputError(
            f"{matrix.source} has several rows for one {name!r}: {some(matrix.rows[matrix.rows.duplicated()].unique())}. "
            f"Keep one of each, or label the rows by an id of their own and add --group-column {name!r}."
        )
    return matrix, id_column


def default_rows(matrix: Matrix) -> Matrix:
    """Of the rows that share an id, the one that the table marks as the default, if it marks one."""
    is_alone = ~matrix.rows.duplicated(keep=False)
    marked = {
        str(name): is_alone | column.str.casefold().isin(["yes", "true", "1"]).to_numpy()
        for name, column in matrix.row_info.items()
        if names_default_flag(str(name))
    }
    # There is a flag for each kind of id. That of a finer kind leaves repeats, and that of a coarser one loses ids.
    flags = [name for name, is_kept in marked.items() if matrix.rows[is_kept].is_unique]
    if is_alone.all() or not flags:
        return matrix
    flag = max(flags, key=lambda name: np.count_nonzero(marked[name]))
    others = matrix.rows[~marked[flag]]
    note(
        f"Some samples have several rows in {matrix.source}. Left out the {len(others):,} that {flag!r} does "
        f"not mark, of {some(others.unique(), 3)}."
    )
    return matrix.take(marked[flag])


def _may_name_samples(name: str, values: pd.Series) -> bool:
    """A tissue or a batch would match its own column among the labels."""
    if values.empty or describes_genes(name):
        return False
    is_text = not values.str.isdigit().all()
    return ends_in_id(name) or names_ids(name) or are_sample_ids(values) or (is_text and values.is_unique)
