"""Finding one class's concepts in its training samples."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from torch import Tensor

from gxai.concepts.bank import BANKS, Ace, Bank
from gxai.concepts.dictionary import Dictionary
from gxai.concepts.fitting import fit_dictionary
from gxai.concepts.kept import Search
from gxai.concepts.layers import Layer
from gxai.core.seeds import generator

_MOST_CROPS = 20_000


def described_rows(search: Search, layer: Layer, x: Tensor) -> np.ndarray:
    """What the dictionary describes: the activations of whole samples, or of as many crops from each."""
    if search.crops is None:
        return layer.activations(x)
    random, n_each = generator(search.seed, "crops"), ceil(_MOST_CROPS / len(x))
    crops = np.concatenate([random.permutation(layer.crops(row))[:n_each] for row in x])
    return crops - layer.at_baseline if search.method == "ace" else crops


def learn_bank(search: Search, layer: Layer, rows: np.ndarray, seed: int) -> Bank:
    if search.method == "ace":
        return _foreground(layer, rows, search.n_concepts, seed)
    count = min(search.n_concepts, *rows.shape)
    dictionary = fit_dictionary(search.dictionary, rows, count, seed=seed)
    return BANKS[search.method](layer, dictionary, np.arange(count))


def _foreground(layer: Layer, moves: np.ndarray, n_concepts: int, seed: int) -> Ace:
    """The clusters that move the layer most. Those with under a quarter of the strongest's move are background."""
    # Most segments are background, so ACE makes twice as many clusters as it keeps.
    clusters = fit_dictionary("kmeans", moves, min(2 * n_concepts, *moves.shape), seed=seed)
    lengths = np.linalg.norm(clusters.atoms, axis=1)
    strongest = np.argsort(-lengths, kind="stable")[:n_concepts]
    return Ace(layer, clusters, strongest[lengths[strongest] >= lengths.max() / 4])


@dataclass(frozen=True)
class GeneSubconcepts:
    """Sub-concepts where the genes are the earlier layer. It answers as a bank does."""

    relevance: Callable[[Tensor], np.ndarray]
    dictionary: Dictionary

    def values(self, x: Tensor) -> np.ndarray:
        return self.dictionary.encode(self.relevance(x))

    def localise(self, x: Tensor, concept: int) -> np.ndarray:
        return self.dictionary.atoms[concept, None]


def subconcepts(bank: Bank, concept: int, x: Tensor, count: int, seed: int) -> Bank | GeneSubconcepts | None:
    """CRAFT's recursive step: NMF of the samples with at least half of the concept's top value; None if they are too few.

    With no earlier hidden layer, the genes are the earlier layer. Their values have either sign and mostly do not
    concern the concept, so each is replaced by its positive contribution to it.
    """

    def relevance(x: Tensor) -> np.ndarray:
        return np.maximum(bank.localise(x, concept), 0)

    values, earlier = bank.values(x)[:, concept], bank.layer.earlier
    strong = x[torch.from_numpy(values > max(0, np.quantile(values, 0.95) / 2))]
    if len(strong) < 2 * count:
        return None
    rows = relevance(strong) if earlier is None else earlier.activations(strong)
    dictionary = fit_dictionary("nmf", rows, min(count, rows.shape[1]), seed=seed)
    if earlier is None:
        return GeneSubconcepts(relevance, dictionary)
    return Bank(earlier, dictionary, np.arange(len(dictionary.atoms)))
