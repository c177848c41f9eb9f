"""The genes' posterior effects as weights, and the shared noise that can be taken off a sample without touching them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gxai.core.gene_graph import GeneGraph
from gxai.evidence.evidence import Evidence
from gxai.models.groundwork import Groundwork
from gxai.tasks.task import Task

# From all of the shared noise to hardly any, evenly in the logarithm of the ridge penalty.
CLEANINGS = np.linspace(1, 0, 7)


@dataclass(frozen=True, eq=False)
class Pattern:
    """A sample, in each gene's residual deviations, is `effects @ s + loadings @ h` and noise of its own.

    s says how far it has each effect, and h is chance. Both are estimated together, and only `loadings @ h` comes off,
    as in frozen surrogate variable analysis (Parker, Corrada Bravo and Leek, 2014). What is left, weighted by the effects,
    is the linear discriminant of that model. So no gene needs a weight merely to cancel another's noise.

    Attributes:
        effects: genes x columns, one for each of the task's design.
        loadings: genes x factors.
        deviations: each gene's, in preprocessed units.
        noise: a typical gene's own variance.
        gain: the log-likelihood that the graph added.
        evidence: with every sample taken by itself.
    """

    effects: np.ndarray
    loadings: np.ndarray
    deviations: np.ndarray
    noise: float
    gain: float
    evidence: Evidence

    @classmethod
    def of(cls, work: Groundwork, task: Task, graph: GeneGraph | None = None) -> Self:
        # A prediction is made from one sample, for which all differences between samples are noise.
        evidence = alone = work.evidence(replace(task, patients=None))
        if task.n_patients < len(task.outcome):
            by_patient = work.evidence(task)
            # One donor shows nothing of how donors vary, but the genes still differ in that donor's cells.
            evidence = by_patient if by_patient.residual_freedom else alone
        t, gain = evidence.posterior(graph)
        # With no evidence at all, the genes still need an order.
        effects = ((t + 1e-3 * evidence.t) * np.nan_to_num(evidence.se, posinf=0))[-task.design.shape[1] :]
        return cls(
            (effects / alone.deviation).T.astype(np.float32),
            alone.factors.loadings,
            np.nan_to_num(alone.deviation / work.preprocessor.spread, posinf=1).astype(np.float32),
            float(alone.factors.own.mean()),
            gain,
            alone,
        )

    @property
    def weights(self) -> np.ndarray:
        """Genes x columns, for cleaned rows."""
        return self.effects / self.deviations[:, None]

    def factors(self, cleaning: float) -> np.ndarray:
        """Two factors x genes matrices: one reads h from a row, and one takes it off."""
        return np.stack(
            [self._inverse(cleaning) @ self._apart.T / self.deviations, self.loadings.T * self.deviations]
        )

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Cleanings x samples x columns: the cleaned rows times the weights."""
        read, leak = rows @ (self._apart / self.deviations[:, None]), self.loadings.T @ self.effects
        return rows @ self.weights - read @ (np.stack([self._inverse(each) for each in CLEANINGS]) @ leak)

    @cached_property
    def _apart(self) -> np.ndarray:
        """The part of the loadings that no effect could be mistaken for."""
        directions, lengths, _ = np.linalg.svd(self.effects, full_matrices=False)
        directions = directions[:, lengths > 1e-4 * lengths[0]]
        return self.loadings - directions @ (directions.T @ self.loadings)

    @cached_property
    def _gram(self) -> np.ndarray:
        return self._apart.T.astype(np.float64) @ self._apart

    def _inverse(self, cleaning: float) -> np.ndarray:
        strongest = np.square(self.loadings).sum(axis=0).max(initial=self.noise)
        penalty = self.noise**cleaning * (10 * strongest) ** (1 - cleaning)
        return np.linalg.inv(self._gram + penalty * np.eye(len(self._gram))).astype(np.float32)
