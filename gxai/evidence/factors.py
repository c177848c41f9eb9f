"""Variation that many genes share.

Stroma, immune cells or a batch make whole blocks of genes differ between any two groups by chance. Projecting such
factors off would delete a programme that really differs. So their shifts are estimated, as in RUV-4 (Gagnon-Bartsch,
Jacob and Speed, 2013) and CATE (Wang, Zhao, Hastie and Owen, 2017), and what exceeds chance is kept.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from gxai.evidence.moderation import moderated
from gxai.evidence.shrinkage import Mixture

_SHARE_OF_FREEDOM, _SHARE_OF_GENES, _MOST_FACTORS = 0.4, 0.05, 60
_BISQUARE, _ROBUST_STEPS = 4.685, 10  # Tukey's constant, for 95% efficiency
_MOST_EXACT = 1500


@dataclass(frozen=True, eq=False)
class Factors:
    """The genes' residuals, in their deviations, have the covariance `loadings @ loadings.T + diag(own)`."""

    loadings: np.ndarray  # genes x factors
    own: np.ndarray
    freedom: int

    @classmethod
    def of(cls, residuals: np.ndarray, freedom: int) -> Self:
        """The residuals' principal components. Each gene's own variance is what they leave, moderated (Smyth, 2004)."""
        count = int(min(_SHARE_OF_FREEDOM * freedom, _SHARE_OF_GENES * residuals.shape[1], _MOST_FACTORS))
        if count < 1:
            return cls(
                np.empty((residuals.shape[1], 0), np.float32),
                np.ones(residuals.shape[1], np.float32),
                freedom,
            )
        along = residuals.T @ _components(residuals, count)
        left = np.einsum("ij,ij->j", residuals, residuals, dtype=np.float64) - np.square(along).sum(axis=1)
        own = moderated(left.clip(0) / (freedom - count), freedom - count)[0]
        return cls(along / np.float32(freedom**0.5), own.clip(1e-3, 1e3).astype(np.float32), freedom)

    @property
    def strengths(self) -> np.ndarray:
        return np.square(self.loadings).sum(axis=0).clip(1e-6)

    def parted(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For contrasts x genes of t: the part that the factors' real shifts make, the genes' own part, and its variance.

        Under no difference, each shift a is N(0, 1). A real one is expected to grow with its factor's strength.
        With `kept` its posterior mean, the own part t - L a has the variance own * (1 + |a - kept|^2 / freedom).
        """
        if not self.loadings.size:
            return np.zeros_like(t), t, np.ones_like(t)
        shifts = self._shifts(t)
        scales = np.sqrt(self.strengths / self.strengths.max())
        kept = Mixture.of(shifts, np.ones_like(shifts), scales).posterior_mean()
        doubt = 1 + np.square(shifts - kept).sum(axis=1, keepdims=True) / self.freedom
        own, variances = t - shifts @ self.loadings.T, doubt * self.own
        # The components fit their own samples too well. The typical gene shows by how much, up to what their number allows.
        typical = np.median(np.square(own) / variances, axis=1, keepdims=True) / np.float32(
            scipy.special.ndtri(0.75) ** 2
        )
        return (
            kept @ self.loadings.T,
            own,
            variances * typical.clip(1, self.freedom / (self.freedom - shifts.shape[1])),
        )

    def apart(self, z: np.ndarray) -> np.ndarray:
        """Rows of z less their regression on the loadings, each scaled so that its typical gene is a normal score."""
        inputs, own = self.loadings / np.sqrt(self.own)[:, None], z / np.sqrt(self.own)
        own -= (
            own
            @ inputs
            @ np.linalg.inv(inputs.T @ inputs + np.eye(inputs.shape[1], dtype=np.float32))
            @ inputs.T
        )
        return (
            own
            * np.float32(scipy.special.ndtri(0.75))
            / np.median(np.abs(own), axis=1, keepdims=True).clip(1e-6)
        )

    def _shifts(self, t: np.ndarray) -> np.ndarray:
        """A robust regression of t on the loadings, so that the genes that really differ do not pull it.

        An error e has the bisquare weight (1 - (e / c)^2)^2, and 0 beyond c = 4.685 robust deviations (Beaton and Tukey, 1974).
        """
        inputs, wanted = self.loadings / np.sqrt(self.own)[:, None], t / np.sqrt(self.own)
        solver = inputs @ np.linalg.inv(inputs.T @ inputs + np.eye(inputs.shape[1], dtype=np.float32))
        shifts = wanted @ solver
        for _ in range(_ROBUST_STEPS):
            errors = wanted - shifts @ inputs.T
            limits = (
                np.median(np.abs(errors), axis=1, keepdims=True)
                * float(_BISQUARE / scipy.special.ndtri(0.75))
                + 1e-6
            )
            shifts += (errors * np.square((1 - np.square(errors / limits)).clip(0))) @ solver
        return shifts


def _components(rows: np.ndarray, count: int) -> np.ndarray:
    """Samples x the leading principal components, each of unit length."""
    if len(rows) > _MOST_EXACT:
        from sklearn.utils.extmath import randomized_svd

        return randomized_svd(rows, count, random_state=0)[0]
    return scipy.linalg.eigh(rows @ rows.T, subset_by_index=[len(rows) - count, len(rows) - 1])[1][
        :, ::-1
    ].copy()
