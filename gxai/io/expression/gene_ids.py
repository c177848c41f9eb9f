"""From a file's gene ids to unique gene names: summary rows out, symbols in, repeats merged."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.genes import PLACEHOLDERS, gene_key, plain_name
from gxai.core.messages import note, warn
from gxai.io.expression.matrix import Matrix
from gxai.io.priors.gene_map import NO_SYMBOL, GeneMap
from gxai.io.text.id_types import are_ensembl, gene_id_type
from gxai.io.text.names import name_key, names_symbols

# The counters of HTSeq, old and new, and of STAR, and a spreadsheet's totals.
_SUMMARY = re.compile(
    r"__.*|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|(grand )?totals?|sum|mean|average",
    re.IGNORECASE,
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)"
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}([-./ ]\d+)?|{_MONTH}[-/ ]\d\d+|\d{{4}}-\d\d-\d\d( 00:00:00)?"
    r"|\d\d?([-./])\d\d?\5(\d\d){1,2}",
    re.IGNORECASE,
)
# A date's cell shown as a number: days since 1900, for the years 1995 to 2036.
_DAY_NUMBER = re.compile(r"3[5-9]\d{3}|4\d{4}")
# Some 30 human symbols look like dates.
_MOST_DATES = 40
_MOST_IDS_PER_GENE = 10


def real_part(matrix: Matrix) -> Matrix:
    """Without summaries and blank ids, which are neither genes nor samples."""
    matrix = matrix.take(_are_real(matrix.rows, matrix.source), _are_real(matrix.columns, matrix.source))
    if not all(matrix.values.shape):
        raise InputError(f"{matrix.source} has no genes or no samples. Check that it has ids on both axes.")
    return matrix


def _are_real(ids: pd.Index, source: str) -> np.ndarray:
    is_summary = np.array([bool(_SUMMARY.fullmatch(name)) for name in ids], bool)
    is_blank = np.asarray(ids == "")
    if is_summary.any():
        note(f"Left out {is_summary.sum():,} summaries in {source}: {some(ids[is_summary])}.")
    if is_blank.any():
        note(f"Left out {is_blank.sum():,} rows with no id in {source}.")
    return ~(is_summary | is_blank)


def own_symbols(matrix: Matrix) -> dict[str, str]:
    """The gene map that a file with other ids carries in a column of symbols, if it has one."""
    if gene_id_type(matrix.columns) == "symbol":
        return {}
    for name, column in matrix.column_info.items():
        # GTEx puts the symbols under "Description", where others put prose or a filler.
        if names_symbols(name) or (name_key(name) == "description" and are_ensembl(matrix.columns)):
            symbols = pd.Series(column.to_numpy(), matrix.columns)
            symbols = symbols[~symbols.str.casefold().isin(NO_SYMBOL)].map(plain_name)
            if gene_id_type(symbols.unique()) == "symbol" and (names_symbols(name) or symbols.nunique() > 1):
                note(f"Genes are named by the column {name!r} of {matrix.source}; --gene-map overrides that.")
                return symbols[~symbols.index.duplicated()].to_dict()
    return {}


def symbols_of(ids: pd.Index, gene_map: Mapping[str, str]) -> pd.Series:
    """Each id's symbol, or None. An exact id wins over one that differs in case or version."""
    if not gene_map:
        return pd.Series([None] * len(ids), dtype=object)
    by_key = {gene_key(name): symbol for name, symbol in reversed(list(gene_map.items()))}
    return pd.Series(
        [gene_map.get(name) or by_key.get(gene_key(name)) for name in ids.tolist()], dtype=object
    )


def symbols_or_ids(ids: pd.Index, gene_map: Mapping[str, str]) -> pd.Series:
    return symbols_of(ids, gene_map).fillna(pd.Series(ids))


def symbols_for(matrix: Matrix, given: GeneMap | None) -> dict[str, str]:
    """The user's map, fitted to the matrix's ids; with none, the file's own."""
    if given is None:
        return own_symbols(matrix)
    if symbols := given.fitted_to(matrix.columns):
        _check_map_fits(matrix.columns, symbols)
    return symbols


def _check_map_fits(ids: pd.Index, gene_map: Mapping[str, str]) -> None:
    """Refuse a map that is for another kind of id, or that leads to something other than genes."""
    sizes = symbols_of(ids, gene_map).value_counts()
    matched = sizes.sum()
    is_lumped = sizes.max() > matched / 2 or len(sizes) < min(1000, matched / _MOST_IDS_PER_GENE)
    if is_lumped and matched >= 2 * _MOST_IDS_PER_GENE:
        raise InputError(
            f"The gene map would merge {matched:,} ids into {len(sizes):,} genes, such as {some(sizes.index)}. "
            "Check that it has a column of symbols, and name that column 'symbol'."
        )
    if matched < max(1, 0.02 * min(len(ids), len(gene_map))):
        raise InputError(
            f"Only {matched:,} of the {len(ids):,} gene ids in the expression data are in the gene map. "
            f"Ids in the data: {some(ids)}. Ids in the map: {some(gene_map)}. "
            "Use a map for the data's kind of id, or none if the data already has symbols."
        )


def rename_genes(matrix: Matrix, gene_map: Mapping[str, str]) -> Matrix:
    """Columns under the names that the genes will have."""
    matrix = _only_genes(matrix)
    matrix = _translate(matrix, gene_map) if gene_map else matrix
    names = pd.Index([plain_name(name) for name in matrix.columns], dtype=object)
    if len(changed := matrix.columns[names != matrix.columns]):
        note(f"Shortened {len(changed):,} names, such as {changed[0]!r} to {plain_name(changed[0])!r}.")
    return _with_dates_apart(replace(matrix, columns=names))


def _only_genes(matrix: Matrix) -> Matrix:
    """Without antibodies, guides and peaks, nor the empty copies that GENCODE gives the Y chromosome."""
    is_gene = ~np.asarray(matrix.columns.str.endswith("_PAR_Y"))
    for name, kinds in matrix.column_info.items():
        is_rna = kinds.map(name_key).isin(["geneexpression", "gex", "rna"]).to_numpy()
        names_kinds = name_key(str(name)) in ("featuretype", "featuretypes", "modality")
        if names_kinds and is_rna.any() and not is_rna.all():
            others = some(kinds[~is_rna].unique())
            note(f"Left out {(~is_rna).sum():,} features of {matrix.source} that are not genes: {others}.")
            is_gene &= is_rna
    return matrix.take(columns=is_gene)


def without_placeholders(matrix: Matrix) -> Matrix:
    is_nameless = np.asarray(matrix.columns.str.casefold().isin(PLACEHOLDERS))
    if len(nameless := matrix.columns[is_nameless]):
        note(f"Left out {len(nameless):,} rows named {some(nameless.unique())}, which is no gene.")
    return matrix.take(columns=~is_nameless)


def _with_dates_apart(matrix: Matrix) -> Matrix:
    """Report symbols that became dates. They cannot be restored or merged: 1-Mar was MARCH1 or MARC1."""
    genes = pd.Series(matrix.columns)
    is_date = genes.str.fullmatch(_DATE)
    if gene_id_type(matrix.columns) == "symbol" and genes.str.isdigit().sum() <= _MOST_DATES:
        is_date |= genes.str.fullmatch(_DAY_NUMBER)
    if not is_date.any():
        return matrix
    dates = genes[is_date]
    warn(
        f"{len(dates):,} gene names in {matrix.source} look like dates: {some(dates, _MOST_DATES)}. Excel does "
        "this to symbols such as MARCH1 and SEPT2. They match no gene set until you restore them."
    )
    copy = dates.groupby(dates).cumcount() + 1
    genes = genes.mask(is_date, dates.mask(copy > 1, dates + " (" + copy.astype(str) + ")"))
    return replace(matrix, columns=pd.Index(genes.to_numpy()))


def _translate(matrix: Matrix, gene_map: Mapping[str, str]) -> Matrix:
    """Columns renamed to their symbols, where the map has one."""
    symbols = symbols_of(matrix.columns, gene_map)
    unmapped = symbols.isna().to_numpy()
    rest = f"; {unmapped.sum():,} without one keep their id: {some(matrix.columns[unmapped], 3)}"
    n_turned = (symbols != matrix.columns)[~unmapped].sum()
    note(f"Turned {n_turned:,} gene ids into symbols{rest if unmapped.any() else ''}.")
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
    # A copy that is zero throughout was not measured, and would halve the mean.
    is_empty = ~np.nan_to_num(matrix.values[:, repeated]).any(axis=0) & (len(matrix.rows) > 2)
    is_empty &= np.bincount(slots, ~is_empty)[slots] > 0
    for source_row, row in zip(matrix.values, values, strict=True):
        parts = np.where(is_empty, np.nan, source_row[repeated])
        n_present = np.bincount(slots, ~np.isnan(parts))
        total = np.where(n_present > 0, np.bincount(slots, np.nan_to_num(parts)), np.nan)
        row[merged] = total if scale == "counts" else total / np.maximum(n_present, 1)
    how = "Summed" if scale == "counts" else "Averaged"
    note(f"{how} the repeats of {len(merged):,} genes: {some(genes[is_first][merged], 3)}.")
    return replace(matrix, values=values, columns=genes[is_first])
