"""CRAFT (Fel et al., 2023) and COCKATIEL (Jourdan et al., 2023), which differ in how they find a concept's genes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gxai.concepts.bank import Bank
from gxai.concepts.dictionary import Dictionary
from gxai.concepts.fitting import fit_dictionary
from gxai.concepts.layers import Split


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


@dataclass(frozen=True)
class GeneSubconcepts:
    """Sub-concepts where the genes are the earlier layer. It answers as a bank does."""

    relevance: Callable[[Tensor], np.ndarray]
    dictionary: Dictionary

    def values(self, x: Tensor) -> np.ndarray:
        return self.dictionary.encode(self.relevance(x))

    def localise(self, x: Tensor, concept: int) -> np.ndarray:
        return self.dictionary.atoms[concept, None]


def subconcepts(
    bank: Bank, concept: int, x: Tensor, earlier: Split | None, count: int, seed: int
) -> Bank | GeneSubconcepts | None:
    """CRAFT's recursive step: NMF of the samples with at least half of the concept's top value; None if they are too few.

    With no earlier hidden layer, the genes are the earlier layer. Their values have either sign and mostly do not
    concern the concept, so each is replaced by its positive contribution to it.
    """

    def relevance(x: Tensor) -> np.ndarray:
        return np.maximum(bank.localise(x, concept), 0)

    values = bank.values(x)[:, concept]
    strong = x[torch.from_numpy(values > max(0, np.quantile(values, 0.95) / 2))]
    if len(strong) < 2 * count:
        return None
    rows = relevance(strong) if earlier is None else earlier.activations(strong)
    dictionary = fit_dictionary("nmf", rows, min(count, rows.shape[1]), seed=seed)
    if earlier is None:
        return GeneSubconcepts(relevance, dictionary)
    return Craft(replace(bank.context, split=earlier), dictionary, np.arange(len(dictionary.atoms)))
