"""Another cohort's mix of classes, told apart from its platform without its labels.

A platform moves each gene by an amount that has little to do with the classes, and moves all samples alike. So the mix
shows in where the cohort's mean lies along the classes' axes, and in how its samples cluster along them. Many mixes are
weighed by both. A number or a risk has no clusters, so its level shows in the mean alone.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import scipy
from scipy.special import logsumexp, softmax

from gxai.core.seeds import generator
from gxai.tasks.classification import Classification
from gxai.tasks.task import Task

_N_MIXES, _N_DRAWS, _N_ROUNDS, _N_AXES = 2000, 300, 4, 10
_MOST_FIRST, _MOST_OTHER = 1500, 1000  # samples
_PENALTY = 3.0  # times the mean eigenvalue
_CONCENTRATION = 0.4  # under 1, so that cohorts of one or two classes are among the mixes
# Classes are not quite Gaussian, nor quite the same in two cohorts, so more samples than this tell no more.
_MOST_TELLING = 20
_STRETCHES = (0.7, 0.85, 1.0, 1.2, 1.4)  # a platform may also compress the differences between classes
_MOST_CALLS = 0.15  # the share that may hang on which of the likely mixes is true
_MOST_ERROR = 0.5  # of a level, in deviations of the first cohort's predictions
_FEWEST_ALIKE = 8  # of the first cohort's samples, at that level


@dataclass(frozen=True, eq=False)
class Mix:
    """`weights` add up to 1, and give the first cohort's samples the other's mix."""

    weights: np.ndarray
    is_usual: bool  # as in the first cohort
    is_told: bool


def mix_of(first: pd.DataFrame, other: pd.DataFrame, task: Task, *, is_centred: bool) -> Mix:
    """A cohort `is_centred` if each gene's mean was taken off, in these samples or in some larger set of them."""
    random, even = generator(0, "mix"), np.full(len(first), 1 / len(first))
    rows = _some_of_each(task.baseline_groups, random)
    # `fillna` would go gene by gene, which takes seconds.
    filled = np.asfortranarray(np.where(other.isna(), other.mean(), other), float)
    if isinstance(task, Classification):
        scores = _Scores.of(first[rows], filled, task.take(rows), even[rows])
        found = _of_classes(scores, np.bincount(task.codes) / len(first), is_centred)
    elif is_centred:
        return Mix(even, is_usual=True, is_told=False)
    else:
        found = _of_level(first[rows], filled, task.take(rows))
    if found.is_usual or not found.is_told:
        return replace(found, weights=even)
    weights = np.zeros(len(first))
    weights[rows] = found.weights
    return replace(found, weights=weights)


def _of_classes(scores: "_Scores", usual: np.ndarray, is_centred: bool) -> Mix:
    """Beforehand, the first cohort's mix is as likely as all others together."""
    random = generator(0, "mixes")
    mixes = np.vstack([usual, random.dirichlet([_CONCENTRATION] * len(usual), _N_MIXES)])
    means, prior = mixes @ scores.centres, np.log(np.r_[_N_MIXES, np.ones(_N_MIXES)])
    # Where centring put 0 is as unknown as the mix itself.
    origins = means[1 : 1 + _N_DRAWS] if is_centred else np.zeros_like(means[:1])
    fits = [
        scores.fit_of_mean(means, origins, stretch) + scores.fit_of_clusters(mixes, stretch)
        for stretch in _STRETCHES
    ]
    belief = softmax(logsumexp(fits, axis=0) + prior)
    is_usual = bool(belief[0] > 0.5)
    shares = usual if is_usual else belief @ mixes
    calls, likely = scores.calls(shares @ scores.centres), random.choice(means, _N_DRAWS, p=belief)
    doubt = np.mean([scores.calls(each) != calls for each in likely])
    return Mix((shares / np.bincount(scores.groups))[scores.groups], is_usual, bool(doubt < _MOST_CALLS))


def _of_level(first: pd.DataFrame, other: np.ndarray, task: Task) -> Mix:
    """In rounds, since a narrow cohort's genes vary less, which at first passes for the platform's doing."""
    weights = np.full(len(first), 1 / len(first))
    for _ in range(_N_ROUNDS):
        scores = _Scores.of(first, other, task, weights)
        own, new = (
            (each[:, 0] - scores.first.mean()) / scores.first.std() for each in (scores.first, scores.other)
        )
        weights = _balanced(own, new)
    error = np.sqrt(scores.error.item()) / scores.first.std()
    is_usual = abs(new.mean()) < error and 2 / 3 < new.std() < 3 / 2
    is_reached = abs(weights @ own - new.mean()) < error / 2 and 1 / np.square(weights).sum() >= _FEWEST_ALIKE
    return Mix(weights, bool(is_usual), bool(error < _MOST_ERROR and (is_usual or is_reached)))


def _balanced(own: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Weights that give `own` the mean of `new`, and nearly its variance: entropy balancing (Hainmueller, 2012)."""
    # Any further out, all the weight would fall on one sample.
    offsets = own - np.clip(new.mean(), *np.quantile(own, [0.03, 0.97]))
    moments = np.column_stack([offsets, np.square(offsets) - new.var()])
    penalties = np.array([0.001, 0.02])
    found = scipy.optimize.minimize(lambda tilt: logsumexp(moments @ tilt) + penalties @ tilt**2, np.zeros(2))
    return softmax(moments @ found.x)


def _some_of_each(groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """True for all samples, unless they are too many."""
    places = pd.Series(random.random(len(groups))).groupby(groups).rank().to_numpy()
    return places <= np.sort(places)[:_MOST_FIRST][-1]


@dataclass(frozen=True, eq=False)
class _Scores:
    """Both cohorts along the axes of a ridge regression on the first, whose own samples are scored leaving one out."""

    groups: np.ndarray
    first: np.ndarray
    other: np.ndarray
    platform: np.ndarray  # the covariance of what a platform would add to the scores
    drift: float  # how far the cohorts' means differ along axes within the classes, in their variance

    @classmethod
    def of(cls, first: pd.DataFrame, other: np.ndarray, task: Task, weights: np.ndarray) -> Self:
        own, new = _comparable(first, other, weights)
        is_classes = isinstance(task, Classification)
        targets = np.eye(len(task.sides))[task.baseline_groups, 1:] if is_classes else task.design
        targets = targets - targets.mean(axis=0)
        squares, left = np.linalg.eigh(own @ own.T)
        shrunk = squares + _PENALTY * squares.mean()
        axes = own.T @ (left @ (left.T @ targets / shrunk[:, None]))
        leverage = (np.square(left) @ (squares / shrunk) + 1 / len(own))[:, None]
        scores = (own @ axes - leverage * targets) / (1 - leverage)
        # What the outcome leaves of the first cohort, and of the other's mean.
        explaining = targets if is_classes else scores - scores.mean()
        effects = np.linalg.lstsq(explaining, own)[0]
        mean, rest = new.mean(axis=0), own - explaining @ effects
        mean = mean - np.linalg.lstsq((effects @ axes).T, mean @ axes)[0] @ effects
        count = max(1, min(_N_AXES, *(each // 4 for each in own.shape)))
        squares, left = (each[..., -count:] for each in np.linalg.eigh(rest @ rest.T))
        along = np.square(left.T @ (rest @ mean)) / squares
        noise = np.square(mean).sum() / max(len(mean) - 3 - axes.shape[1], 1)
        drift = np.sum(along - noise) / squares.sum() * len(own)
        return cls(task.baseline_groups, scores, new @ axes, noise * axes.T @ axes, drift)

    @cached_property
    def centres(self) -> np.ndarray:
        return pd.DataFrame(self.first).groupby(self.groups).mean().to_numpy()

    @cached_property
    def _within(self) -> np.ndarray:
        rest = self.first - self.centres[self.groups]
        return rest.T @ rest / len(rest) + 1e-6 * np.eye(rest.shape[1])

    @cached_property
    def error(self) -> np.ndarray:
        """The covariance of the other cohort's mean, about that of its mix."""
        sampling = 1 / len(self.other) + (1 / np.bincount(self.groups)).mean()
        return self.platform + max(self.drift, sampling) * self._within

    @cached_property
    def _deviations(self) -> np.ndarray:
        """Of samples that are spread evenly along the first axis, so that their order in the file does not matter."""
        places = np.linspace(0, len(self.other) - 1, min(len(self.other), _MOST_OTHER)).astype(int)
        return (self.other - self.other.mean(axis=0))[self.other[:, 0].argsort()[places]]

    def fit_of_mean(self, means: np.ndarray, origins: np.ndarray, stretch: float) -> np.ndarray:
        """The log likelihood of each mix, by the cohort's mean."""
        return logsumexp(_log_density(stretch * self.other.mean(axis=0) + origins, means, self.error), axis=0)

    def fit_of_clusters(self, mixes: np.ndarray, stretch: float) -> np.ndarray:
        """The same, by how the samples lie about their mean, which no shift of a gene alters."""
        means, total = mixes @ self.centres, np.full((len(self._deviations), len(mixes)), -np.inf)
        for centre, shares in zip(self.centres, mixes.T, strict=True):
            own = _log_density(stretch * self._deviations, centre - means, self._within)
            total = np.logaddexp(total, own + np.log(shares.clip(1e-9)))
        return min(len(self.other), _MOST_TELLING) * (total.mean(axis=0) + means.shape[1] * np.log(stretch))

    def calls(self, mean: np.ndarray) -> np.ndarray:
        """The samples' classes, if that is where the cohort's mean lies."""
        return _log_density(self._deviations + mean, self.centres, self._within).argmax(axis=1)


def _comparable(first: pd.DataFrame, new: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both in the new cohort's units, less whatever goes with a constant, a gene's level or its spread."""
    level, spread = first.mean().to_numpy(float), first.std().clip(lower=1e-3).to_numpy(float)
    # The gain is about the same for all genes on a log scale, and 1 / the spread for z-scores.
    trend = np.vander(np.log(spread) - np.log(spread).mean(), 2)
    own = np.nan_to_num(first.to_numpy() - level)
    variances = np.average(np.square(own - np.average(own, 0, weights)), 0, weights)
    ratios = np.log(new.var(axis=0).clip(1e-6) / variances.clip(1e-6)) / 2
    own = own * np.exp(trend @ np.linalg.lstsq(trend, ratios, rcond=0.01)[0])
    columns = np.column_stack([np.ones(len(level)), level, spread])
    nuisance = np.linalg.qr(columns[:, : len(level) // 4])[0]
    return own - own @ nuisance @ nuisance.T, new - new @ nuisance @ nuisance.T


def _log_density(points: np.ndarray, means: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Points x means, of a Gaussian, up to a constant."""
    whitening = np.linalg.cholesky(np.linalg.inv(covariance))
    return -scipy.spatial.distance.cdist(points @ whitening, means @ whitening, "sqeuclidean") / 2
