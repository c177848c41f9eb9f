"""A page's tables as data, once. Its search, its downloads and its small plots all read them."""

from collections.abc import Callable, Iterator
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from gxai.biology.pathways import Pathways
from gxai.evidence.multiplicity import LEVEL
from gxai.report.account import Account
from gxai.report.findings import Findings
from gxai.report.privacy import SharedAccount
from gxai.report.results import BY_EXPRESSION, side_names
from gxai.report.words import q_text

# These keep the page small, however many genes, classes and sets a run has.
_MOST_ROWS, _LEAST_ROWS, _MOST_VALUES, _MOST_MEMBERS, _MOST_ALIASES = 400_000, 100, 600_000, 200_000, 80_000
_FEW_SAMPLES, _N_LEADING = 24, 6
_QUANTILES = 0.05, 0.5, 0.95
# Those that JSON in a page need not escape.
_DIGITS = "".join(each for each in map(chr, range(32, 127)) if each not in "\"'\\<>&")


class Embedded:
    """Each cell is the text that a page would show. A column is saved as places in its kind's list of texts, in base 89."""

    def __init__(self) -> None:
        self._texts: dict[str, dict[str, int]] = {}
        self._tables: list[dict[str, Any]] = []

    def add(self, unit: str, rows: pd.DataFrame, most: int | None = None, **keys: Any) -> None:
        shown = rows.iloc[:most].dropna(axis=1, how="all")
        columns = [self._column(unit, str(name), cells) for name, cells in shown.items()]
        self._tables.append({"unit": unit, "size": len(shown), "total": len(rows), "columns": columns} | keys)

    def _column(self, unit: str, name: str, cells: pd.Series) -> list[str]:
        kind, text = _kind_of(unit, name, cells)
        places, values = pd.factorize(cells, use_na_sentinel=False)
        known = self._texts.setdefault(kind, {})
        texts = (text(each) if each == each else "" for each in values)
        codes = np.array([known.setdefault(each, len(known)) for each in texts])
        width = len(_DIGITS) ** np.arange(4)
        digits = codes[places, None] // width[: max(1, (width <= codes.max()).sum())] % len(_DIGITS)
        return [name, kind, np.frombuffer(_DIGITS.encode(), np.uint8)[digits].tobytes().decode()]

    def content(self, **others: Any) -> dict[str, Any]:
        texts = {kind: list(each) for kind, each in self._texts.items()}
        return {"texts": texts, "tables": self._tables, "digits": _DIGITS} | others


def _kind_of(unit: str, name: str, cells: pd.Series) -> tuple[str, Callable[[Any], str]]:
    if cells.dtype.kind != "f":
        return name, str
    if unit == "values":
        return unit, "{:.2f}".format
    if name in ("p", "q"):
        return "chance", q_text
    return name if name in ("score", "t", "posterior") else "effect", "{:.3g}".format


def embedded_run(account: SharedAccount) -> dict[str, Any]:
    """Where all rows would be too many, expression and the first model's ranking are cut last."""
    page, left, names = Embedded(), _MOST_ROWS, list(account.classes)
    for ranking in sorted(account.rankings, key=lambda each: each != BY_EXPRESSION):
        by = account.rankings.index(ranking) if ranking.has_model else None
        for group, name in enumerate(names):
            for unit, rows in _tables_of(account.findings(name, ranking)):
                if len(rows):
                    most = max(_LEAST_ROWS, left // len(names))
                    page.add(unit, rows, most, group=group, ranking=by)
                    left -= min(most, len(rows))
    tests = account.table("differences").dropna(subset="t").sort_values("t_rank", kind="stable")
    tested = pd.Index(tests["gene"].unique())
    if len(untested := pd.Index(account.genes).difference(tested)):
        page.add("untested", pd.DataFrame({"gene": untested}))
    page.add("alias", _aliases(account, tested))
    values = None
    if account.saved.problem is not None and len(tested):
        table, values = _values(account, tested)
        page.add("values", table)
    add_members(page, account, tested, account.table("enrichment").sort_values("p")["pathway"])
    return page.content(groups=list(account.classes.values()), values=values)


def _tables_of(found: Findings) -> Iterator[tuple[str, pd.DataFrame]]:
    def shown(unit: str, rows: pd.DataFrame, *columns: str, **renamed: str) -> tuple[str, pd.DataFrame]:
        table = rows.reindex(columns=[unit, "direction", *columns]).rename(columns=renamed)
        if "leading genes" in table:
            leading = table["leading genes"].where(table["q"] < LEVEL, "")
            table["leading genes"] = [", ".join(each.split(", ")[:_N_LEADING]) for each in leading]
        # A gene has one mark, whichever ranking lists it.
        for cohort in [] if unit == "gene" and found.ranking.has_model else found.marks.cohorts:
            marks = found.marks.of(cohort, found.name, unit, rows[unit], found.ranking)
            if "leading genes" in table:  # those of a set that does not differ may well replicate
                marks = np.where(table["q"] < LEVEL, marks, "")
            table[f"replication in {cohort}"] = marks
        return unit, table

    modules = pd.DataFrame(found.modules, columns=["name", "q"]).rename(columns={"name": "module"})
    yield shown("module", modules.astype({"q": float}), "q")
    if found.ranking.has_model:
        columns = "score", "q", "stability", "stability_by_chance"
        yield shown("gene", found.genes, *columns, stability_by_chance="by chance")
        yield shown("pathway", found.relied_on, *columns, stability_by_chance="by chance")
        return
    yield shown("gene", found.genes, *found.effects, "t", "p", "q", "posterior", **found.effects)
    names = {"n_genes": "genes", "n_targets": "targets", "leading_genes": "leading genes"}
    yield shown("pathway", found.tested_pathways, "n_genes", "score", "p", "q", "leading_genes", **names)
    regulators = found.of_expression("regulators")
    yield shown("regulator", regulators, "n_targets", "score", "p", "q", "leading_genes", **names)


def _values(account: SharedAccount, genes: pd.Index) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Genes x a few samples, under their codes; or of many samples, each group's quantiles. And what each column is."""
    assert account.saved.problem is not None
    groups = account.groups.replace(side_names(account)) if account.is_cohort else account.groups
    is_each = len(groups) <= _FEW_SAMPLES
    genes = genes[: _MOST_VALUES // (len(groups) if is_each else len(_QUANTILES) * groups.nunique())]
    values, columns = account.saved.problem.logarithms(genes), []
    for group, own in groups.groupby(groups, sort=False):
        rows = values.loc[own.index]
        rows = rows.rename(index=account.shown_name).sort_index() if is_each else rows.quantile(_QUANTILES)
        columns += [(group, name, row.to_numpy()) for name, row in rows.iterrows()]
    table = pd.DataFrame({at: each[2] for at, each in enumerate(columns)}).round(2)
    return table.assign(gene=genes), {"is_each": is_each, "columns": [each[:2] for each in columns]}


def add_members(page: Embedded, account: Account, genes: pd.Index, best_first: pd.Series) -> None:
    """The pathways' genes, as far as there is room."""
    pathways = Pathways(account.saved.pathways, genes)
    places = pathways.names.get_indexer(best_first.unique())
    places = places[places >= 0]
    places = places[pathways.sizes[places].cumsum() <= _MOST_MEMBERS]
    names = pathways.names[places].repeat(pathways.sizes[places])
    page.add("members", pd.DataFrame({"pathway": names, "gene": genes[pathways.members[places].indices]}))


def _aliases(account: Account, genes: pd.Index) -> pd.DataFrame:
    """The names that clinicians use, and then those that the user's gene maps have for these genes."""
    with (files("gxai.report") / "common_names.tsv").open(encoding="utf-8") as text:
        common, own = pd.read_csv(text, sep="\t"), account.table("aliases")
    common, own = common[common["gene"].isin(account.genes)], own[own["gene"].isin(genes)]
    table = pd.concat([common, own.head(_MOST_ALIASES)], ignore_index=True)
    return (table["alias"] + "|").groupby(table["gene"], sort=False).sum().str[:-1].reset_index()
