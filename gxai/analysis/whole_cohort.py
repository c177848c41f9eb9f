"""What differs in the whole cohort of a run with models, and what that says of their links and modules."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gxai.analysis.differing import Differing, log_values
from gxai.analysis.fit import Fit
from gxai.analysis.tables import GROUP, RANKING
from gxai.core.gene_graph import GeneGraph
from gxai.evidence.evidence import Evidence
from gxai.evidence.links import LinkChanges
from gxai.evidence.multiplicity import LEVEL

_MOVES = 2.0  # standard errors
_LINKS = np.array(["lost", "gained", "both move", ""], object)


@dataclass(frozen=True, eq=False)
class WholeCohort:
    """The fits only say which genes were kept, how they were normalised, and how they were linked."""

    fits: Mapping[str, Fit]

    @cached_property
    def _fit(self) -> Fit:
        return max(self.fits.values(), key=lambda fit: fit.graph is not None)

    @cached_property
    def _graphs(self) -> list[tuple[GeneGraph, list[str]]]:
        """Each graph with the models that share it. A user's model may have one of its own."""
        found: dict[bytes, tuple[GeneGraph, list[str]]] = {}
        for model, fit in self.fits.items():
            if fit.graph is not None:
                found.setdefault(fit.edge_keys.tobytes(), (fit.graph, []))[1].append(model)
        return list(found.values())

    @cached_property
    def values(self) -> np.ndarray:
        return log_values(self._fit.problem, self._fit.gene_keys)

    @cached_property
    def differing(self) -> Differing:
        problem = self._fit.problem
        evidence = Evidence.of(self.values, problem.task, trend=self._fit.steps.scale == "counts")
        return Differing.of(problem, problem.names, self._fit.genes, evidence)

    def judged(self, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        """The tables, with each link's kind, and each module's q and memberships."""
        return tables | {
            "edges": self._with_link_kinds(tables["edges"]),
            "modules": self._with_tests(tables["modules"], tables["genes"]),
        }

    def _with_link_kinds(self, edges: pd.DataFrame) -> pd.DataFrame:
        """`link` is "lost" or "gained" by the two genes' correlation, or else "both move", or ""."""
        links = np.full(len(edges), "", object)
        if edges.empty:
            return edges.assign(link=links)
        task, names = self._fit.problem.task, pd.Index(self._fit.problem.names)
        # In the residuals, neither the outcome nor a shared missing value makes two genes go together.
        residuals = Evidence.of(self.values, replace(task, patients=None), moderate=False).residuals
        found = [
            LinkChanges.of(self.values, each.pairs, task, residuals).changes(LEVEL)
            for each, _ in self._graphs
        ]
        del residuals  # as large as the table
        tests = self.differing.differences
        moves = np.array([(each["t_q"] < LEVEL) | (each["posterior"].abs() > _MOVES) for each in tests])
        for (graph, models), changes in zip(self._graphs, found, strict=True):
            kinds = np.select([changes < 0, changes > 0, moves[:, graph.pairs].all(axis=2)], [0, 1, 2], 3)
            own = edges[rows := edges["model"].isin(models)]
            places = graph.edges.get_indexer(pd.MultiIndex.from_frame(own[["source", "target"]]))
            links[rows] = _LINKS[kinds[names.get_indexer(own["class"]), places]]
        return edges.assign(link=links)

    def _with_tests(self, modules: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
        modules = modules.reindex(columns=dict.fromkeys([*modules, "membership", "q"]))
        names, rankings = self._fit.problem.names, genes.groupby(GROUP)
        for graph, models in self._graphs:
            tests = self.differing.module_tests(graph)
            for key, rows in modules[modules["model"].isin(models)].groupby(RANKING):
                modules.loc[rows.index] = tests.judged(
                    names.index(key[2]), rows, rankings.get_group((*key, 0))
                )
        return modules
