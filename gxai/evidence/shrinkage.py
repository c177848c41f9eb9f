"""Empirical Bayes: a prior for many effects, fitted to their estimates (Stephens, 2017)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

_N_SIZES, _STEPS = 10, 60


@dataclass(frozen=True, eq=False)
class Mixture:
    """The prior is a mixture of no effect and of a grid of sizes. Arrays are contrasts x sizes x estimates."""

    likelihoods: np.ndarray
    means: np.ndarray  # the posterior mean, were the size known

    @classmethod
    def of(
        cls, estimates: np.ndarray, variances: np.ndarray, scales: np.ndarray | float = 1.0, peak: float = 0.0
    ) -> Self:
        """Effects of size s have a mean square of (s * scale)^2: normal around + and - `peak` times its root."""
        largest = (np.abs(estimates) / scales).max(axis=1).clip(1)
        grid = np.pad(np.geomspace(0.5, 1.5 * largest, _N_SIZES, axis=1), ((0, 0), (1, 0)))
        sizes, x = (grid[:, :, None] * scales).astype(np.float32), estimates[:, None].astype(np.float32)
        centres, spreads = np.float32(peak) * sizes, np.float32(1 - peak**2) * sizes**2
        totals = variances[:, None].astype(np.float32) + spreads
        leaning = np.tanh(x * centres / totals)  # towards the positive peak
        logs = -((np.abs(x) - centres) ** 2) / totals / 2 - np.log(totals) / 2 - np.log1p(np.abs(leaning))
        # Far smaller numbers would slow the processor down.
        likelihoods = np.exp((logs - logs.max(axis=1, keepdims=True)).clip(-25))
        return cls(likelihoods, (spreads * x + (totals - spreads) * centres * leaning) / totals)

    @cached_property
    def weights(self) -> np.ndarray:
        """Contrasts x sizes, by EM on the marginal likelihood (Dempster, Laird and Rubin, 1977)."""
        weights = np.full(self.likelihoods.shape[:2], 1 / self.likelihoods.shape[1], np.float32)
        for _ in range(_STEPS):
            counts = weights * (self.likelihoods @ (1 / (weights[:, None] @ self.likelihoods)).mT)[..., 0]
            weights = counts / counts.sum(axis=1, keepdims=True) + np.float32(1e-7)
        return weights

    def posterior_mean(self, priors: np.ndarray | None = None) -> np.ndarray:
        """sum(w L m) / sum(w L) over the sizes, for likelihoods L and means m. w is the fitted weights, or each estimate's own."""
        joint = self.likelihoods * (self.weights[:, :, None] if priors is None else priors)
        return (joint * self.means).sum(axis=1) / joint.sum(axis=1)
