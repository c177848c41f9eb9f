"""One class's concepts: how much of each a sample has, what the model makes of them, and where they are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gxai.concepts.dictionary import Dictionary
from gxai.concepts.layers import Layer

# For one sample: from rows of how much of each concept is kept, to logits.
Masked = Callable[[np.ndarray], Tensor]


@dataclass(frozen=True, eq=False)
class Bank:
    """As in CRAFT (Fel et al., 2023). `concepts` lists the dictionary's atoms that count, most important first."""

    layer: Layer
    dictionary: Dictionary
    concepts: np.ndarray

    def values(self, x: Tensor) -> np.ndarray:
        """Samples x concepts."""
        return self.dictionary.encode(self.layer.activations(x))[:, self.concepts]

    def masked(self, x: Tensor) -> Masked:
        codes, back = self.values(x[None]), self.concepts.argsort()
        return lambda kept: self.layer.logits(self.dictionary.decode((codes * kept)[:, back]))

    def localise(self, x: Tensor, concept: int) -> np.ndarray:
        """Samples x genes: how far each gene's departure from the baseline raises the code, by the gradient."""
        slopes = self.dictionary.slopes(self.layer.activations(x), self.concepts[concept])
        return self.layer.contributions(x, slopes)


class Cockatiel(Bank):
    """COCKATIEL (Jourdan et al., 2023), which differs in how it finds a concept's genes."""

    def localise(self, x: Tensor, concept: int) -> np.ndarray:
        """The fall in the code when a gene, or with crops a segment, is replaced by the baseline's."""
        layer, atom = self.layer, self.concepts[concept]
        intact = self.dictionary.presence(layer.activations(x), atom)
        occluded = [self.dictionary.presence(layer.replaced(row, layer.baseline), atom) for row in x]
        return layer.spread(intact[:, None] - np.stack(occluded))


class Ace(Bank):
    """ACE (Ghorbani et al., 2019). Each segment of a sample belongs to one cluster.

    A crop is nearly all baseline, so only its move from the baseline tells it from the others.
    A concept's value is the summed length of its segments' moves.
    """

    def _weights(self, x: Tensor) -> np.ndarray:
        moves = self.layer.crops(x) - self.layer.at_baseline
        return self.dictionary.encode(moves)[:, self.concepts] * np.linalg.norm(moves, axis=1, keepdims=True)

    def values(self, x: Tensor) -> np.ndarray:
        return np.stack([self._weights(row).sum(axis=0) for row in x])

    def masked(self, x: Tensor) -> Masked:
        """The background is removed, as a dictionary's residual is."""
        layer, segments = self.layer, self.layer.segments
        assert segments is not None
        addition = layer.lower.removal(layer.baseline, x, segments.rows(x.device, whole=False))
        states = addition.dense(torch.arange(len(segments)))(torch.from_numpy(self._weights(x).T > 0).float())
        return lambda kept: layer.upper(addition.finish(torch.tensor(kept).float() @ states))

    def localise(self, x: Tensor, concept: int) -> np.ndarray:
        return self.layer.spread(np.stack([self._weights(row)[:, concept] for row in x]))


BANKS = {"craft": Bank, "cockatiel": Cockatiel, "ace": Ace}
