"""Whether a set's genes move more than other genes do, allowing for their correlation, as camera does (Wu and Smyth, 2012)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from scipy import sparse

from gxai.evidence.evidence import Evidence
from gxai.evidence.moderation import moderated

_N_ROTATIONS = 200
# What a few residuals show of a set's correlation is a poor guide. Both were chosen on random splits of real samples.
_MOST_TRUSTED, _PRIOR_FREEDOM = 20, 10
_ASSUMED_FREEDOM = 4  # with no samples: that of three replicates
_SHIFTS = np.r_[np.linspace(0, 6, 31), np.geomspace(6.4, 200, 20)]


@dataclass(frozen=True, eq=False)
class SetTests:
    """`weights` are sets x genes: 1 for a pathway's genes, or a regulator's effects on its targets."""

    evidence: Evidence
    weights: sparse.csr_array
    assumed: float  # the correlation of a set's genes, where there are no samples

    def one_way(self, contrast: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each set's t, its sign, and p, for genes that move as their weights say.

        With the weights w centred and of length 1, the score is w . t, less its largest term, so that no one gene makes
        a call. It counts no further than with w as it is, or genes that stay would seem to fall where others rise.
        Its variance is that of w . residuals, which holds the genes' correlation as camera's variance inflation factor
        does (Wu and Smyth, 2012), moderated across the sets (Smyth, 2004); plus what the genes' real effects would give
        a random set: var(t) less its null part. The noise along the outcome is raised by the typical gene's t^2, as far
        as chance could explain that. With no samples, the first part is 1 + (size - 1) * the assumed correlation.
        """
        t = self.evidence.t[contrast].astype(np.float32)
        freedom = np.median(self.evidence.freedom).clip(1, 1e5)
        (centred, signs), (plain, own_signs) = self._sums(t - t.mean()), self._sums(t)
        sums = np.where(signs == own_signs, np.minimum(centred, plain), np.minimum(centred, 0))
        typical = np.median(t**2) / scipy.special.stdtrit(freedom, 0.75) ** 2
        raised = np.clip(typical, 1, 1 + np.sqrt(2 / self._freedom))
        noise, own_freedom = self._noise
        variance = raised * noise + (real := max(t.var() - raised, 0))
        scores = sums / self._lengths(len(t)) / np.sqrt(variance)
        # All sets share the same few residuals, so they lend each other no more freedom than the genes do.
        own_freedom = np.minimum(own_freedom, freedom) * (1 + real / (raised * noise))
        return scores, own_signs, 2 * scipy.special.stdtr(own_freedom, -scores.clip(0))

    def either_way(self, peers: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Contrasts x sets of p, for genes whose |z| is larger than their `peers`'. The largest counts as far as chance would take it.

        The score is w . |z|. Rotations of the residuals (Langsrud, 2005) give its mean and variance. What the variance has
        beyond that of independent genes is taken to come from one factor, which is the worst case:
        score ~ normal + c (t^2 - 1), where 2 c^2 is that excess.
        """
        sizes, freedom = np.abs(self.evidence.z), self._freedom
        if self.evidence.design is None:
            alone, means = 1 - 2 / np.pi, np.zeros(self.weights.shape[0])
            variances = alone * (1 + self.assumed**2 * (self._counts - 1))
        else:
            null = np.abs(self.evidence.null_z(_N_ROTATIONS, random))
            null *= np.float32(np.sqrt(2 / np.pi)) / null[:, peers].mean(axis=1, keepdims=True).clip(1e-6)
            drawn, alone = self._scores(null, peers), null[:, peers].var(axis=1).mean()
            means, variances = drawn.mean(axis=1), drawn.var(axis=1)
        excess = (variances - alone).clip(0) + alone / min(freedom, _MOST_TRUSTED)
        shifts = np.sqrt(excess / 2)[:, None] * (np.square((_SHIFTS[1:] + _SHIFTS[:-1]) / 2) - 1)
        chances = -np.diff(2 * scipy.special.stdtr(freedom + _PRIOR_FREEDOM, -_SHIFTS))
        largest = np.maximum.reduceat(sizes[:, self.weights.indices], self.weights.indptr[:-1], axis=1)
        beyond = (largest - np.sqrt(2 * np.log(self._counts))).clip(0) / self._lengths(peers.sum())
        scores = self._scores(sizes, peers).T - beyond - means
        spreads = np.sqrt(sizes[:, peers].var(axis=1).clip(max(alone, 1e-6)))
        by_contrast = zip(scores[..., None], spreads, strict=True)
        return np.stack(
            [scipy.special.ndtr((shifts - own) / spread) @ chances for own, spread in by_contrast]
        )

    def _sums(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The size of each set's weighted sum without its largest term, and its sign."""
        terms, starts = self.weights.data * t[self.weights.indices], self.weights.indptr[:-1]
        sums = np.add.reduceat(terms, starts)
        largest = np.where(sums > 0, np.maximum.reduceat(terms, starts), -np.minimum.reduceat(terms, starts))
        return np.abs(sums) - largest, np.sign(sums)

    @property
    def _counts(self) -> np.ndarray:
        return np.diff(self.weights.indptr)

    @property
    def _freedom(self) -> int:
        return self.evidence.residual_freedom or _ASSUMED_FREEDOM

    @cached_property
    def _noise(self) -> tuple[np.ndarray, np.ndarray]:
        if self.evidence.design is None:
            return 1 + self.assumed * (self._counts - 1), np.full(len(self._counts), np.inf)
        residuals, freedom = self.evidence.residuals, self.evidence.residual_freedom
        squares = np.square(self._scores(residuals, np.ones(residuals.shape[1], bool))).sum(axis=1)
        noise, both = moderated(squares / max(freedom, 1), freedom)
        return noise.clip(1e-12), both

    def _scores(self, rows: np.ndarray, peers: np.ndarray) -> np.ndarray:
        """Sets x rows."""
        centred = np.subtract(rows.T, rows @ (peers / peers.sum()).astype(np.float32), order="C")
        return self.weights.astype(np.float32) @ centred / self._lengths(peers.sum())[:, None]

    def _lengths(self, n_genes: int) -> np.ndarray:
        """Of the centred weights. A set that holds every gene has nothing to be compared with."""
        squares = self.weights.power(2).sum(axis=1)
        centred = squares - self.weights.sum(axis=1) ** 2 / n_genes
        return np.sqrt(np.where(centred > 1e-6 * squares, centred, np.inf))
