"""Reading a table of differential expression, or a ranked list."""

from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.expression.gene_ids import rename_genes, symbols_for
from gxai.io.expression.matrix import Matrix
from gxai.io.priors.gene_map import NO_SYMBOL, GeneMap
from gxai.io.results.stacks import id_columns, stacked, without_copy_marks
from gxai.io.results.statistics import checked
from gxai.io.text.limits import MOST_IDS, MOST_TEXT_CELLS, check_limit
from gxai.io.text.lines import existing_path
from gxai.io.text.names import names_row_numbers, tidy
from gxai.io.text.numbers import NumberReader, is_number
from gxai.io.text.results_columns import Block, blocks_of, has_results
from gxai.io.text.rows import HEAD_ROWS, count_rows, peek, read_rows
from gxai.io.text.table import find_table

_MOST_COMPARISONS = 200
_DESEQ2 = ["baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj"]
_INFINITE = {"inf": 1, "-inf": -1, "infinity": 1, "-infinity": -1}


class _Sheet(NamedTuple):
    name: str  # for messages
    stem: str
    cells: pd.DataFrame  # as text
    titles: list[str]  # what stands above each column's name


def read_results(
    source: Any, gene_map: GeneMap | None = None, layer: str | None = None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Class, gene, t, and what there is of log2_fold_change, p and q; and the gene map that was used."""
    is_in_memory = isinstance(source, pd.DataFrame | pd.Series)
    name, stem, cells, titles = _from_memory(source) if is_in_memory else _from_file(source, layer)
    if cells.empty:
        raise InputError(f"{name} has no rows. Export it again.")
    blocks = blocks_of(name, list(cells))
    ids = id_columns(name, cells, len(blocks) or 1)
    blocks = blocks or [_ranking(name, cells, ids[0])]
    taken = {at for each in blocks for at in each.places.values()}
    labels, parts, symbols = _labels(name, blocks, titles), [], dict[str, str]()
    reader = NumberReader(np.float64)
    for block, label, at in zip(blocks, labels, ids, strict=True):
        rows = cells if block.status is None else cells[cells.iloc[:, block.status].str.upper() == "OK"]
        genes = without_copy_marks(rows.iloc[:, at])
        numbers = {role: _numbers(name, rows.iloc[:, own], reader) for role, own in block.places.items()}
        table = pd.DataFrame(numbers)
        if (classes := stacked(name, rows, genes, taken | {at})) is None:
            table["class"] = label or stem
        else:
            table["class"] = (classes + f", {label}" if label else classes).to_numpy()
        # A Matrix of row numbers gets the genes the names that expression data would.
        texts = rows.iloc[:, [own for own in range(rows.shape[1]) if own not in taken]].reset_index(drop=True)
        matrix = Matrix(name, np.arange(len(rows))[None], pd.Index([""]), pd.Index(genes), column_info=texts)
        symbols |= (own_symbols := symbols_for(matrix, gene_map))
        matrix = rename_genes(matrix, own_symbols)
        table = table.iloc[matrix.values[0]].assign(gene=matrix.columns)
        parts.append(table[~table["gene"].str.casefold().isin(NO_SYMBOL)])
    reader.check_marks()
    groups = [group for part in parts for group in part.groupby("class", sort=False)]
    if not 0 < len(groups) <= _MOST_COMPARISONS:
        raise InputError(
            f"{name} has {len(groups):,} comparisons with tested genes, and gxai takes 1 to {_MOST_COMPARISONS}."
        )
    is_one = len(groups) == 1
    parts = [checked(name if is_one else f"{name} (comparison {label!r})", rows) for label, rows in groups]
    table = _each_gene_once(pd.concat(parts, ignore_index=True))
    note(
        f"Read {table['gene'].nunique():,} tested genes from {name}, by its columns {some(cells.columns[sorted(taken)], 8)}."
    )
    return table, symbols


def _from_memory(source: pd.DataFrame | pd.Series) -> _Sheet:
    frame = pd.DataFrame(source)
    check_limit("The table", len(frame), MOST_IDS, "rows")
    if frame.columns.nlevels > 1:
        frame = frame.set_axis([" ".join(map(str, each)).strip() for each in frame.columns], axis=1)
    if not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(names="" if frame.index.nlevels == 1 else None, allow_duplicates=True)
    return _Sheet("the table", "results", frame.astype(str).where(frame.notna(), "").rename(columns=str), [])


def _from_file(path: Any, layer: str | None) -> _Sheet:
    check_limit(path, count_rows(path, MOST_IDS + HEAD_ROWS) - 1, MOST_IDS, "rows")
    head, rows = peek(read_rows(path, layer))
    # A row of titles may be as wide as the header, so the names decide.
    start, titles = next((at for at, row in enumerate(head) if has_results(row.cells)), 0), list[str]()
    if start:
        note(f"Skipped the text above line {head[start].line} of {path}.")
        above = pd.Series(map(tidy, head[start - 1].cells))
        titles = above.mask(above == "").ffill().fillna("").tolist()
    table = find_table(path, dropwhile(lambda row: row.line < head[start].line, rows))
    cells, names = table.text(MOST_TEXT_CELLS), table.names
    if has_results(names) or not any(map(is_number, names[1:])):
        cells = cells.iloc[1:]
        # Files that were joined end to end repeat the header.
        cells = cells[(cells.iloc[:, 1:] != names[1:]).any(axis=1)]
    else:
        names = _missing_names(str(path), cells)
    titles += titles[-1:] * (len(names) - len(titles))
    is_used = ((cells != "").any() | pd.Series(names).astype(bool)).to_numpy()
    stem = Path(existing_path(path).name.removesuffix(".gz")).stem
    kept = [title for title, is_kept in zip(titles, is_used, strict=False) if is_kept]
    return _Sheet(str(path), stem, cells.set_axis(names, axis=1).loc[:, is_used], kept)


def _missing_names(name: str, cells: pd.DataFrame) -> list[str]:
    """Those of a ranked list, or of Galaxy's DESeq2, which is known by its Wald statistic having its p."""
    width, names = int(np.flatnonzero((cells != "").any()).max()) + 1, ["gene", "score"]
    if width > len(_DESEQ2):
        texts = cells.iloc[:1000, 4:6].map(lambda each: each.replace(",", "."))
        z, p = texts.apply(pd.to_numeric, errors="coerce").dropna().to_numpy().T
        if len(z) and np.isclose(2 * scipy.special.ndtr(-np.abs(z)), p, 0.2, 0.01).mean() > 0.9:
            note(
                f"{name} has no header. Its numbers fit DESeq2's columns, as Galaxy writes them: {', '.join(_DESEQ2)}."
            )
            names = ["gene", *_DESEQ2]
    if width > 2 and len(names) == 2:
        raise InputError(
            f"{name} has no header, so its columns cannot be told. Add a first row that names them, such as gene, log2FoldChange and pvalue."
        )
    return names + [""] * (cells.shape[1] - len(names))


def _ranking(name: str, cells: pd.DataFrame, ids: int) -> Block:
    others = [
        at
        for at, each in enumerate(cells)
        if at != ids and not names_row_numbers(each) and (each or at) and cells.iloc[:, at].any()
    ]
    if len(others) != 1:
        raise InputError(
            f"No fold change with a plain p-value was found in {name}, whose columns are {some(cells.columns, 8)}. Name them log2FoldChange and "
            "pvalue; or give just two columns, of genes and of signed scores. The table of an F test has neither: test one contrast at a time."
        )
    return Block("", {"t": others[0]})


def _labels(name: str, blocks: list[Block], titles: list[str]) -> list[str]:
    """Of comparisons that lie side by side: from their columns' names, or the titles above them, or else their order."""
    if len(blocks) == 1:
        return [blocks[0].label]
    above = [titles[each.places["p"]] if titles else "" for each in blocks]
    numbered = [f"comparison {at + 1}" for at in range(len(blocks))]
    choices = [each.label for each in blocks], above, numbered
    labels = next(each for each in choices if all(each) and len(set(each)) == len(each))
    note(f"{name} holds {len(blocks)} comparisons side by side: {some(labels)}.")
    return labels


def _numbers(name: str, cells: pd.Series, reader: NumberReader) -> np.ndarray:
    """An infinite value, or Cuffdiff's 1.8e308, is as large as the largest other. "<0.001" is taken as 0.001."""
    signs = cells.str.casefold().str.lstrip("+").map(_INFINITE)
    texts = cells.mask(signs.notna(), "").str.lstrip("< ").str.replace("\N{MINUS SIGN}", "-")
    values = reader.read(texts.tolist(), lambda at: f"{name}, line {cells.index[at]}, column {cells.name!r}")
    signs = np.where(np.abs(values) > 1e300, np.sign(values), signs)
    largest = np.fmax.reduce(np.abs(values[np.isnan(signs)]), initial=0)
    return np.where(np.isnan(signs), values, signs * largest)


def _each_gene_once(table: pd.DataFrame) -> pd.DataFrame:
    sizes = table["t"].abs().groupby([table["class"], table["gene"]])
    has_level = "level" in table and table["level"].notna().any()
    # The largest t of several would be too large by chance.
    merit = table["level"] if has_level else -(sizes.rank() - sizes.transform("size") / 2 - 0.25).abs()
    best_first = table.assign(merit=merit).sort_values("merit", ascending=False, kind="stable")
    is_later = best_first.duplicated(["class", "gene"]).sort_index()
    if is_later.any():
        how = "is expressed most" if has_level else "has the middle t"
        repeated = some(table["gene"][is_later].unique(), 3)
        note(f"Of each repeated gene, such as {repeated}, the row that {how} is kept.")
    return table[~is_later].reset_index(drop=True)
