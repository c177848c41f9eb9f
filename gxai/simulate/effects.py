"""What a planted module does. Each effect changes the values, and gives the samples' outcomes and covariates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gxai.simulate.presets import MODULE, REFERENCE

_NOISE = 0.5
_MEDIAN_MONTHS, _FOLLOW_UP_MONTHS = 36, 120
_N_BATCH_GENES, _BATCH_SHIFT, _BATCH_AGREEMENT = 100, 1.0, 0.8


@dataclass(frozen=True, eq=False)
class Plot:
    """The samples to plant in. `patients` are codes, and `usable` marks the genes that may be moved."""

    values: np.ndarray
    patients: np.ndarray
    usable: np.ndarray
    random: np.random.Generator

    def move(self, genes: np.ndarray, deviations: np.ndarray) -> None:
        """Each gene goes up or down, by a coin toss, by each sample's number of its deviations."""
        steps = self.random.choice([-1, 1], len(genes)) * np.nanstd(self.values[:, genes], axis=0)
        self.values[:, genes] += np.outer(deviations, steps)

    def per_patient(self, draw: Callable[..., np.ndarray]) -> np.ndarray:
        return draw(size=self.patients.max() + 1)[self.patients]


Columns = dict[str, np.ndarray]


def _classes(plot: Plot, module: np.ndarray, shift: float, is_case: np.ndarray) -> Columns:
    plot.move(module, shift * is_case)
    return {"class": np.where(is_case, "case", REFERENCE)}


def _confounded(plot: Plot, module: np.ndarray, shift: float, is_case: np.ndarray) -> Columns:
    others = plot.random.permutation(np.setdiff1d(np.flatnonzero(plot.usable), module))[:_N_BATCH_GENES]
    in_second = is_case ^ (plot.random.random(len(is_case)) > _BATCH_AGREEMENT)
    plot.move(others, _BATCH_SHIFT * in_second)
    return _classes(plot, module, shift, is_case) | {"batch": np.where(in_second, "second", "first")}


def _activity(plot: Plot, module: np.ndarray, shift: float) -> np.ndarray:
    activity = plot.per_patient(plot.random.standard_normal)
    plot.move(module, shift * activity / 2)
    return activity


def _continuous(plot: Plot, module: np.ndarray, shift: float, _: np.ndarray) -> Columns:
    return {"value": _activity(plot, module, shift) + _NOISE * plot.per_patient(plot.random.standard_normal)}


def _survival(plot: Plot, module: np.ndarray, shift: float, _: np.ndarray) -> Columns:
    hazard = np.exp(_activity(plot, module, shift)) * np.log(2) / _MEDIAN_MONTHS
    due, last_seen = (
        plot.per_patient(plot.random.exponential) / hazard,
        _FOLLOW_UP_MONTHS * plot.per_patient(plot.random.random),
    )
    return {"time": np.minimum(due, last_seen).round(1), "event": (due <= last_seen).astype(int)}


EFFECTS = {MODULE: _classes, "confounded": _confounded, "continuous": _continuous, "survival": _survival}
