"""How much each concept matters to the class, and whether that ranking is faithful."""

from collections.abc import Callable

import numpy as np
from torch import Tensor

from gxai.attribute.outputs import log_odds
from gxai.attribute.sobol_indices import paired_design, sobol_indices

_N_ROWS, _N_RANDOM_ORDERS = 128, 20


def total_indices(
    function: Callable[[np.ndarray], np.ndarray], n_inputs: int, seed: int, n_rows: int = _N_ROWS
) -> np.ndarray:
    """Total Sobol indices, by Jansen's estimator, of a function of rows that are uniform from 0 to 1."""
    first, second = paired_design("sobol", n_rows, n_inputs, seed)
    mixed = np.where(np.eye(n_inputs, dtype=bool)[:, None], second, first)
    outputs = function(np.concatenate([first, second, *mixed])).reshape(-1, n_rows)
    return sobol_indices(outputs[0], outputs[1], outputs[2:], "total")


def importance(masked: Callable[[np.ndarray], Tensor], n_concepts: int, target: int, seed: int) -> np.ndarray:
    """For one sample: each concept's share of the variance in the target's log-odds, as all fade at random."""
    return total_indices(lambda kept: log_odds(masked(kept), target).numpy(), n_concepts, seed)


def removal_gap(masked: Callable[[np.ndarray], Tensor], orders: np.ndarray, target: int) -> float:
    """The mean fall in the target's probability as concepts are removed in each of these orders."""
    n_concepts = orders.shape[1]
    kept = orders.argsort(axis=1)[:, None] >= np.arange(n_concepts + 1)[:, None]
    curves = masked(kept.reshape(-1, n_concepts)).softmax(dim=1)[:, target].view(len(orders), -1)
    return float((curves[:, :1] - curves[:, 1:]).clamp(min=0).mean())


def random_orders(n_concepts: int, random: np.random.Generator) -> np.ndarray:
    return random.permuted(np.tile(np.arange(n_concepts), (_N_RANDOM_ORDERS, 1)), axis=1)
