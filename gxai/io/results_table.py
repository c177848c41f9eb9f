"""Tables of differential expression, as DESeq2, limma, edgeR, scanpy and Seurat write them, and ranked lists."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.expression.gene_ids import rename_genes, symbols_for
from gxai.io.expression.matrix import Matrix
from gxai.io.priors.gene_map import NO_SYMBOL, GeneMap
from gxai.io.text.lines import existing_path
from gxai.io.text.names import name_key, names_gene_ids, names_row_numbers, names_symbols
from gxai.io.text.numbers import NumberReader, is_missing, is_number
from gxai.io.text.results_columns import result_columns
from gxai.io.text.rows import read_rows
from gxai.io.text.table import find_table

_LEAST_NULL_SHARE = 0.02  # of the genes with p over 0.5, where a whole table has a tenth or far more
_LEAST_STACKED = 0.3  # of the rows, that repeat a gene


def read_results(
    source: Any, gene_map: GeneMap | None = None, layer: str | None = None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Class, gene, t, and what there is of log2_fold_change, p and q; and the gene map that was used."""
    name, stem, cells = _cells(source, layer)
    ids, found = _id_column(name, cells), result_columns(list(cells))
    if not found:  # a ranked list
        others = [at for at, each in enumerate(cells) if at != ids and not names_row_numbers(each)]
        if len(others) != 1:
            raise InputError(
                f"{name} is no table of one comparison's results: its columns are {some(cells.columns, 8)}. It needs a log fold change and a plain "
                "p-value, as DESeq2, limma, edgeR and scanpy name them; or just two columns, of genes and of signed scores."
            )
        found = {"t": others[0]}
    table = pd.DataFrame({role: _numbers(name, cells.iloc[:, at]) for role, at in found.items()})
    table["class"] = _classes(name, cells, ids, list(found.values()), stem)
    # A Matrix of row numbers gets the genes the names that expression data would.
    used = cells.columns[list(found.values())]
    texts = cells.drop(columns=used).reset_index(drop=True)
    genes = pd.Index(cells.iloc[:, ids])
    matrix = Matrix(name, np.arange(len(cells))[None], pd.Index([""]), genes, column_info=texts)
    symbols = symbols_for(matrix, gene_map)
    matrix = rename_genes(matrix, symbols)
    table = table.iloc[matrix.values[0]].assign(gene=matrix.columns)
    table = _tested(name, table[~table["gene"].str.casefold().isin(NO_SYMBOL)])
    note(f"Read {table['gene'].nunique():,} tested genes from {name}, by its columns {some(used, 8)}.")
    return table, symbols


def _cells(source: Any, layer: str | None) -> tuple[str, str, pd.DataFrame]:
    """Its name for messages, its stem, and its cells as text."""
    if isinstance(source, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(source)
        frame = frame if isinstance(frame.index, pd.RangeIndex) else frame.reset_index(names="")
        return "the table", "results", frame.astype(str).where(frame.notna(), "").rename(columns=str)
    file = existing_path(source)
    table = find_table(source, read_rows(source, layer))
    cells = table.text()
    has_header = not any(map(is_number, table.header.cells[1:]))
    names = table.header.cells if has_header else ["gene", *map(str, cells.columns[1:])]
    cells = cells.iloc[int(has_header) :].set_axis(names, axis=1)
    stem = Path(file.name.removesuffix(".gz")).stem
    return str(source), stem, cells.loc[:, (cells != "").any()]


def _id_column(name: str, cells: pd.DataFrame) -> int:
    """A column that is named for genes; or else R's corner, unless that holds row numbers; or else the first of words."""
    if cells.empty:
        raise InputError(f"{name} has no rows. Export it again.")
    named = [at for at, each in enumerate(cells) if _names_genes(each)]
    first = cells.iloc[:, 0]
    is_numbered = first.str.isdigit().all() and (named or first.astype(int).max() <= len(first))
    has_corner = not first.name or names_row_numbers(first.name)
    corner = [0] if has_corner and not is_numbered else []
    is_value = cells.head(100).map(lambda each: is_number(each) or is_missing(each))
    words = np.flatnonzero(~is_value.all()).tolist()
    for at in (*corner, *named, *words):
        if cells.iloc[:, at].nunique() > min(10, len(cells) / 2):
            return at
    raise InputError(
        f"{name} has no column of genes. Write the table with its row names, or name that column 'gene'."
    )


def _names_genes(name: str) -> bool:
    return names_gene_ids(name) or names_symbols(name) or name_key(name) in ("names", "id", "row")


def _classes(name: str, cells: pd.DataFrame, ids: int, taken: list[int], stem: str) -> np.ndarray | str:
    """Comparisons that are stacked have the same genes again, under a column that tells them apart."""
    genes = cells.iloc[:, ids]
    if genes.duplicated().mean() < _LEAST_STACKED:
        return stem
    for at in sorted(set(range(cells.shape[1])) - {ids, *taken}):
        column = cells.iloc[:, at]
        repeats = pd.DataFrame({"gene": genes, "class": column}).duplicated().mean()
        if 1 < column.nunique() <= len(cells) / 10 and repeats < genes.duplicated().mean() / 4:
            note(f"{name} holds several comparisons, by its column {column.name!r}: {some(column.unique())}.")
            return column.to_numpy()
    return stem


def _numbers(name: str, cells: pd.Series) -> np.ndarray:
    """An infinite score is as large as the largest."""
    signs, reader = cells.str.casefold().map({"inf": 1, "-inf": -1}), NumberReader(np.float64)
    values = reader.read(
        cells.mask(signs.notna(), "").tolist(),
        lambda at: f"{name}, line {cells.index[at]}, column {cells.name!r}",
    )
    return np.where(signs.notna(), signs * np.fmax.reduce(np.abs(values), initial=0), values)


def _tested(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """With a t for each, and one row for each gene."""
    if "p" in table:
        table = table.dropna(subset=["p", "log2_fold_change"])
        if not table["p"].between(0, 1).all():
            raise InputError(
                f"The p-values in {name} do not all lie between 0 and 1. Give them as the tool wrote them."
            )
        signs = np.sign(table["log2_fold_change"])
        # A likelihood ratio or an F has no sign, and is no t.
        if "t" not in table or table["t"].isna().any() or (table["t"][signs < 0] < 0).mean() < 0.5:
            z = pd.Series(-scipy.special.ndtri(table["p"].clip(1e-300) / 2), table.index)
            table = table.assign(t=signs * (z + (table["p"] < 1e-300) * table["log2_fold_change"].abs()))
        is_cut = (table["p"] > 0.5).groupby(table["class"]).mean().min() < _LEAST_NULL_SHARE
    else:
        table = table.dropna(subset="t")
        if not table["t"].min() < 0 < table["t"].max():
            raise InputError(
                f"The scores in {name} have no signs. Give a score that is negative for genes that go down, such as t."
            )
        is_cut = table["t"].abs().quantile(0.01) > table["t"].abs().median() / 4
    if len(table) < 2:
        raise InputError(f"{name} has no tested genes: its p-values are missing.")
    if is_cut:
        raise InputError(
            f"{name} seems to hold only significant genes. Pathways, regulators and modules are judged against the other genes, "
            "so they cannot be tested here. Give the whole table, with every gene that was tested."
        )
    sizes = table["t"].abs().groupby([table["class"], table["gene"]])
    # The largest t of several would be too large by chance.
    merit = table["level"] if "level" in table else -(sizes.rank() - sizes.transform("size") / 2 - 0.25).abs()
    best_first = table.assign(merit=merit).sort_values("merit", ascending=False, kind="stable")
    is_later = best_first.duplicated(["class", "gene"]).sort_index()
    if is_later.any():
        how = "is expressed most" if "level" in table else "has the middle t"
        repeated = some(table["gene"][is_later].unique(), 3)
        note(f"Of each repeated gene, such as {repeated}, the row that {how} is kept.")
    return table[~is_later].reset_index(drop=True)
