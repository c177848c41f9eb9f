"""Which column of a results table holds the genes, and which name comparisons that are stacked."""

from collections.abc import Collection
from itertools import combinations

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.priors.gene_map import NO_SYMBOL
from gxai.io.text.names import GENE_ID, SYMBOL, name_key, name_test, names_row_numbers
from gxai.io.text.numbers import is_missing, is_number

_names_genes = name_test(GENE_ID, SYMBOL, "names|id|row|feature")
_names_comparisons = name_test("cluster(id)?|group|contrast|comparison|celltype|coef|condition|sample[12]")
_MANY_REPEATS, _FEW_REPEATS = 0.3, 0.02  # of the rows
_MOST_CANDIDATES, _MOST_TOGETHER, _ENOUGH_REPEATS = 8, 3, 15


def id_column(name: str, cells: pd.DataFrame) -> int:
    """R's corner, unless that holds row numbers or made-up names; or else a column that is named for genes; or else the first of words."""
    keys = list(map(name_key, cells))
    named = [at for at, each in enumerate(cells) if _names_genes(each)]
    if "testid" in keys:  # Cuffdiff's gene_id is its own
        named.sort(key=lambda at: keys[at] != "gene")
    first, head = cells.iloc[:, 0], cells.iloc[:: 1 + len(cells) // 200]
    is_numbered = first.str.isdigit().all() and (named or first.astype(float).max() <= len(first))
    is_made_up = any(_contain(head.iloc[:, 0], head.iloc[:, at]) for at in named if at)
    is_unnamed = not first.name or names_row_numbers(first.name)
    corner = [0] if is_unnamed and not is_numbered and not is_made_up else []
    for at in (*corner, *named, *_of_words(head)):
        if cells.iloc[:, at].nunique() > min(10, len(cells) / 2):
            return at
    raise InputError(
        f"{name} has no column of genes. Write the table with its row names, or name that column 'gene'."
    )


def _contain(row_names: pd.Series, genes: pd.Series) -> bool:
    """To make row names unique, R adds to a gene's name."""
    found = [gene in name for name, gene in zip(row_names, genes, strict=True) if gene]
    return bool(found) and sum(found) / len(found) > 0.9


def _of_words(cells: pd.DataFrame) -> list[int]:
    return np.flatnonzero(~cells.map(lambda each: is_number(each) or is_missing(each)).all()).tolist()


def id_columns(name: str, cells: pd.DataFrame, count: int) -> list[int]:
    """For each of the comparisons that lie side by side. Each may list the genes in an order of its own."""
    first = id_column(name, cells)
    genes, own = cells.iloc[:, first], [first]
    for at in _of_words(cells.head(100)) if count > 1 else ():
        column = cells.iloc[:, at]
        if at != first and (column.name == genes.name or column[column != ""].isin(genes).mean() > 0.5):
            own.append(at)
    if len(own) == count:
        return sorted(own)
    if all(cells.iloc[:, at].equals(genes) for at in own):
        return [first] * count
    raise InputError(
        f"{name} has {count} comparisons side by side, and {len(own)} columns of genes. Give each its own, or all one."
    )


def without_copy_marks(genes: pd.Series) -> pd.Series:
    """R's SOX4.1 and SOX4.2 as SOX4, where many genes have such copies."""
    stems = genes.str.replace(r"\.\d+$|\.\.\.\d+$", "", regex=True)
    is_copy = (stems != genes) & (stems.isin(genes) | genes.str.contains("...", regex=False))
    return genes.mask(is_copy, stems) if is_copy.mean() > _MANY_REPEATS else genes


def stacked(name: str, cells: pd.DataFrame, genes: pd.Series, taken: Collection[int]) -> pd.Series | None:
    """Each row's comparison, if there are several. They have the same genes again, under columns that tell them apart."""
    has_name = ~genes.str.casefold().isin(NO_SYMBOL)
    repeats = genes[has_name].duplicated().mean()
    if not repeats >= min(_FEW_REPEATS, _ENOUGH_REPEATS / max(len(cells), 1)):
        return None
    others = [at for at in range(cells.shape[1]) if at not in taken]
    codes = pd.DataFrame({at: pd.factorize(cells.iloc[:, at])[0] for at in others}, cells.index)
    with_few = [at for at in others if 0 < codes[at].max() < len(cells) / 10]
    naming = [at for at in with_few if _names_comparisons(cells.columns[at])]
    unnamed = [at for at in with_few if at not in naming]
    if repeats < _MANY_REPEATS:  # a short comparison may follow a long one
        are_enough = repeats * len(cells) >= _ENOUGH_REPEATS
        unnamed = [at for at in unnamed if are_enough and codes[at].is_monotonic_increasing]
    few = [*naming, *unnamed][:_MOST_CANDIDATES]
    # Probes or transcripts, of which a gene may have several.
    finer = [at for at in _of_words(cells.head(100)) if at in others and codes[at].max() > genes.nunique()]
    finer = [at for at in finer if not _is_made_from(cells.iloc[:, at], genes)]
    for units in (genes, *(codes[at] for at in finer)):
        for chosen in (each for size in range(1, _MOST_TOGETHER + 1) for each in combinations(few, size)):
            if _tell_apart(units[has_name], codes.loc[has_name, list(chosen)]):
                return _names(name, cells.iloc[:, sorted(chosen)])
    results = pd.concat([genes, cells.iloc[:, sorted(taken)]], axis=1)
    differing = results[has_name].drop_duplicates().iloc[:, 0]
    has_own_ids = any(codes[at].duplicated().mean() < _FEW_REPEATS for at in finer)
    if differing.duplicated().mean() >= _MANY_REPEATS and not has_own_ids:
        raise InputError(
            f"Many genes repeat in {name} with other results, such as {some(differing[differing.duplicated()].unique(), 3)}, and no column tells "
            "their rows apart. If there are several comparisons, add a column that names them. If the rows are probes or transcripts, add their ids."
        )
    return None


def _is_made_from(column: pd.Series, genes: pd.Series) -> bool:
    return bool((without_copy_marks(column) == genes).mean() > 0.9)


def _tell_apart(units: pd.Series, levels: pd.DataFrame) -> bool:
    """Each level must have many of the genes, and next to none twice."""
    left = levels.assign(unit=units.to_numpy()).duplicated().mean()
    return bool(
        left < min(0.05, units.duplicated().mean() / 4)
        and levels.value_counts().median() > units.nunique() / 5
    )


def _names(source: str, columns: pd.DataFrame) -> pd.Series:
    first, *others = (columns.iloc[:, at] for at in range(columns.shape[1]))
    # Cuffdiff's fold change is the second over the first.
    if list(map(name_key, columns)) == ["sample1", "sample2"]:
        names = others[0] + " vs " + first
    else:
        names = first.str.cat(others, ", ") if others else first
    if (names == "").any():
        raise InputError(
            f"{source}, line {names.index[names == ''][0]}: {first.name!r} names the comparisons, and is empty here. Fill it in on every row."
        )
    note(f"{source} holds several comparisons, by {some(columns)}: {some(names.unique())}.")
    return names
