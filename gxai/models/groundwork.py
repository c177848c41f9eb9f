"""What is learned from training samples without their outcome, so that models and shuffles can share it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gxai.core.gene_graph import GeneGraph
from gxai.evidence.evidence import Evidence
from gxai.graph.build import GeneSetsLike, NetworkLike, build_graph
from gxai.graph.correlation import profiles_of
from gxai.graph.recipe import GraphRecipe
from gxai.models.preparation import adjusted, fit_preprocessor, fit_scaling, limited
from gxai.models.preprocessing import Preprocessor, checked_values
from gxai.models.recipes import Recipe
from gxai.models.sample_space import SampleSpace, sample_space
from gxai.tasks.task import Task

_MAD_TO_DEVIATION, _LEAST_SPREAD = 1.4826, 0.2


@dataclass(frozen=True, eq=False)
class Groundwork:
    """`logs` are the normalised values, for the evidence, and `rows` the same standardised, for a network."""

    preprocessor: Preprocessor
    logs: np.ndarray
    rows: Tensor
    _graphs: dict[tuple[GraphRecipe, int, int, int], GeneGraph] = field(default_factory=dict)

    @classmethod
    def of(
        cls, frame: pd.DataFrame, scale: str, recipe: Recipe, task: Task, known: Preprocessor | None = None
    ) -> Self:
        """`known` lends its normalisation and its choice of genes, which take longest to find."""
        values, genes = checked_values(frame)
        n_genes = len(genes) - (0 if task.covariates is None else task.covariates.shape[1])
        own, genes = values[:, :n_genes], genes[:n_genes]
        if known is None:
            scaling, kept = fit_scaling(own, genes, scale, recipe, task.smallest_group)
        else:
            scaling, kept = known.scaling, known.kept
        steps, logs = fit_preprocessor(own, genes, scaling, kept, recipe)
        steps = steps if task.covariates is None else adjusted(steps, logs, task.covariates, recipe)
        rows = steps.standardised(logs, values)
        steps = steps if recipe.is_published else limited(steps, rows, task)
        return cls(steps, logs, torch.from_numpy(rows))

    def of_genes(self, columns: np.ndarray) -> Self:
        """That of these kept genes alone. It must not be adjusted. A signature is a plain sum, so it has no limits."""
        steps = self.preprocessor
        own = {name: getattr(steps, name)[columns] for name in ("kept", "centre", "spread")}
        return type(self)(replace(steps, **own, limits=None), self.logs[:, columns], self.rows[:, columns])

    def part(self, rows: np.ndarray) -> Self:
        """That of some of the samples, for a choice by cross-validation. The graph needs no outcome, and stays."""
        return replace(self, logs=self.logs[rows], rows=self.rows[rows] - self.rows[rows].mean(dim=0))

    @cached_property
    def space(self) -> SampleSpace:
        return sample_space(self.rows)

    @cached_property
    def robust_spread(self) -> Tensor:
        return robust_moments(self.rows)[1]

    def evidence(self, task: Task) -> Evidence:
        return Evidence.of(self.logs, task, trend=self.preprocessor.scale == "counts")

    def graph(
        self, gene_sets: GeneSetsLike | None, network: NetworkLike | None, recipe: GraphRecipe, seed: int
    ) -> GeneGraph:
        """Sources are known by their identity, so they must outlive this."""
        if (key := (recipe, seed, id(gene_sets), id(network))) not in self._graphs:
            genes, profiles = self.preprocessor.genes, profiles_of(self.rows)
            self._graphs[key] = build_graph(genes, profiles, gene_sets, network, recipe, seed)
        return self._graphs[key]


def robust_moments(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each gene's median, and its median absolute deviation as a standard one. A mostly absent gene has next to none."""
    values, middle = np.array(rows.numpy().T, order="C"), len(rows) // 2
    values.partition(middle, axis=1)
    centre, least = values[:, middle].copy(), _LEAST_SPREAD * values.std(axis=1) + 1e-3
    spread = _MAD_TO_DEVIATION * np.partition(np.abs(values - centre[:, None]), middle, axis=1)[:, middle]
    return torch.from_numpy(centre), torch.from_numpy(np.maximum(spread, least))
