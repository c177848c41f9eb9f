"""What differs, from the evidence and prior knowledge alone: genes, pathways, regulators and modules."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import torch

from gxai.analysis.problem import Knowledge, Problem
from gxai.analysis.settings import Settings
from gxai.analysis.tables import EVIDENCE, joined, ranked
from gxai.biology.enrichment import enrichment, regulators
from gxai.biology.module_tests import ModuleTests
from gxai.biology.modules import modules_table, n_chosen
from gxai.biology.pathways import MIN_GENES, Pathways
from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph
from gxai.core.messages import muted, warn
from gxai.core.seeds import generator
from gxai.evidence.evidence import Evidence, hazard_ratios
from gxai.evidence.multiplicity import q_values
from gxai.graph.build import build_graph
from gxai.graph.correlation import profiles_of
from gxai.tasks.outcomes import TimeToEvent
from gxai.tasks.task import Task


def log_values(problem: Problem, genes: np.ndarray) -> np.ndarray:
    """Samples x the genes at these positions, for a linear model. Each cell stands for its donor's cells of its kind."""
    values, (scaling, _, sizes) = problem.data.frame.to_numpy(np.float32), problem.normalised
    if not (problem.settings.cells and problem.has_replicates):
        return scaling.for_tests(values[:, genes], sizes)
    units = problem.task.unit_codes
    if problem.asked:
        kinds = problem.asked.groups
        units = kinds.groupby([problem.task.patient_codes, kinds], observed=True).ngroup().to_numpy()
    values = scaling.pooled(values, units)
    scaling = scaling.normalised(values, genes, problem.settings.training.normalise)
    return scaling.for_tests(values[:, genes], scaling.sizes(values))[units]


@dataclass(frozen=True, eq=False)
class Differing:
    """`names` are the contrasts', and the tables' `class`."""

    names: list[str]
    genes: pd.Index
    evidence: Evidence
    knowledge: Knowledge
    settings: Settings
    is_log2: bool = True

    @classmethod
    def of(cls, problem: Problem, names: list[str], genes: pd.Index, evidence: Evidence) -> Self:
        if not np.isfinite(evidence.se).any():
            warn(
                "No gene could be tested: the donors and covariates leave nothing to estimate the noise from."
            )
        return cls(
            names, genes, evidence, problem.knowledge, problem.settings, problem.normalised.scaling.is_log2
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """The genes', the pathways' and the regulators'."""
        evidence, network = self.evidence, self.knowledge.regulators
        found = {
            "differences": self.differences,
            "enrichment": enrichment(evidence, self._pathways, generator(self.settings.seed, "enrichment")),
            "regulators": regulators(evidence, network, self.genes),
        }
        if network is not None and not found["regulators"] and np.isfinite(evidence.se).any():
            warn(f"No regulator has the {MIN_GENES} expressed targets that a test needs.")
        for name, parts in found.items():
            found[name] = [part.assign(**{"class": self.names[at]}) for at, part in enumerate(parts)]
        return joined([found])

    def tables_of_samples(self, task: Task, values: np.ndarray) -> dict[str, pd.DataFrame]:
        """Survival's genes also get hazard ratios."""
        tables = self.tables()
        if isinstance(task, TimeToEvent):
            tables["differences"] = tables["differences"].assign(**hazard_ratios(values, task))
        return tables

    @cached_property
    def posterior(self) -> np.ndarray:
        return self.evidence.posterior(self._graph).t

    @cached_property
    def differences(self) -> list[pd.DataFrame]:
        evidence, parts = self.evidence, []
        for effect, se, margin, p, shrunk in zip(
            evidence.effect, evidence.se, evidence.margin, evidence.p, self.posterior, strict=True
        ):
            unit = "log2_fold_change" if self.is_log2 else "difference"
            table = pd.DataFrame({unit: effect, "t": effect / se, "se": se, "p": p, "posterior": shrunk})
            table = table.assign(effect_low=effect - margin, effect_high=effect + margin)
            table = table[np.isfinite(se)].reindex(table.index)
            table["t_q"] = q_values(table["p"].to_numpy())
            table["t_rank"] = (
                table["t"].abs().rank(ascending=False, method="min", na_option="bottom").astype(int)
            )
            parts.append(table.assign(gene=self.genes))
        return parts

    def module_tests(self, graph: GeneGraph) -> ModuleTests:
        return ModuleTests(self.evidence, self.posterior, graph, self.settings.seed, self.knowledge.gene_sets)

    def modules(self) -> dict[str, pd.DataFrame]:
        """Those of the genes' posterior effects, and their links."""
        parts: dict[str, list[pd.DataFrame]] = {"modules": [], "module_links": []}
        if (graph := self._graph) is None:
            return joined([parts])
        tests = self.module_tests(graph)
        for contrast, (name, effects) in enumerate(zip(self.names, self.posterior, strict=True)):
            # A model's score is a weight times a shift, so the square is on a like scale.
            genes = pd.DataFrame(
                {"gene": self.genes, "score": effects**2, "direction": np.where(effects >= 0, "up", "down")}
            )
            genes = ranked(genes, self.settings.seed)
            pairs = graph.pairs[
                np.isin(graph.pairs, genes.index[: n_chosen(genes["score"].to_numpy())]).all(axis=1)
            ]
            links = pd.DataFrame({"source": self.genes[pairs[:, 0]], "target": self.genes[pairs[:, 1]]})
            links = ranked(links.assign(score=np.abs(effects[pairs].prod(axis=1))), self.settings.seed)
            found = tests.judged(contrast, modules_table(genes, links, self._pathways), genes)
            keys = {"model": EVIDENCE, "method": EVIDENCE, "class": name}
            parts["modules"].append(found.assign(**keys, score=found["score"] ** 0.5))
            parts["module_links"].append(links[links["source"].isin(found["gene"])].assign(**keys))
        return joined([parts])

    @cached_property
    def _pathways(self) -> Pathways:
        return Pathways(self.knowledge.pathways, self.genes)

    @cached_property
    def _graph(self) -> GeneGraph | None:
        """Only prior knowledge. Links from co-expression, or from anything that the outcome shapes, would count it twice."""
        recipe = replace(self.settings.graph_recipe, coexpression=False)
        sets, network, *_ = self.knowledge
        if not recipe.prior or (sets is None and network is None):
            return None
        rows, seed = self.evidence.residuals, self.settings.seed
        if not self.evidence.residual_freedom:  # a large set's genes are then linked at random
            rows = generator(seed, "profiles").standard_normal((20, len(self.genes)), np.float32)
        with muted():
            try:
                return build_graph(
                    self.genes, profiles_of(torch.from_numpy(rows)), sets, network, recipe, seed
                )
            except InputError:  # no two of the genes are linked, which only a GNN minds
                return None
