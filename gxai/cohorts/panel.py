"""Choosing a few genes that do the work of all."""

from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata
from torch import Tensor

from gxai.graph.correlation import profiles_of

_LEAST_CANDIDATES, _KEPT_EACH_ROUND = 100, 0.7
_NEAR_COPY = 0.93
_N_STAND_INS, _LEAST_LIKENESS = 3, 0.6


def candidates(rows: Tensor, scores: np.ndarray, statistics: np.ndarray, size: int) -> np.ndarray:
    """Positions of genes, best first, with near-copies of a better one last. Both arrays are contrasts x genes.

    The contrasts take turns. A gene must matter to the model, and also stand out by itself, as it will have little company.
    """
    products = (rankdata(-scores, axis=1) + 4) * (rankdata(-np.abs(statistics), axis=1) + 4)
    best = np.argsort(rankdata(products, axis=1).min(axis=0), kind="stable")[
        : 4 * max(_LEAST_CANDIDATES, size)
    ]
    units = profiles_of(rows[:, best])
    alike, is_copy = ((units @ units.T).abs() > _NEAR_COPY).numpy(), np.zeros(len(best), bool)
    for at in range(len(best)):
        is_copy[at] = alike[at, :at][~is_copy[:at]].any()
    return np.r_[best[~is_copy], best[is_copy]][: max(size, (~is_copy).sum())]


def narrowed_to(size: int, genes: np.ndarray, weights_of: Callable[[np.ndarray], Tensor]) -> np.ndarray:
    """Of the best candidates, those with the least weight are dropped in rounds. The heaviest comes first."""
    genes = genes[: max(_LEAST_CANDIDATES, 2 * size)]
    while True:
        order = weights_of(genes).square().sum(dim=0).argsort(descending=True, stable=True).numpy()
        genes = genes[order[: max(size, int(_KEPT_EACH_ROUND * len(genes)))]]
        if len(genes) <= size:
            return genes


def stand_ins(rows: Tensor, panel: np.ndarray) -> list[np.ndarray]:
    """For each of the panel's genes, those outside it that rise and fall with it most closely."""
    units = profiles_of(rows)
    likeness = (units[panel] @ units.T).numpy()
    likeness[:, panel] = 0
    best = np.argsort(-likeness, axis=1, kind="stable")[:, :_N_STAND_INS]
    return [own[row[own] >= _LEAST_LIKENESS] for row, own in zip(likeness, best, strict=True)]
