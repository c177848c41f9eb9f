"""A model as a list of members. A single split has one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from gxai.analysis.problem import Problem
from gxai.core.gene_graph import GeneGraph, pair_keys, union
from gxai.core.messages import muted, note, track
from gxai.models.fitted import Fitted, fit_on, internals, predicted_by, restore
from gxai.models.preprocessing import Preprocessor
from gxai.models.training_set import RawRows
from gxai.probes.pathway_units import PathwayUnits


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted estimator, and the samples that it may explain, since it never saw them."""

    estimator: Fitted
    unseen: np.ndarray


@dataclass(frozen=True, eq=False)
class Fit:
    """Members keep different genes and build different graphs, so results are laid out over their union."""

    model: str
    problem: Problem
    members: list[Member]
    saved_predictions: np.ndarray | None = None  # known already, as of a model whose code may not be at hand

    @cached_property
    def gene_keys(self) -> np.ndarray:
        """The genes' positions in the problem's data."""
        return np.unique(
            np.concatenate([internals(each.estimator).preprocessor.kept for each in self.members])
        )

    @property
    def steps(self) -> Preprocessor:
        """The first member's, for what all have in common, such as the scale."""
        return internals(self.members[0].estimator).preprocessor

    @property
    def passes_messages(self) -> bool:
        """Whether trained messages count in any member. If not, refits and shuffles need not try them."""
        return any(getattr(each.estimator.network_, "outliers", None) for each in self.members)

    @cached_property
    def genes(self) -> pd.Index:
        return self.problem.data.frame.columns[self.gene_keys]

    @cached_property
    def graph(self) -> GeneGraph | None:
        graphs = [
            replace(graph, genes=self.genes, pairs=self.columns("gene", each.estimator)[graph.pairs])
            for each in self.members
            if (graph := each.estimator.graph_) is not None
        ]
        return union(graphs) if graphs else None

    @cached_property
    def edge_keys(self) -> np.ndarray:
        pairs = np.empty((0, 2), int) if self.graph is None else self.graph.pairs
        return pair_keys(self.gene_keys[pairs], self.problem.data.frame.shape[1])

    @cached_property
    def pathways(self) -> PathwayUnits:
        return PathwayUnits(self.problem.pathways, self.genes)

    def columns(self, unit: str, estimator: Fitted) -> np.ndarray:
        """Where a member's genes or edges stand among those of all."""
        kept = internals(estimator).preprocessor.kept
        if unit == "gene" or estimator.graph_ is None:
            return self.gene_keys.searchsorted(kept)
        return self.edge_keys.searchsorted(
            pair_keys(kept[estimator.graph_.pairs], self.problem.data.frame.shape[1])
        )

    @cached_property
    def tested(self) -> np.ndarray:
        return np.any([each.unseen for each in self.members], axis=0)

    def but(self, **settings: Any) -> Self:
        """The same members and predictions, to be explained under other settings."""
        return replace(self, problem=self.problem.but(**settings), saved_predictions=self.predicted)

    def for_sample(self, position: int | None) -> Self:
        """The members that never saw it; failing those, and for a new sample, all."""
        members = [each for each in self.members if position is None or each.unseen[position]]
        return replace(self, members=members or self.members, saved_predictions=None)

    def predict(self, frame: pd.DataFrame, logits: torch.Tensor | None = None) -> np.ndarray:
        """The mean over all members, from the genes or from `logits` in their place."""
        return np.mean([predicted_by(each.estimator, frame, logits) for each in self.members], axis=0)

    @cached_property
    def predicted(self) -> np.ndarray:
        """For each sample, the mean over the members that `for_sample` gives."""
        return self._mean(predicted_by) if self.saved_predictions is None else self.saved_predictions

    @property
    def predicted_by_covariates(self) -> np.ndarray:
        n_logits = len(self.problem.task.sides)
        return self._mean(lambda model, frame: predicted_by(model, frame, torch.zeros(len(frame), n_logits)))

    def _mean(self, predict: Callable[[Fitted, pd.DataFrame], np.ndarray]) -> np.ndarray:
        frame = self.problem.inputs
        total, counts = np.zeros((len(frame), len(self.problem.task.sides))), np.zeros((len(frame), 1))
        for member in self.members:
            rows = member.unseen | ~self.tested
            total[rows] += predict(member.estimator, frame if rows.all() else frame[rows])
            counts[rows] += 1
        return total / counts

    @cached_property
    def explained(self) -> np.ndarray:
        """True for the samples on which all findings rest."""
        return self.tested & self.problem.task.explainable(self.predicted)

    @cached_property
    def performance(self) -> dict[str, float]:
        return self.problem.task.take(self.tested).performance(self.predicted[self.tested])

    @cached_property
    def score(self) -> float:
        return self.problem.task.take(self.tested).score(self.predicted[self.tested])


def fit_model(problem: Problem, model: str) -> Fit:
    problem.check_trainable(model)
    note(f"Training the {model} model.")
    members, values = list[Member](), problem.inputs.to_numpy(np.float32)
    # The first fold shows its own notes and progress.
    for unseen in chain(problem.unseen[:1], track(problem.unseen[1:], "Training the other folds")):
        with muted(bool(members)):
            estimator = fit_on(
                problem.estimator(model), problem.groundwork(~unseen), problem.task.take(~unseen)
            )
        if problem.groundworks is None:  # or each member would hold a copy of most of the table
            fitted = internals(estimator)
            rows = RawRows(values, np.flatnonzero(~unseen), fitted.preprocessor)
            restore(estimator, replace(fitted, training=replace(fitted.training, rows=rows)))
        members.append(Member(estimator, unseen))
    return Fit(model, problem, members)
