"""Edges whose two genes go together more, or less, on one side of a contrast."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from gxai.core.memory import blocks
from gxai.tasks.patients import per_patient
from gxai.tasks.task import Task

_OUTLIER = 3.0  # deviations
_BY_CHANCE = 3.0  # standard errors
_SWITCHED_OFF = 10.0  # fold
_LEAST_DEVIATION = 0.5  # of a gene within a class, in log2


@dataclass(frozen=True, eq=False)
class LinkChanges:
    """Fisher's (1921) z for the difference between correlations. They are taken within each side, so a shift changes none.

    For two sides of n1 and n2 patients, z = (atanh r1 - atanh r2) / sqrt(1 / (n1 - 3) + 1 / (n2 - 3)). Each r is
    Pearson's, on values that are clipped at 3 deviations. A gene that is lower on one side is measured worse there,
    which weakens its correlations (Spearman, 1904), so only the difference that this cannot explain counts.

    Attributes:
        correlations: sides x edges.
        contrasts: contrasts x sides, the weights of their z.
        z: contrasts x edges, in units of its own spread where that is wider than chance gives (Efron, 2004).
    """

    correlations: np.ndarray
    contrasts: np.ndarray
    z: np.ndarray

    @classmethod
    def of(
        cls, values: np.ndarray, pairs: np.ndarray, task: Task, residuals: np.ndarray | None = None
    ) -> Self:
        """From samples x genes on a log scale. The correlations are those of `residuals`, if given, and allow no NaN."""
        rows = values if residuals is None else residuals
        sides = [per_patient(rows[each.samples], task.patient_codes[each.samples]) for each in task.sides]
        freedom = np.array([max(len(each) - 3, 0) for each in sides])
        correlations = np.stack([_correlations(each, pairs) for each in sides]).clip(-0.999, 0.999)
        baselines = freedom * np.array(
            [[own.baseline[each.samples].any() for each in task.sides] for own in task.contrasts]
        )
        contrasts = np.eye(*baselines.shape) - baselines / baselines.sum(axis=1, keepdims=True).clip(1)
        is_testable = (freedom[: len(contrasts)] > 0) & baselines.any(axis=1)
        errors = np.where(is_testable, np.sqrt(np.square(contrasts) @ (1 / freedom.clip(1))), np.inf)
        z = contrasts @ np.arctanh(correlations) / errors[:, None]
        # The median says little where a few edges are all there is.
        if len(pairs) > 100:
            errors *= (np.median(np.abs(z), axis=1) / scipy.special.ndtri(0.75)).clip(1)
        levels, z = _Levels.of(values, task), np.zeros_like(z)
        for own, other in np.argwhere(contrasts < 0):
            change = levels.unexplained(correlations, pairs, own, other)
            z[own] -= contrasts[own, other] * change / errors[own]
        return cls(correlations, contrasts, z)

    def changes(self, level: float) -> np.ndarray:
        """Contrasts x edges: 1 for a link that is gained, -1 for one that is lost, and 0 unless q is under the level.

        q is Benjamini and Hochberg's (1995), within each contrast.
        """
        q = scipy.stats.false_discovery_control(2 * scipy.special.ndtr(-np.abs(self.z)), axis=1)
        own = self.correlations[: len(self.z)]
        return np.sign(np.abs(own) - np.abs(own - self.contrasts @ self.correlations)).astype(int) * (
            q < level
        )


@dataclass(frozen=True, eq=False)
class _Levels:
    """Sides x genes, in log2 above each gene's lowest value, which stands for no reads or an array's background."""

    means: np.ndarray
    variances: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, task: Task) -> Self:
        floors = np.fmin.reduce(values, axis=0)
        means, squares = np.zeros((2, len(task.sides), len(floors)), np.float32)
        for at, side in enumerate(task.sides):
            heights = values[side.samples] - floors
            counts = (~np.isnan(heights)).sum(axis=0).clip(1)
            means[at] = np.nan_to_num(heights, copy=False).sum(axis=0) / counts
            squares[at] = np.einsum("ij,ij->j", heights, heights) / counts
        variances = (squares - np.square(means)).clip(1e-6)
        # Values that vary less than genes do may be log10 or z-scores, and would hide how far a gene falls.
        units = (np.sqrt(variances.max(axis=0)) / _LEAST_DEVIATION).clip(max=1)
        sizes = np.array([len(np.unique(task.patient_codes[side.samples])) for side in task.sides])
        return cls(means / units, variances / np.square(units), sizes.clip(1))

    def unexplained(self, correlations: np.ndarray, pairs: np.ndarray, own: int, other: int) -> np.ndarray:
        """For each edge, the difference of two sides' atanh r that is left at worst. None is, if a gene is switched off."""
        falls = {low: self._falls(low, high) for low, high in ((own, other), (other, own))}
        differences = np.arctanh(correlations[own]) - np.arctanh(correlations[other])
        for low, high, sign in ((own, other, 1), (other, own, -1)):
            r, folds = correlations[high], falls[low][pairs]
            # On the high side, noise is at most 1 - r^2 of a gene's variance, and counting noise grows as the gene falls.
            noisier = 1 + (1 - np.square(r))[:, None] * (folds - 1)
            # A gene that is off in only some samples falls less. But it varies more, and fewer samples carry the link.
            wider = np.where(folds > 1, (self.variances[low] / self.variances[high])[pairs], 1)
            weakest = r / np.maximum(np.sqrt(noisier), wider).prod(axis=1)
            explained = sign * (np.arctanh(weakest) - np.arctanh(r))
            differences -= differences.clip(explained.clip(max=0), explained.clip(min=0))
        is_off = np.maximum(*falls.values()) >= _SWITCHED_OFF
        return np.where(is_off[pairs].any(axis=1), 0, differences)

    def _falls(self, low: int, high: int) -> np.ndarray:
        """How many times lower each gene surely is on the one side, from 1 to `_SWITCHED_OFF`."""
        margin = _BY_CHANCE * np.sqrt((self.variances / self.sizes[:, None])[[low, high]].sum(axis=0))
        heights = np.stack([self.means[low], self.means[high] - margin]).clip(1e-6, 60)
        lower, higher = np.expm1(np.log(2) * heights)
        return (higher / lower).clip(1, _SWITCHED_OFF)


def _correlations(values: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    found = np.zeros(len(pairs), np.float32)
    if len(values) <= 3:
        return found
    profiles = np.ascontiguousarray((values - values.mean(axis=0)).T)
    limits = _OUTLIER * profiles.std(axis=1, keepdims=True)
    np.clip(profiles, -limits, limits, out=profiles)
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True).clip(1e-6)
    for part in blocks(len(pairs), 32 * len(values)):
        found[part] = np.einsum("ij,ij->i", profiles[pairs[part, 0]], profiles[pairs[part, 1]])
    return found
