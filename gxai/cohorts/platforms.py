"""Bringing another cohort's values onto the first cohort's scale. No label of the other cohort is used."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy
import torch

from gxai.core.errors import InputError
from gxai.core.seeds import generator
from gxai.models.sample_space import leading_components
from gxai.tasks.task import Task, regression_on

_N_COMPONENTS = 20
LEAST_TO_STANDARDISE = 10
# In deviations: how far the genes' means may lie from the first cohort's, beyond what chance and its main axes give.
_SAME_PLATFORM, _FAR = 0.25, 2.0
_UNFAMILIAR = 1.3
_FEWEST_CORRELATED, _MOST_CORRELATED = 50, 300  # genes
_N_DRAWS, _MOST_DRAWN = 10, 500


@dataclass(frozen=True, eq=False)
class Platform:
    """The first cohort, on a log scale. Its `unseen` samples show how far an ordinary new one lies."""

    frame: pd.DataFrame
    unseen: np.ndarray

    @cached_property
    def _moments(self) -> tuple[pd.Series, pd.Series]:
        return self.frame.mean(), self.frame.std(ddof=0).clip(lower=1e-6)

    def _z(self, frame: pd.DataFrame) -> np.ndarray:
        return np.nan_to_num(((frame - self._moments[0]) / self._moments[1]).to_numpy(np.float32))

    @cached_property
    def _axes(self) -> np.ndarray:
        seen = self._z(self.frame[~self.unseen])
        return leading_components(
            torch.from_numpy(seen.T), min(_N_COMPONENTS, *(each // 4 for each in seen.shape))
        ).numpy()

    def _distances(self, z: np.ndarray) -> np.ndarray:
        """Each row's typical deviation, apart from the main axes, along which samples may rightly lie far out."""
        return np.sqrt(np.square(z - z @ self._axes @ self._axes.T).mean(axis=1))

    @cached_property
    def _usual(self) -> np.ndarray:
        return self._distances(self._z(self.frame[self.unseen]))

    def is_same(self, other: pd.DataFrame) -> bool:
        """Whether the other cohort's values can be used as they are."""
        z, usual = self._z(other), np.median(self._usual)
        if len(z) >= LEAST_TO_STANDARDISE:
            by_chance = usual**2 * (1 / len(z) + 1 / len(self.frame))
            is_centred = self._distances(z.mean(axis=0)[None])[0] ** 2 < 2 * by_chance + _SAME_PLATFORM**2
            return bool(is_centred and 1 / _FAR < np.median(self._distances(z)) / usual < _FAR)
        if (ratio := np.median(self._distances(z)) / np.quantile(self._usual, 0.95)) > _UNFAMILIAR:
            raise InputError(
                f"The new values lie {ratio:.1f} times as far out as the first cohort's do, so they were measured in another "
                f"way or in another tissue. Give {LEAST_TO_STANDARDISE} samples or more, so that they can be standardised."
            )
        return True

    def has_its_means(self, other: pd.DataFrame) -> bool:
        """Far more exactly than chance allows, as after ComBat, or where both cohorts are z-scores."""
        return len(other) >= LEAST_TO_STANDARDISE and self._z(other).mean(axis=0).var() < 0.01 / len(other)

    def standardised(self, other: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
        """With each gene's mean and deviation made those of the first cohort, whose samples have these weights."""
        z = self._z(self.frame)
        mean = weights @ z
        deviation = np.sqrt(weights @ np.square(z - mean))
        own = (other - other.mean()) / other.std(ddof=0).clip(lower=1e-6)
        return ((own * deviation + mean) * self._moments[1] + self._moments[0]).astype(np.float32)

    def is_near(self, other: pd.DataFrame) -> bool:
        """Whether the first cohort's main axes account for its samples as well as for that cohort's own."""
        return bool(np.median(self._distances(self._z(other))) <= np.quantile(self._usual, 0.9))

    def unfamiliar(self, other: pd.DataFrame) -> np.ndarray:
        return self._distances(self._z(other)) > _UNFAMILIAR * np.quantile(self._usual, 0.99)

    def likeness(self, other: pd.DataFrame, task: Task, *, within_classes: bool) -> float:
        """How far its genes rise and fall together as in the first cohort: 1 as in as many samples of that, and 0 not at all.

        No change of a gene's scale alters this. It is NaN where the first cohort has no such pattern to speak of.
        """
        random = generator(0, "likeness")
        # The most variable third: quiet genes follow the laboratory, in any tissue.
        count = np.clip(self.frame.shape[1] // 3, _FEWEST_CORRELATED, _MOST_CORRELATED)
        genes = np.argsort(-self._moments[1].to_numpy())[:count]
        first, second = (self._z(each)[:, genes] for each in (self.frame, other))
        reference = first - task.design @ regression_on(task.design, first) if within_classes else first
        size = min(len(second), len(first) // 2, _MOST_DRAWN)
        if min(size, len(genes)) < LEAST_TO_STANDARDISE:
            return np.nan
        usual, found = np.zeros((2, _N_DRAWS))
        for at in range(_N_DRAWS):
            drawn, rest = np.split(random.permutation(len(first)), [size])
            pattern = _correlations(reference[rest[:_MOST_DRAWN]])
            usual[at] = pattern @ _correlations(first[drawn])
            found[at] = pattern @ _correlations(second[random.permutation(len(second))[:size]])
        # By chance alone, two patterns agree to about 1 / the root of their number of pairs.
        is_clear = usual.mean() > 10 * max(len(pattern) ** -0.5, usual.std() / 2)
        return float(found.mean() / usual.mean()) if is_clear else np.nan


def are_centred(frame: pd.DataFrame) -> bool:
    """Whether the values are z-scores or ratios, which have lost each gene's level."""
    return bool(((frame.min() < 0) & (frame.max() > 0)).mean() > 0.9)


def _correlations(rows: np.ndarray) -> np.ndarray:
    """Those of each pair of genes, by rank, as a centred vector of unit length."""
    ranks = scipy.stats.rankdata(rows, axis=0) - (len(rows) + 1) / 2
    ranks /= np.linalg.norm(ranks, axis=0).clip(1e-9)
    pairs = (ranks.T @ ranks)[np.triu_indices(rows.shape[1], 1)]
    pairs -= pairs.mean()
    return pairs / max(np.linalg.norm(pairs), 1e-9)
