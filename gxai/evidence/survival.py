"""Cox's score test, for every gene at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gxai.core.memory import blocks

_NEWTON_STEPS = 25


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Who was at risk at each event, weighted by their hazards, with Efron's (1977) handling of ties."""

    times: np.ndarray
    events: np.ndarray
    hazards: np.ndarray

    @cached_property
    def _layout(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The patients, latest first and events last in a tie; and for each event, the ends and its place in its tie."""
        order = np.lexsort((self.events, -self.times))
        places = pd.Series(np.flatnonzero(self.events[order]))
        ties = places.groupby(self.times[order][places])
        first, count = ties.transform("min").to_numpy(), ties.transform("size").to_numpy()
        return order, first, first + count, (places.to_numpy() - first) / count

    def means(self, values: np.ndarray) -> np.ndarray:
        """Events x columns."""
        return self._sums(values) / self._sums(np.ones((len(values), 1)))

    def _sums(self, values: np.ndarray) -> np.ndarray:
        order, start, stop, shares = self._layout
        totals = np.zeros((len(values) + 1, values.shape[1]))
        np.cumsum(self.hazards[order, None] * values[order], axis=0, out=totals[1:])
        return shares[:, None] * totals[start] + (1 - shares[:, None]) * totals[stop]

    @cached_property
    def expected(self) -> np.ndarray:
        """Each patient's expected number of events: their hazard times the cumulative baseline hazard at their time."""
        order, start, stop, shares = self._layout
        steps = 1 / self._sums(np.ones((len(order), 1)))[:, 0]
        ends = np.bincount(np.r_[start, stop], np.r_[shares * steps, (1 - shares) * steps], len(order) + 1)
        return self.hazards * ends[::-1].cumsum()[::-1][1:][np.argsort(order)]

    def information(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The sum over events of the columns' covariance among those at risk."""
        return (first.T * self.expected) @ second - self.means(first).T @ self.means(second)


def score_test(
    values: np.ndarray, times: np.ndarray, events: np.ndarray, covariates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's slope on the martingale residuals of Cox's (1972) model of the covariates, and its standard error.

    Their ratio is the score test's U / sqrt(V), which for two groups is the log-rank z. U is the sum of the values times
    the residuals, and V is its information, less the covariates' part.
    """
    risks, errors = _null_model(times, events, covariates), np.empty(values.shape[1])
    inverse = np.linalg.pinv(risks.information(covariates, covariates), 1e-9, True)
    for columns in blocks(values.shape[1], 8 * len(values)):
        block = values[:, columns].astype(np.float64)
        shared, squares = risks.information(covariates, block), risks.expected @ np.square(block)
        variance = (
            squares - np.square(risks.means(block)).sum(axis=0) - (shared * (inverse @ shared)).sum(axis=0)
        )
        errors[columns] = np.sqrt(np.where(variance > 1e-9 * squares, variance, np.inf))
    residuals = events - risks.expected
    size = max(residuals @ residuals, 1e-12)
    return (residuals.astype(np.float32) @ values / size)[None], errors[None] / size


def _null_model(times: np.ndarray, events: np.ndarray, covariates: np.ndarray) -> RiskSets:
    slopes = np.zeros(covariates.shape[1])
    for _ in range(_NEWTON_STEPS):
        risks = RiskSets(times, events, np.exp(covariates @ slopes))
        curvature = risks.information(covariates, covariates)
        step = np.linalg.pinv(curvature, 1e-9, True) @ ((events - risks.expected) @ covariates)
        # A level with no event has an infinite effect, so the steps are held back.
        if (size := np.abs(covariates @ step).max(initial=0)) < 1e-6:
            break
        slopes += step / max(1, size / 2)
    return risks
