"""CRAFT (Fel et al., 2023) and COCKATIEL (Jourdan et al., 2023), which differ in how they find a concept's genes."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from gxai.concepts.bank import Bank


class Craft(Bank):
    """A concept's genes are those whose departure from the baseline raises its code, by the gradient."""

    def values(self, x: Tensor) -> np.ndarray:
        return self.dictionary.encode(self.context.split.activations(x))[:, self.concepts]

    def masked(self, x: Tensor) -> Callable[[np.ndarray], Tensor]:
        codes, back = self.values(x[None]), self.concepts.argsort()
        return lambda kept: self.context.split.logits(self.dictionary.decode((codes * kept)[:, back]))

    def localise(self, x: Tensor, concept: int) -> np.ndarray:
        split = self.context.split
        slopes = self.dictionary.slopes(split.activations(x), self.concepts[concept])
        return split.contributions(x, self.context.baseline, slopes)


class Cockatiel(Craft):
    """A concept's genes are those whose replacement by the baseline's lowers its code; with crops, its segments."""

    def localise(self, x: Tensor, concept: int) -> np.ndarray:
        split, segments, atom = self.context.split, self.context.segments, self.concepts[concept]
        occluded = [
            self.dictionary.presence(split.replaced(row, self.context.baseline, segments), atom) for row in x
        ]
        falls = self.dictionary.presence(split.activations(x), atom)[:, None] - np.stack(occluded)
        return segments.spread(torch.from_numpy(falls)).numpy() if segments else falls
