"""Cox's model, for every gene at once: its score test, and its hazard ratio."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gxai.core.memory import blocks

_NEWTON_STEPS, _SETTLED = 25, 1e-3


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Who was at risk at each event, weighted by their hazards, with Efron's (1977) handling of ties."""

    times: np.ndarray
    events: np.ndarray
    hazards: np.ndarray  # patients x models

    @cached_property
    def _layout(self) -> tuple[np.ndarray, sparse.csr_array]:
        """The patients, latest first and events last in a tie; and each event's weights on the running sums at its tie's ends."""
        order = np.lexsort((self.events, -self.times))
        places = np.flatnonzero(self.events[order])
        times = self.times[order][places]
        _, firsts, ties, sizes = np.unique(times, True, True, True)
        starts = places[firsts][ties]
        shares, rows = (places - starts) / sizes[ties], np.tile(np.arange(len(places)), 2)
        weights = np.r_[shares, 1 - shares], (rows, np.r_[starts, starts + sizes[ties]])
        return order, sparse.csr_array(weights, (len(places), len(order) + 1))

    def means(self, values: np.ndarray) -> np.ndarray:
        """Events x columns."""
        return self._sums(self.hazards * values) / self._totals

    @cached_property
    def _totals(self) -> np.ndarray:
        return self._sums(self.hazards)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        order, ends = self._layout
        running = np.zeros((len(values) + 1, values.shape[1]))
        np.cumsum(values[order], axis=0, out=running[1:])
        return ends @ running

    @cached_property
    def expected(self) -> np.ndarray:
        """Each patient's expected number of events: their hazard times the cumulative baseline hazard at their time."""
        order, ends = self._layout
        steps = ends.T @ (1 / self._totals)
        return self.hazards * steps[::-1].cumsum(axis=0)[::-1][1:][np.argsort(order)]

    def information(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The sum over events of the columns' covariance among those at risk."""
        return (first * self.expected).T @ second - self.means(first).T @ self.means(second)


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
        shared, squares = risks.information(covariates, block), risks.expected[:, 0] @ np.square(block)
        variance = (
            squares - np.square(risks.means(block)).sum(axis=0) - (shared * (inverse @ shared)).sum(axis=0)
        )
        errors[columns] = np.sqrt(np.where(variance > 1e-9 * squares, variance, np.inf))
    residuals = events - risks.expected[:, 0]
    size = max(residuals @ residuals, 1e-12)
    return (residuals.astype(np.float32) @ values / size)[None], errors[None] / size


def log_hazard_ratios(
    values: np.ndarray, times: np.ndarray, events: np.ndarray, covariates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's slope in a Cox model of it and the covariates, and its standard error. NaN where it has no finite fit."""
    slopes, errors = np.full((2, values.shape[1]), np.nan)
    offset = np.log(_null_model(times, events, covariates).hazards)
    for block in blocks(values.shape[1], 16 * len(values) * (1 + covariates.shape[1])):
        left = np.arange(values.shape[1])[block]
        fitted = np.zeros((len(left), 1 + covariates.shape[1]))
        for _ in range(_NEWTON_STEPS):
            own = values[:, left].astype(np.float64)
            logs = offset + own * fitted[:, 0] + covariates @ fitted[:, 1:].T
            risks = RiskSets(times, events, np.exp((logs - logs.max(axis=0)).clip(-200)))
            columns = np.stack(np.broadcast_arrays(own.T, *covariates.T), axis=1)  # genes x terms x patients
            means = np.stack([risks.means(each).T for each in (own, *covariates.T[..., None])], axis=1)
            information = (columns * risks.expected.T[:, None]) @ columns.swapaxes(
                1, 2
            ) - means @ means.swapaxes(1, 2)
            inverse = np.linalg.pinv(information, 1e-9, True)
            steps = (inverse @ (columns @ (events - risks.expected.T)[..., None]))[..., 0]
            fitted += steps / (np.abs(steps[:, :1]) * np.abs(own).max(axis=0)[:, None] / 4).clip(1)
            is_done = np.abs(steps[:, 0]) < _SETTLED
            slopes[left[is_done]], errors[left[is_done]] = (
                fitted[is_done, 0],
                np.sqrt(np.abs(inverse[is_done, 0, 0])),
            )
            left, fitted = left[~is_done], fitted[~is_done]
            if not len(left):
                break
    return slopes, errors


def _null_model(times: np.ndarray, events: np.ndarray, covariates: np.ndarray) -> RiskSets:
    slopes = np.zeros(covariates.shape[1])
    for _ in range(_NEWTON_STEPS):
        risks = RiskSets(times, events, np.exp(covariates @ slopes)[:, None])
        curvature = risks.information(covariates, covariates)
        step = np.linalg.pinv(curvature, 1e-9, True) @ ((events - risks.expected[:, 0]) @ covariates)
        # A level with no event has an infinite effect, so the steps are held back.
        if (size := np.abs(covariates @ step).max(initial=0)) < 1e-6:
            break
        slopes += step / max(1, size / 2)
    return risks
