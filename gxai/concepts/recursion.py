"""CRAFT's recursive step: a concept split into sub-concepts at an earlier layer."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gxai.concepts.bank import Bank
from gxai.concepts.craft import Craft
from gxai.concepts.fitting import fit_dictionary
from gxai.concepts.layers import Split


@dataclass(frozen=True)
class Subconcepts:
    """As a bank's `values` and `localise`."""

    values: Callable[[Tensor], np.ndarray]
    localise: Callable[..., np.ndarray]


def subconcepts(
    bank: Bank, concept: int, x: Tensor, earlier: Split | None, count: int, seed: int
) -> Subconcepts | None:
    """NMF of the training samples that have at least half of the concept's top value; None if they are too few.

    With no earlier hidden layer, the genes are the earlier layer. Their values have either sign and mostly do not
    concern the concept, so each is replaced by its positive contribution to it.
    """
    values = bank.values(x)[:, concept]
    strong = x[torch.from_numpy(values > max(0, np.quantile(values, 0.95) / 2))]
    if len(strong) < 2 * count:
        return None
    if earlier is not None:
        rows = earlier.activations(strong)
        count = min(count, rows.shape[1])
        inner = Craft(
            replace(bank.context, split=earlier),
            fit_dictionary("nmf", rows, count, seed=seed),
            np.arange(count),
        )
        return Subconcepts(inner.values, inner.localise)

    def relevance(x: Tensor) -> np.ndarray:
        return np.maximum(bank.localise(x, concept), 0)

    genes = fit_dictionary("nmf", relevance(strong), min(count, x.shape[1]), seed=seed)
    return Subconcepts(lambda x: genes.encode(relevance(x)), lambda _, concept: genes.atoms[concept, None])
