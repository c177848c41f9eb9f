"""How much each concept matters to the class, and whether that ranking is faithful."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import sobol_indices, uniform
from torch import Tensor

from gxai.attribute.outputs import log_odds
from gxai.concepts.bank import Bank
from gxai.core.seeds import generator

_MOST_SAMPLES, _N_RANDOM_ORDERS = 200, 20


def ranked_bank(bank: Bank, x: Tensor, target: int, seed: int) -> tuple[Bank, np.ndarray, dict[str, float]]:
    """The bank with its most important concept first, the importances, and the gaps that test them."""
    random, n_concepts = generator(seed, "concepts"), len(bank.concepts)
    samples = [bank.masked(row) for row in x[random.permutation(len(x))[:_MOST_SAMPLES]]]
    local = _importances(samples, n_concepts, target, seed)
    order = np.argsort(-local.mean(axis=0), kind="stable")
    unshuffled = np.tile(np.arange(n_concepts), (_N_RANDOM_ORDERS, 1))
    by_sample = [
        {
            "pgi": _removal_gap(masked, np.argsort(-own, kind="stable")[None], target),
            "global_pgi": _removal_gap(masked, order[None], target),
            "pgr": _removal_gap(masked, random.permuted(unshuffled, axis=1), target),
            "accuracy_kept": float(masked(np.ones((1, n_concepts))).argmax() == target),
        }
        for masked, own in zip(samples, local, strict=True)
    ]
    gaps = pd.DataFrame(by_sample).mean().to_dict()
    return replace(bank, concepts=bank.concepts[order]), local.mean(axis=0)[order], gaps


def _importances(
    samples: list[Callable[[np.ndarray], Tensor]], n_concepts: int, target: int, seed: int
) -> np.ndarray:
    """Samples x concepts: each one's total Sobol index for the target's log-odds, as all fade at random."""

    def outputs(kept: np.ndarray) -> np.ndarray:
        return np.array([log_odds(masked(kept.T), target).numpy() for masked in samples], float)

    found = sobol_indices(func=outputs, n=128, dists=[uniform()] * n_concepts, rng=generator(seed, "sobol"))
    return found.total_order.reshape(len(samples), n_concepts)


def _removal_gap(masked: Callable[[np.ndarray], Tensor], orders: np.ndarray, target: int) -> float:
    """The mean fall in the target's probability as concepts are removed in each of these orders."""
    n_concepts = orders.shape[1]
    kept = orders.argsort(axis=1)[:, None] >= np.arange(n_concepts + 1)[:, None]
    curves = masked(kept.reshape(-1, n_concepts)).softmax(dim=1)[:, target].view(len(orders), -1)
    return float((curves[:, :1] - curves[:, 1:]).clamp(min=0).mean())
