"""What holds in one class: the lists that the terminal, the page and the figures all show."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.tables import listed_modules, records
from gxai.biology.pathways import with_mixed
from gxai.evidence.multiplicity import LEVEL
from gxai.report.marks import Marks
from gxai.report.results import Ranking, Rankings, Results, of_class, of_ranking

_N_FAMILIES, _N_REGULATORS, _N_OF_THE_MODEL = 8, 8, 2
_OF_A_MODEL = ["gene", "direction", "score", "q", "stability", "stability_by_chance"]


@dataclass(frozen=True, eq=False)
class Findings:
    """One class by one ranking. Pathways and regulators are those that differ, whatever the ranking."""

    run: Results
    marks: Marks
    by_ranking: Callable[[str], Rankings]  # from a table's name
    name: str
    ranking: Ranking

    def of_expression(self, table: str) -> pd.DataFrame:
        """The class's rows of a table that needs no model."""
        return of_class(self.run.table(table), self.name).drop(columns="class")

    def _own(self, table: str, subtype: int = 0) -> pd.DataFrame:
        return self.by_ranking(table).rows(self.ranking, self.name, subtype)

    def marked(self, rows: pd.DataFrame, unit: str) -> list[dict[str, Any]]:
        return records(self.marks.beside(rows, self.name, unit, self.ranking))

    @cached_property
    def genes(self) -> pd.DataFrame:
        """All of them, best first, with the ranking's q and the test of each one's expression."""
        tests = self.of_expression("differences")
        for group, rows in self._within:
            tests[f"in {group}"] = tests["gene"].map(rows.set_index("gene")["effect"])
        if self.ranking.has_model:
            return self._own("genes").reindex(columns=_OF_A_MODEL).merge(tests, how="left")
        tests = tests.dropna(subset="t").sort_values("t_rank", kind="stable")
        return tests.assign(direction=np.where(tests["t"] >= 0, "up", "down"), q=tests["t_q"])

    @cached_property
    def _within(self) -> list[tuple[str, pd.DataFrame]]:
        return list(self.of_expression("group_effects").groupby("group", sort=False))

    @property
    def groups(self) -> list[str]:
        """The two whose effects an interaction compares. `genes` has a column "in GROUP" for each."""
        return [name for name, _ in self._within]

    @cached_property
    def effects(self) -> dict[str, str]:
        """The columns of `genes` that give the effect and its interval, with their headings."""
        if "hazard_ratio" in self.genes:
            return {"hazard_ratio": "hazard ratio", "hazard_low": "95% from", "hazard_high": "95% to"}
        column = "difference" if "difference" in self.genes else "log2_fold_change"
        name = column.replace("_", " ")
        heading = f"difference in {name}" if self.groups else name
        within = {f"in {each}": f"in {each}" for each in self.groups}
        return {column: heading, "effect_low": "95% from", "effect_high": "95% to"} | within

    @cached_property
    def is_tested(self) -> bool:
        return bool(self.genes["q"].notna().any())

    @cached_property
    def held(self) -> pd.DataFrame:
        """The genes that may be named. Once there is a q, only those that pass."""
        return self.genes[self.genes["q"] < LEVEL] if self.is_tested else self.genes

    @cached_property
    def modules(self) -> list[dict[str, Any]]:
        """Those that are more than chance."""
        found = [each for each in listed_modules(self._own("modules")) if each["holds"]]
        marked = self.marked(pd.DataFrame({"module": [each["name"] for each in found]}), "module")
        return [each | {"marks": row["marks"]} for each, row in zip(found, marked, strict=True)]

    @property
    def n_modules_by_chance(self) -> int:
        return int(self._own("modules")["module"].nunique()) - len(self.modules)

    def held_links(self, links_hold: bool | None) -> pd.DataFrame:
        """One whose correlation is lost or gained is a finding of its own; any other must wait for the verdict on the graph."""
        links = self._own("edges").reindex(columns=["source", "target", "link", "q"])
        return links[~(links["q"] >= LEVEL) & (links["link"].isin(["lost", "gained"]) | bool(links_hold))]

    @cached_property
    def relied_on(self) -> pd.DataFrame:
        """All pathways, in the model's order."""
        return with_mixed(self._own("pathways"))

    @cached_property
    def tested_pathways(self) -> pd.DataFrame:
        """All pathways, by how far they differ, with their `model_rank` and `model_q`."""
        rows, model = self.of_expression("enrichment"), self.relied_on.set_index("pathway")
        ranks = pd.Series(np.arange(len(model)) + 1, model.index)
        return rows.assign(
            model_rank=rows["pathway"].map(ranks).astype("Int64"), model_q=rows["pathway"].map(model["q"])
        )

    @property
    def called_pathways(self) -> pd.DataFrame:
        return self.tested_pathways[self.tested_pathways["q"] < LEVEL]

    @cached_property
    def pathways(self) -> pd.DataFrame:
        """The best that differ, one of each family with its `relatives`; and those that the model is shown to rely on most."""
        called = self.called_pathways
        heads = called.drop_duplicates("family")["pathway"].head(_N_FAMILIES)
        relied_on = self.relied_on.reindex(columns=["pathway", "family", "stands_alone"])
        relied_on = relied_on[relied_on["stands_alone"].isin([True])].drop_duplicates("family")
        is_shown = called["pathway"].isin([*heads, *relied_on["pathway"].head(_N_OF_THE_MODEL)])
        shown, others = called[is_shown], called[~is_shown].groupby("family")["pathway"].agg(list).to_dict()
        relatives = [others.pop(family, []) for family in shown["family"]]  # a family's first row has them
        return shown.assign(n_more=len(others), relatives=relatives)

    @property
    def regulators(self) -> pd.DataFrame:
        rows = self.of_expression("regulators")
        return rows[rows["q"] < LEVEL].head(_N_REGULATORS)

    @cached_property
    def counts(self) -> dict[str, tuple[int, int]]:
        """How many genes, pathways and regulators differ, and how many were tested."""
        q = {
            "genes": self.of_expression("differences")["t_q"],
            "pathways": self.of_expression("enrichment")["q"],
            "regulators": self.of_expression("regulators")["q"],
        }
        return {unit: ((each < LEVEL).sum(), each.count()) for unit, each in q.items() if each.count()}

    @cached_property
    def subtypes(self) -> list[dict[str, Any]]:
        rows = of_ranking(self.run.table("subtypes"), *self.ranking)
        numbers = rows.loc[rows["class"] == self.name, "subtype"]
        sizes = numbers[numbers > 0].value_counts().sort_index()
        return [{"n_samples": size, "genes": self._own("genes", number)} for number, size in sizes.items()]
