"""What differs in the whole cohort of a run with models, and what that says of their links and modules."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from gxai.analysis.differing import Differing, log_values
from gxai.analysis.fit import Fit
from gxai.analysis.tables import EVIDENCE, GROUP
from gxai.evidence.evidence import Evidence
from gxai.evidence.links import LinkChanges
from gxai.evidence.multiplicity import LEVEL

_MOVES = 2.0  # standard errors


@dataclass(frozen=True, eq=False)
class WholeCohort:
    """The fit only says which genes were kept, how they were normalised, and how they were linked."""

    fit: Fit

    @classmethod
    def of(cls, fits: Mapping[str, Fit]) -> Self:
        return cls(max(fits.values(), key=lambda fit: fit.problem.settings.model(fit.model).has_graph))

    @cached_property
    def values(self) -> np.ndarray:
        return log_values(self.fit.problem, self.fit.gene_keys)

    @cached_property
    def differing(self) -> Differing:
        problem, is_counts = self.fit.problem, self.fit.steps.scale == "counts"
        return Differing.of(
            problem, problem.names, self.fit.genes, Evidence.of(self.values, problem.task, trend=is_counts)
        )

    def judged(self, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        """The tables, with each link's kind, and each module's q and memberships."""
        return tables | {
            "edges": self._with_link_kinds(tables["edges"]),
            "modules": self._with_tests(tables["modules"], tables["genes"]),
        }

    def _with_link_kinds(self, edges: pd.DataFrame) -> pd.DataFrame:
        """`link` is "lost" or "gained" by the two genes' correlation, or else "both move", or ""."""
        if (graph := self.fit.graph) is None or edges.empty:
            return edges.assign(link="")
        task, names = self.fit.problem.task, pd.Index(self.fit.problem.names)
        # In the residuals, neither the outcome nor a shared missing value makes two genes go together.
        residuals = Evidence.of(self.values, replace(task, patients=None), moderate=False).residuals
        changes = LinkChanges.of(self.values, graph.pairs, task, residuals).changes(LEVEL)
        del residuals  # as large as the table
        moves = np.array(
            [
                (each["t_q"] < LEVEL) | (each["posterior"].abs() > _MOVES)
                for each in self.differing.differences
            ]
        )
        kinds = np.select([changes < 0, changes > 0, moves[:, graph.pairs].all(axis=2)], [0, 1, 2], 3)
        places = graph.edges.get_indexer(pd.MultiIndex.from_frame(edges[["source", "target"]]))
        words = np.array(["lost", "gained", "both move", ""], object)
        return edges.assign(link=words[kinds[names.get_indexer(edges["class"]), places]])

    def _with_tests(self, modules: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
        modules = modules.reindex(columns=dict.fromkeys([*modules, "membership", "q"]))
        if self.fit.graph is not None:
            tests, rankings = self.differing.module_tests(self.fit.graph), genes.groupby(GROUP)
            for key, rows in modules[modules["model"] != EVIDENCE].groupby(GROUP[:3]):
                modules.loc[rows.index] = tests.judged(
                    self.fit.problem.names.index(key[2]), rows, rankings.get_group((*key, 0))
                )
        return modules
