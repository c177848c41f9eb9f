"""KernelSHAP (Lundberg and Lee, 2017)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import comb

from gxai.attribute.perturbation import Masks, Sampling
from gxai.attribute.regression import most_regression_masks, regression
from gxai.core.seeds import generator


@dataclass(frozen=True)
class KernelSHAP(Sampling):
    """Shapley values, by a weighted linear fit. They add up to the change in output when all units go.

    Every single unit and its complement is tried, and other coalitions are drawn in complementary pairs.
    Where the draws suffice for every coalition, the values are exact.
    """

    name, title, source = "kernelshap", "KernelSHAP", "Lundberg and Lee, 2017"

    def draws_for(self, n_units: int) -> tuple[int, int, int]:
        least = min(2 * n_units + 32, 2 ** min(n_units, 30))
        return least, 2 * n_units + 2048, most_regression_masks(n_units)

    def draw(self, n_draws: int, n_units: int, seed: int) -> Masks:
        masks, weights = _coalitions(n_draws, n_units, seed)
        solve, shares = regression(masks, weights, sum_to_zero=True), masks.mean(axis=1, keepdims=True)

        def fit(outputs: np.ndarray) -> np.ndarray:
            falls = outputs[0] - outputs
            return falls[-1] / n_units + solve(falls - shares * falls[-1])

        return masks, fit


def _coalitions(n_draws: int, n_units: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Masks and their weights. The first removes nothing, and the last everything. Both fit exactly, whatever their weight."""
    sizes = np.arange(1, n_units)
    mass = 1 / (sizes * (n_units - sizes))
    if n_units < 30 and 2**n_units <= n_draws:
        masks = np.arange(2**n_units)[:, None] >> np.arange(n_units) & 1 == 1
        return masks, np.r_[1, mass / comb(n_units, sizes), 1][masks.sum(axis=1)]
    random, n_pairs, inner = generator(seed, "kernelshap"), n_draws // 2 - n_units - 1, mass[1:-1]
    drawn_sizes = random.choice(sizes[1:-1], n_pairs, p=inner / inner.sum())
    drawn = np.stack([random.permutation(n_units) < size for size in drawn_sizes])
    half = np.concatenate([np.zeros((1, n_units), bool), np.eye(n_units, dtype=bool), drawn])
    weights = np.r_[0, np.full(n_units, mass[0] / n_units), np.full(n_pairs, inner.sum() / (2 * n_pairs))]
    return np.concatenate([half, ~half[::-1]]), np.r_[weights, weights[::-1]]
