"""What differs in the whole cohort: genes, pathways, regulators, links and modules. No model is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import torch

from gxai.analysis.fit import Fit
from gxai.analysis.tables import GROUP, joined
from gxai.biology.enrichment import enrichment, regulators
from gxai.biology.module_tests import ModuleTests
from gxai.biology.modules import n_chosen
from gxai.biology.pathways import MIN_GENES
from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph
from gxai.core.messages import muted, warn
from gxai.core.scale import library_totals, rescaled
from gxai.core.seeds import generator
from gxai.evidence.evidence import Evidence
from gxai.evidence.links import LinkChanges
from gxai.evidence.multiplicity import LEVEL, q_values
from gxai.evidence.normalisation import TMM, log_cpm
from gxai.graph.build import build_graph
from gxai.graph.correlation import profiles_of
from gxai.graph.recipe import as_graph_recipe
from gxai.models.registry import MODELS

TABLES = ("differences", "enrichment", "regulators")
_MOVES = 2.0  # standard errors


@dataclass(frozen=True, eq=False)
class WholeCohort:
    """The fit only says which genes were kept, how they were normalised, and how they were linked."""

    fit: Fit

    @classmethod
    def of(cls, fits: Mapping[str, Fit]) -> Self:
        return cls(fits[max(fits, key=lambda name: MODELS[name].has_graph)])

    def table(self, name: str) -> pd.DataFrame:
        """One of TABLES."""
        fit, study = self.fit, self.fit.study
        if name == "differences":
            parts = self._differences
        elif name == "enrichment":
            parts = enrichment(self._evidence, fit.pathways, generator(study.settings.seed, name))
        else:
            parts = regulators(self._evidence, study.regulators, fit.genes)
            if study.regulators is not None and not parts and np.isfinite(self._evidence.se).any():
                warn(f"No regulator has the {MIN_GENES} expressed targets that a test needs.")
        named = [part.assign(**{"class": label}) for label, part in zip(study.names, parts, strict=False)]
        return joined([{name: named}])[name]

    def judged(self, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        """The tables, with each link's kind, and each module's q and memberships."""
        return tables | {
            "edges": self._with_link_kinds(tables["edges"]),
            "modules": self._with_tests(tables["modules"], tables["genes"]),
        }

    @cached_property
    def _values(self) -> np.ndarray:
        steps, genes = self.fit.steps, self.fit.gene_keys
        values = self.fit.study.data.frame.to_numpy(np.float32)
        if steps.scale != "counts":
            return rescaled(values[:, genes], steps.scale, True)
        is_total = steps.normalisation == "total"
        return log_cpm(
            values[:, genes], library_totals(values) if is_total else TMM.of(values, genes).sizes(values)
        )

    @cached_property
    def _evidence(self) -> Evidence:
        evidence = Evidence.of(self._values, self.fit.study.task, trend=self.fit.steps.scale == "counts")
        if not np.isfinite(evidence.se).any():
            warn(
                "No gene could be tested: the patients and covariates leave nothing to estimate the noise from."
            )
        return evidence

    @cached_property
    def _posterior(self) -> np.ndarray:
        return self._evidence.posterior(self._known_graph()).t

    @cached_property
    def _differences(self) -> list[pd.DataFrame]:
        evidence, parts = self._evidence, []
        for effect, se, p, shrunk in zip(
            evidence.effect, evidence.se, evidence.p, self._posterior, strict=True
        ):
            table = pd.DataFrame(
                {"log2_fold_change": effect, "t": effect / se, "se": se, "p": p, "posterior": shrunk}
            )
            table = table[np.isfinite(se)].reindex(table.index)
            table["t_q"] = q_values(table["p"].to_numpy())
            table["t_rank"] = (
                table["t"].abs().rank(ascending=False, method="min", na_option="bottom").astype(int)
            )
            parts.append(table.assign(gene=self.fit.genes))
        return parts

    def _with_link_kinds(self, edges: pd.DataFrame) -> pd.DataFrame:
        """`link` is "lost" or "gained" by the two genes' correlation, or else "both move", or ""."""
        if (graph := self.fit.graph) is None or edges.empty:
            return edges.assign(link="")
        task, names = self.fit.study.task, pd.Index(self.fit.study.names)
        # In the residuals, neither the outcome nor a shared missing value makes two genes go together.
        residuals = Evidence.of(self._values, replace(task, patients=None), moderate=False).residuals
        changes = LinkChanges.of(residuals, graph.pairs, task).changes(LEVEL)
        moves = np.array(
            [(each["t_q"] < LEVEL) | (each["posterior"].abs() > _MOVES) for each in self._differences]
        )
        kinds = np.select([changes < 0, changes > 0, moves[:, graph.pairs].all(axis=2)], [0, 1, 2], 3)
        places = graph.edges.get_indexer(pd.MultiIndex.from_frame(edges[["source", "target"]]))
        words = np.array(["lost", "gained", "both move", ""], object)
        return edges.assign(link=words[kinds[names.get_indexer(edges["class"]), places]])

    def _with_tests(self, modules: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
        fit, modules = self.fit, modules.assign(membership=np.nan, q=np.nan)
        if fit.graph is None:
            return modules
        tests = ModuleTests(self._evidence, self._posterior, fit.graph, fit.study.settings.seed)
        rankings = genes.groupby(GROUP)
        for key, rows in modules.groupby(GROUP[:3]):
            contrast, ranking = fit.study.names.index(key[2]), rankings.get_group((*key, 0))
            places, count = fit.genes.get_indexer(rows["gene"]), n_chosen(ranking["score"].to_numpy())
            modules.loc[rows.index, "membership"] = tests.membership(
                contrast, fit.genes.get_indexer(ranking["gene"]), count
            )[places]
            for own in rows.groupby("module").indices.values():
                modules.loc[rows.index[own], "q"] = tests.q(contrast, places[own])
        return modules

    def _known_graph(self) -> GeneGraph | None:
        """Only prior knowledge informs the posterior. Co-expression would count the same data twice."""
        study, values = self.fit.study, self._values
        recipe = replace(as_graph_recipe(study.settings.graph), coexpression=False)
        if not recipe.prior or (study.gene_sets is None and study.network is None):
            return None
        with muted():
            try:
                profiles = profiles_of(
                    torch.from_numpy(np.nan_to_num(values - np.nanmean(values, axis=0), copy=False))
                )
                return build_graph(
                    self.fit.genes, profiles, study.gene_sets, study.network, recipe, study.settings.seed
                )
            except InputError:  # no two of the genes are linked, which only a GNN minds
                return None
