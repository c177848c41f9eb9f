"""The dull rankings that an explainer has to beat. But for `endpoints`, none looks at the model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gxai.analysis.fit import Fit
from gxai.attribute.driver import explain
from gxai.core.seeds import generator
from gxai.models.groundwork import Groundwork

# Samples x genes, and samples x edges. Either may be one row for all.
Scores = tuple[np.ndarray | None, np.ndarray | None]


@dataclass(frozen=True, eq=False)
class Rivals:
    """For test samples that the model has right. All that is learned is from its training samples."""

    fit: Fit

    def random(self, frame: pd.DataFrame, seed: int) -> Scores:
        random = generator(seed, "random order")
        genes = random.random((len(frame), len(self.fit.genes)), np.float32)
        graph = self.fit.graph
        return genes, None if graph is None else random.random((len(frame), len(graph.pairs)), np.float32)

    def degree(self, frame: pd.DataFrame, seed: int) -> Scores:
        problem, settings = self.fit.problem, self.fit.problem.settings
        graph = self.fit.graph or self._work.graph(
            problem.gene_sets, problem.network, settings.graph_recipe, settings.seed
        )
        return self._with_ends(np.bincount(graph.pairs.ravel(), minlength=len(self.fit.genes))[None])

    def endpoints(self, frame: pd.DataFrame, seed: int) -> Scores:
        why = explain(self.fit.members[0].estimator, frame, **self.fit.problem.explain_options("ig"))
        return None, self._with_ends(why.genes.to_numpy())[1]

    def z_times_t(self, frame: pd.DataFrame, seed: int) -> Scores:
        return self._with_ends(self._z(frame) * self._t[self._sides(frame)])

    def z(self, frame: pd.DataFrame, seed: int) -> Scores:
        return self._with_ends(np.abs(self._z(frame)))

    def t(self, frame: pd.DataFrame, seed: int) -> Scores:
        return self._with_ends(np.abs(self._t[self._sides(frame)]))

    @property
    def _seen(self) -> np.ndarray:
        return ~self.fit.members[0].unseen

    @cached_property
    def _work(self) -> Groundwork:
        return self.fit.problem.groundwork(self._seen)

    @cached_property
    def _t(self) -> np.ndarray:
        return self._work.evidence(self.fit.problem.task.take(self._seen)).t

    def _sides(self, frame: pd.DataFrame) -> np.ndarray:
        rows = self.fit.problem.inputs.index.get_indexer(frame.index)
        return np.argmax([each.samples[rows] for each in self.fit.problem.task.contrasts], axis=0)

    def _z(self, frame: pd.DataFrame) -> np.ndarray:
        """From the same baseline as the explainers', or they would win by that alone."""
        rows, sides = self._work.rows.numpy(), self._sides(frame)
        contrasts = self.fit.problem.task.take(self._seen).contrasts
        means = {side: rows[contrasts[side].baseline].mean(axis=0) for side in set(sides)}
        values = self._work.preprocessor.transform(frame.to_numpy(np.float32))
        return values - np.stack([means[side] for side in sides])

    def _with_ends(self, genes: np.ndarray) -> Scores:
        graph = self.fit.graph
        return genes, None if graph is None else genes[:, graph.pairs[:, 0]] + genes[:, graph.pairs[:, 1]]


RIVALS: dict[str, tuple[Callable[[Rivals, pd.DataFrame, int], Scores], str]] = {
    "random": (Rivals.random, "a random order, which gives the chance level"),
    "degree": (Rivals.degree, "a gene's number of edges"),
    "endpoints": (Rivals.endpoints, "for an edge, the sum of its two genes' Integrated Gradients"),
    "z-times-t": (
        Rivals.z_times_t,
        "the sample's z score against the baseline, times the gene's moderated t",
    ),
    "z": (Rivals.z, "the size of that z score"),
    "t": (Rivals.t, "the size of the moderated t, which is limma's ranking, and the same for a whole class"),
}
