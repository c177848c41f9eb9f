"""Finding one class's concepts in its training samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gxai.concepts.ace import embedded, foreground
from gxai.concepts.bank import Bank, Context
from gxai.concepts.craft import Craft
from gxai.concepts.dictionary import Dictionary
from gxai.concepts.discovery import BANKS, Search
from gxai.concepts.fitting import fit_dictionary
from gxai.concepts.layers import Split
from gxai.core.seeds import generator


def described_rows(search: Search, context: Context, x: Tensor) -> np.ndarray:
    """What the dictionary describes: the activations of whole samples, or of their crops."""
    if search.crops is None:
        return context.split.activations(x)
    crops = context.some_crops(x, generator(search.seed, "crops"))
    return embedded(context, crops) if search.method == "ace" else crops


def learn_bank(search: Search, context: Context, rows: np.ndarray, seed: int) -> Bank:
    is_ace = search.method == "ace"
    # Most of ACE's segments are background, so it makes twice as many clusters as it keeps.
    count = min(search.n_concepts * (2 if is_ace else 1), *rows.shape)
    dictionary = fit_dictionary(search.dictionary, rows, count, seed=seed)
    concepts = foreground(dictionary, search.n_concepts) if is_ace else np.arange(count)
    return BANKS[search.method](context, dictionary, concepts)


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
