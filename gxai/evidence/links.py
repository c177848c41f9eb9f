"""Edges whose two genes go together more, or less, on one side of a contrast."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from gxai.core.memory import blocks
from gxai.tasks.patients import per_patient
from gxai.tasks.task import Task

_OUTLIER = 3.0  # deviations


@dataclass(frozen=True, eq=False)
class LinkChanges:
    """Fisher's (1921) z for the difference between correlations. They are taken within each side, so a shift changes none.

    For two sides of n1 and n2 patients, z = (atanh r1 - atanh r2) / sqrt(1 / (n1 - 3) + 1 / (n2 - 3)). Each r is
    Pearson's, on values that are clipped at 3 deviations.

    Attributes:
        correlations: sides x edges.
        contrasts: contrasts x sides, the weights of their z.
        z: contrasts x edges, in units of its own spread where that is wider than chance gives (Efron, 2004).
    """

    correlations: np.ndarray
    contrasts: np.ndarray
    z: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, pairs: np.ndarray, task: Task) -> Self:
        """From samples x genes, with no missing value."""
        sides = [per_patient(values[each.samples], task.patient_codes[each.samples]) for each in task.sides]
        freedom = np.array([max(len(each) - 3, 0) for each in sides])
        correlations = np.stack([_correlations(each, pairs) for each in sides])
        baselines = freedom * np.array(
            [[own.baseline[each.samples].any() for each in task.sides] for own in task.contrasts]
        )
        contrasts = np.eye(*baselines.shape) - baselines / baselines.sum(axis=1, keepdims=True).clip(1)
        is_testable = (freedom[: len(contrasts)] > 0) & baselines.any(axis=1)
        errors = np.where(is_testable, np.sqrt(np.square(contrasts) @ (1 / freedom.clip(1))), np.inf)
        z = contrasts @ np.arctanh(correlations.clip(-0.999, 0.999)) / errors[:, None]
        spread = (
            np.median(np.abs(z), axis=1, keepdims=True) / scipy.special.ndtri(0.75)
            if len(pairs)
            else np.ones(1)
        )
        # The median says little where a few edges are all there is.
        return cls(correlations, contrasts, z / spread.clip(1) if len(pairs) > 100 else z)

    def changes(self, level: float) -> np.ndarray:
        """Contrasts x edges: 1 for a link that is gained, -1 for one that is lost, and 0 unless q is under the level.

        q is Benjamini and Hochberg's (1995), within each contrast.
        """
        q = scipy.stats.false_discovery_control(2 * scipy.special.ndtr(-np.abs(self.z)), axis=1)
        own = self.correlations[: len(self.z)]
        return np.sign(np.abs(own) - np.abs(own - self.contrasts @ self.correlations)).astype(int) * (
            q < level
        )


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
