"""ACE (Ghorbani et al., 2019): segment, embed, cluster, and drop the background."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from gxai.concepts.bank import Bank, Context
from gxai.concepts.dictionary import Dictionary


def embedded(context: Context, crops: np.ndarray) -> np.ndarray:
    """A crop is nearly all baseline, so only its difference from the baseline tells it from the others."""
    return crops - context.split.activations(context.baseline[None])


def foreground(clusters: Dictionary, n_concepts: int) -> np.ndarray:
    """The clusters that move the layer most. Those with under a quarter of the strongest's move are background."""
    lengths = np.linalg.norm(clusters.atoms, axis=1)
    strongest = np.argsort(-lengths, kind="stable")[:n_concepts]
    return strongest[lengths[strongest] >= lengths.max() / 4]


class Ace(Bank):
    """Each segment of a sample belongs to one cluster. A concept's value is the summed length of its segments' moves."""

    def _weights(self, x: Tensor) -> np.ndarray:
        moves = embedded(self.context, self.context.crops(x))
        return self.dictionary.encode(moves)[:, self.concepts] * np.linalg.norm(moves, axis=1, keepdims=True)

    def values(self, x: Tensor) -> np.ndarray:
        return np.stack([self._weights(row).sum(axis=0) for row in x])

    def masked(self, x: Tensor) -> Callable[[np.ndarray], Tensor]:
        """The background is removed, as a dictionary's residual is."""
        split, segments = self.context.split, self.context.segments
        assert segments is not None
        addition = split.lower.removal(self.context.baseline, x, segments.rows(x.device, whole=False))
        states = addition.dense(torch.arange(len(segments)))(torch.from_numpy(self._weights(x).T > 0).float())
        return lambda kept: split.upper(addition.finish(torch.tensor(kept).float() @ states))

    def localise(self, x: Tensor, concept: int) -> np.ndarray:
        assert self.context.segments is not None
        weights = np.stack([self._weights(row)[:, concept] for row in x])
        return self.context.segments.spread(torch.from_numpy(weights)).numpy()
