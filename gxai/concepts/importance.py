"""How much each concept matters to the class, and whether that ranking is faithful."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from torch import Tensor

from gxai.attribute.outputs import log_odds
from gxai.attribute.sobol_indices import paired_design, sobol_indices
from gxai.concepts.bank import Bank
from gxai.core.seeds import generator

_MOST_SAMPLES, _N_RANDOM_ORDERS = 200, 20


def ranked_bank(bank: Bank, x: Tensor, target: int, seed: int) -> tuple[Bank, np.ndarray, dict[str, float]]:
    """The bank with its most important concept first, the importances, and the gaps that test them."""
    random, n_concepts = generator(seed, "concepts"), len(bank.concepts)
    samples = [bank.masked(row) for row in x[random.permutation(len(x))[:_MOST_SAMPLES]]]
    local = np.stack([_importance(masked, n_concepts, target, seed) for masked in samples])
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


def total_indices(
    function: Callable[[np.ndarray], np.ndarray], n_inputs: int, seed: int, n_rows: int = 128
) -> np.ndarray:
    """Total Sobol indices, by Jansen's estimator, of a function of rows that are uniform from 0 to 1."""
    first, second = paired_design("sobol", n_rows, n_inputs, seed)
    mixed = np.where(np.eye(n_inputs, dtype=bool)[:, None], second, first)
    outputs = function(np.concatenate([first, second, *mixed])).reshape(-1, n_rows)
    return sobol_indices(outputs[0], outputs[1], outputs[2:], "total")


def _importance(
    masked: Callable[[np.ndarray], Tensor], n_concepts: int, target: int, seed: int
) -> np.ndarray:
    """For one sample: each concept's share of the variance in the target's log-odds, as all fade at random."""
    return total_indices(lambda kept: log_odds(masked(kept), target).numpy(), n_concepts, seed)


def _removal_gap(masked: Callable[[np.ndarray], Tensor], orders: np.ndarray, target: int) -> float:
    """The mean fall in the target's probability as concepts are removed in each of these orders."""
    n_concepts = orders.shape[1]
    kept = orders.argsort(axis=1)[:, None] >= np.arange(n_concepts + 1)[:, None]
    curves = masked(kept.reshape(-1, n_concepts)).softmax(dim=1)[:, target].view(len(orders), -1)
    return float((curves[:, :1] - curves[:, 1:]).clamp(min=0).mean())
