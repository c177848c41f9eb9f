"""Summing single cells by donor, a block at a time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from gxai.core.errors import InputError, some
from gxai.core.messages import note, warn
from gxai.core.scale import detect_scale
from gxai.io.expression.matrix import Matrix
from gxai.io.samples.cells import are_missing, merge_spellings
from gxai.io.samples.conditions import Condition, chosen_rows
from gxai.io.samples.labels import LabelTable
from gxai.io.text.limits import check_shape
from gxai.tasks.column_names import names_batches

_FEW_CELLS = 10


def pseudobulk(
    matrix: Matrix, cells: LabelTable, keys: Sequence[str], where: Sequence[Condition], scale: str
) -> Matrix:
    """One row for each donor, the first key, and each value of the other keys. `cells` has a row for each cell.

    A column is kept only if the cells of every sum agree on it, or a sum could pass for one of its parts.
    """
    table, columns = cells.cells, [cells.column(name) for name in keys]
    table = table[chosen_rows(cells, where) & ~table[columns].apply(are_missing).any(axis=1).to_numpy()]
    if table.empty:
        raise InputError(f"No cell of {matrix.source} has a value for {some(keys)}. Choose other columns.")
    table = table.copy()
    for at in columns:
        table[at] = merge_spellings(table[at], cells.names[at])
    codes = table.groupby(columns).ngroup().to_numpy()
    sizes = np.bincount(codes)
    if len(sizes) > _FEW_CELLS and np.median(sizes) == 1:
        raise InputError(
            f"Few cells of {matrix.source} share their values of {some(keys)}, so there is nothing to sum. "
            "Name a column of donors, and leave out columns that differ from cell to cell."
        )
    check_shape(matrix.source, len(sizes), len(matrix.columns))
    adding = sparse.csc_array((np.ones(len(codes)), (codes, table.index)), (len(sizes), len(matrix.rows)))
    sums = np.zeros((len(sizes), len(matrix.columns)))
    pieces = matrix.pieces() if matrix.pieces else [(slice(None), slice(None), matrix.values)]
    for rows, genes, block in pieces:
        is_sparse = sparse.issparse(block)
        if scale != "counts" and detect_scale(block.data[:, None] if is_sparse else block) != "counts":
            raise InputError(
                f"--pseudobulk adds up counts, and {matrix.source} has other values. Choose the raw counts with "
                "--layer; for counts that are not whole numbers, add --scale counts."
            )
        own = adding[:, rows]
        sums[:, genes] += (own @ block).toarray() if is_sparse else own @ np.nan_to_num(block)
    firsts = table.iloc[np.unique(codes, return_index=True)[1]].reset_index(drop=True)
    for at in table:
        mixed = np.unique(codes[table[at].to_numpy() != firsts[at].to_numpy()[codes]])
        # A donor whose cells span several batches has none of them.
        firsts.loc[mixed if names_batches(cells.names[at]) or not len(mixed) else firsts.index, at] = ""
    donors = firsts[columns[0]]
    names = pd.Index(donors if donors.is_unique else firsts[columns].agg(" ".join, axis=1), dtype=object)
    note(
        f"Summed {len(codes):,} cells into {len(names):,} samples of {donors.nunique():,} donors, with {sizes.min():,} to {sizes.max():,} cells each."
    )
    if (sizes < _FEW_CELLS).any():
        warn(f"{some(names[sizes < _FEW_CELLS])} are sums of fewer than {_FEW_CELLS} cells, and are noisy.")
    about = firsts.set_axis(cells.names, axis=1).loc[:, firsts.any().to_numpy()]
    values = sums.astype(np.float32)
    return Matrix(
        matrix.source, values, names, matrix.columns, "samples", about, matrix.column_info, scale="counts"
    )
