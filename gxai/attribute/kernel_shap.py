"""KernelSHAP (Lundberg and Lee, 2017)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import comb
from torch import Tensor

from gxai.attribute.method import Batch
from gxai.attribute.perturbation import Sampling, fitted_to_masks
from gxai.attribute.regression import Regression, last_regression, most_regression_masks
from gxai.core.seeds import generator
from gxai.probes.removal import Removal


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

    def unit_scores(self, batch: Batch, removals: Iterator[Removal]) -> Tensor:
        regression = last_regression(_design, self.n_draws, batch.n_units, batch.seed)
        shares = regression.masks.mean(axis=1, keepdims=True)

        def fit(outputs: np.ndarray) -> np.ndarray:
            falls = outputs[0] - outputs
            return falls[-1] / batch.n_units + regression.solve(falls - shares * falls[-1])

        return fitted_to_masks(batch, removals, regression.masks, self.score(batch), fit)


def _design(n_draws: int, n_units: int, seed: int) -> Regression:
    """The first mask removes nothing, and the last everything. Both fit exactly, whatever their weight."""
    sizes = np.arange(1, n_units)
    mass = 1 / (sizes * (n_units - sizes))
    if n_units < 30 and 2**n_units <= n_draws:
        masks = np.arange(2**n_units)[:, None] >> np.arange(n_units) & 1 == 1
        weights = np.r_[1, mass / comb(n_units, sizes), 1][masks.sum(axis=1)]
        return Regression(masks, weights, sum_to_zero=True)
    random, n_pairs, inner = generator(seed, "kernelshap"), n_draws // 2 - n_units - 1, mass[1:-1]
    drawn_sizes = random.choice(sizes[1:-1], n_pairs, p=inner / inner.sum())
    drawn = np.stack([random.permutation(n_units) < size for size in drawn_sizes])
    half = np.concatenate([np.zeros((1, n_units), bool), np.eye(n_units, dtype=bool), drawn])
    weights = np.r_[0, np.full(n_units, mass[0] / n_units), np.full(n_pairs, inner.sum() / (2 * n_pairs))]
    return Regression(np.concatenate([half, ~half[::-1]]), np.r_[weights, weights[::-1]], sum_to_zero=True)
