"""From a file's gene ids to unique gene names: summary rows out, symbols in, repeats merged."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.genes import gene_key
from gxai.core.messages import note
from gxai.io.matrix import Matrix

_ENSEMBL = re.compile(r"ENS[A-Z]*\d{6,}", re.IGNORECASE)
# HTSeq's counters, and a spreadsheet's totals.
_SUMMARY = re.compile(r"__.*|(grand )?totals?|sum", re.IGNORECASE)


def are_ensembl(ids: Collection[str]) -> bool:
    """Whether most ids are Ensembl's."""
    return 2 * sum(bool(_ENSEMBL.match(name)) for name in ids) > len(ids)


def real_ids(ids: pd.Index, source: str) -> np.ndarray:
    """False for summaries and blank ids, which are neither genes nor samples."""
    is_summary = np.array([bool(_SUMMARY.fullmatch(name)) for name in ids])
    is_blank = np.asarray(ids == "")
    if is_summary.any():
        note(f"Left out {is_summary.sum():,} summaries in {source}: {some(ids[is_summary])}.")
    if is_blank.any():
        note(f"Left out {is_blank.sum():,} rows with no id in {source}.")
    return ~(is_summary | is_blank)


def symbols_of(ids: pd.Index, gene_map: Mapping[str, str]) -> pd.Series:
    """Each id's symbol, or None. An exact id wins over one that differs in case or version."""
    by_key = {gene_key(name): symbol for name, symbol in reversed(list(gene_map.items()))}
    return pd.Series([gene_map.get(name) or by_key.get(gene_key(name)) for name in ids], dtype=object)


def check_map_fits(ids: pd.Index, gene_map: Mapping[str, str]) -> None:
    """Refuse a map that is for another kind of id."""
    matched = symbols_of(ids, gene_map).count()
    if matched < max(1, 0.02 * min(len(ids), len(gene_map))):
        raise InputError(
            f"Only {matched:,} of the {len(ids):,} gene ids in the expression data are in the gene map. "
            f"Ids in the data: {some(ids)}. Ids in the map: {some(gene_map)}. "
            "Use a map for the data's kind of id, or none if the data already has symbols."
        )


def translate(matrix: Matrix, gene_map: Mapping[str, str]) -> Matrix:
    """Columns renamed to their symbols, where the map has one."""
    symbols = symbols_of(matrix.columns, gene_map)
    unmapped = symbols.isna().to_numpy()
    rest = f"; {unmapped.sum():,} without one keep their id: {some(matrix.columns[unmapped], 3)}"
    note(f"Turned {symbols.count():,} gene ids into symbols{rest if unmapped.any() else ''}.")
    return replace(matrix, columns=pd.Index(np.where(unmapped, matrix.columns, symbols), dtype=object))


def merge_repeats(matrix: Matrix, scale: str) -> Matrix:
    """One column per gene, in its first place: the sum for counts, else the mean, of the values present."""
    genes = matrix.columns
    if genes.is_unique:
        return matrix
    is_first = ~genes.duplicated()
    values = matrix.values.compress(is_first, axis=1)
    targets = genes[is_first].get_indexer(genes)
    repeated = np.flatnonzero(genes.duplicated(keep=False))
    merged, slots = np.unique(targets[repeated], return_inverse=True)
    for source_row, row in zip(matrix.values, values, strict=True):
        parts = source_row[repeated]
        n_present = np.bincount(slots, ~np.isnan(parts))
        total = np.where(n_present > 0, np.bincount(slots, np.nan_to_num(parts)), np.nan)
        row[merged] = total if scale == "counts" else total / np.maximum(n_present, 1)
    how = "Summed" if scale == "counts" else "Averaged"
    note(f"{how} the repeats of {len(merged):,} genes: {some(genes[is_first][merged], 3)}.")
    return replace(matrix, values=values, columns=genes[is_first])
