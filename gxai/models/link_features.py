"""Edges as features of their own: whether two genes go together in a sample as they do on one side, or as on another."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from gxai.evidence.links import LinkChanges
from gxai.evidence.shrinkage import Mixture
from gxai.models.graph_weights import link_values
from gxai.tasks.task import Task

MOST_LINKS = 1000
_LEAST_BELIEF, _MOST_CORRELATION = 0.1, 0.9


@dataclass(frozen=True, eq=False)
class LinkFeatures:
    """The log ratio of two bivariate normal densities is a weight times x y - bend (x^2 + y^2), and a constant.

    Each weight is shrunk by the square of what empirical Bayes leaves of the edge's z, so edges that differ by chance get next to none.

    Attributes:
        edges: positions in the graph.
        bends: one for each.
        weights: edges x the columns of the task's design.
    """

    edges: np.ndarray
    bends: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, pairs: np.ndarray, task: Task) -> Self:
        n_columns = task.design.shape[1]
        if not len(pairs):
            return cls(np.empty(0, int), np.empty(0, np.float32), np.empty((0, n_columns), np.float32))
        found = LinkChanges.of(rows, pairs, task)
        z = found.z[-n_columns:]
        beliefs = Mixture.of(z, np.ones_like(z), peak=0.95).posterior_mean() / np.where(z == 0, 1, z)
        merits = (beliefs * np.abs(z)).max(axis=0) * (beliefs.max(axis=0) > _LEAST_BELIEF)
        edges = np.sort(np.argsort(-merits, kind="stable")[: min(MOST_LINKS, np.count_nonzero(merits))])
        r = found.correlations[:, edges].clip(-_MOST_CORRELATION, _MOST_CORRELATION)
        low, high = r.min(axis=0), r.max(axis=0)
        weights = beliefs[:, edges] ** 2 * (found.contrasts[-n_columns:] @ (r / (1 - r**2)))
        return cls(edges, (low + high) / (1 + low * high) / 2, weights.T.astype(np.float32))

    def scores(self, rows: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """Samples x columns."""
        ends = torch.from_numpy(rows[:, pairs[self.edges]])
        return link_values(ends, torch.from_numpy(self.bends)).numpy() @ self.weights
