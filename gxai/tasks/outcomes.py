"""The tasks of predicting a number, and survival.

Their models have two logits, like a classifier of "high" against "low", so every method and measure applies.
`predicted` has two columns: the value or risk, and the genes' part of the log-odds of high.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from torch import Tensor

from gxai.core.errors import InputError, some
from gxai.core.memory import blocks
from gxai.tasks.patients import patient_weights
from gxai.tasks.shuffling import shuffle_labels
from gxai.tasks.splits import assign_parts, grouping_hint
from gxai.tasks.task import Contrast, Task

HIGH, LOW = SIDES = "high", "low"
_LEAST_PATIENTS, _LEAST_EVENTS = 12, 8


@dataclass(frozen=True, eq=False)
class Outcome(Task):
    """A sample is high if its outcome lies above what its covariates, or else the average, would give."""

    usual_output, usual_target = "value", HIGH

    def check(self) -> None:
        """Refuse what is too little to learn from."""
        if self.n_patients < _LEAST_PATIENTS or self.outcome.nunique() < 2:
            raise InputError(
                f"The outcome takes {self.outcome.nunique():,} values in {self.n_patients:,} patients. "
                f"A model needs one that varies, in {_LEAST_PATIENTS} patients or more. For a small experiment, use --design and --test."
                + grouping_hint(self.patients)
            )

    @cached_property
    def design(self) -> np.ndarray:
        """The residuals, as the loss's slope. For survival they are the martingale residuals."""
        with torch.enable_grad():
            logits = self.offsets.requires_grad_()
            (slopes,) = torch.autograd.grad(self.loss(logits), logits)
        return self.unexplained(-len(slopes) * slopes[:, :1].numpy())

    @property
    def side_names(self) -> np.ndarray:
        return np.array(SIDES, object)

    @property
    def _is_high(self) -> np.ndarray:
        return self.design[:, 0] > 0

    @cached_property
    def sides(self) -> list[Contrast]:
        is_high = self._is_high
        return [Contrast(HIGH, 0, is_high, ~is_high), Contrast(LOW, 1, ~is_high, is_high, False)]

    @property
    def contrasts(self) -> list[Contrast]:
        return self.sides[:1]

    @property
    def labels(self) -> pd.Series:
        return pd.Series(np.where(self.sides[0].samples, HIGH, LOW), self.outcome.index)

    @property
    def smallest_group(self) -> int:
        return len(self.outcome) // 4

    @property
    def curvature(self) -> float:
        """The loss's usual second derivative, which turns a penalty for squared errors into one for the loss."""
        return 1.0

    @property
    def baseline_groups(self) -> np.ndarray:
        """The baseline is the average sample."""
        return np.zeros(len(self.outcome), int)

    def split(self, shares: list[float], seed: int) -> np.ndarray:
        """Stratified by side, or by halves where one side is very small."""
        plain = replace(self, covariates=None)
        labels, patients = plain.labels, pd.Series(self.patient_codes, self.outcome.index)
        if labels.nunique() < 2 or patients.groupby(labels).nunique().min() < 2 * len(shares):
            ranks = pd.Series(plain.design[:, 0], labels.index).sort_index().rank(method="first", pct=True)
            labels = (ranks > 0.5).map({True: HIGH, False: LOW}).loc[labels.index]
        return assign_parts(labels, self.patients, shares, seed)

    def in_units(self, weights: np.ndarray) -> np.ndarray:
        return self.units[1] * (weights[:1] - weights[1:]) + self.units[0] * np.eye(1, weights.shape[1])

    def from_units(self, scores: np.ndarray) -> np.ndarray:
        return np.column_stack([scores, (scores - self.units[0]) / self.units[1]])

    @staticmethod
    def predicted_from(genes: Tensor, covariates: Tensor, units: tuple[float, float]) -> np.ndarray:
        own, others = ((each[:, 0] - each[:, 1]).double().numpy() for each in (genes, covariates))
        return np.column_stack([units[0] + units[1] * (own + others), own])

    def side_of(self, predicted: np.ndarray) -> np.ndarray:
        return (predicted[:, 1] < 0).astype(int)

    def predictions(self, predicted: np.ndarray) -> dict[str, Any]:
        return {"predicted": None, "probability": np.nan, "value": predicted[:, 0]}

    def probability(self, predicted: np.ndarray, output: int) -> np.ndarray:
        return expit(predicted[:, 1] * (1 - 2 * output))

    def performance(self, predicted: np.ndarray) -> dict[str, float]:
        low, high = self.score_interval(lambda task, rows: task.score(predicted[rows]))
        return {self.metric: self.score(predicted), "low": low, "high": min(high, 1.0)}

    @property
    def regressors(self) -> tuple[np.ndarray, np.ndarray]:
        return np.column_stack([np.ones(len(self.outcome)), self._regressor]), np.array([[0.0, 1.0]])

    @property
    def _regressor(self) -> np.ndarray:
        return self.design[:, 0]


@dataclass(frozen=True, eq=False)
class Regression(Outcome):
    """The log-odds are the outcome in standard deviations."""

    kind, metric = "Regressor", "r2"

    @cached_property
    def units(self) -> tuple[float, float]:
        return float(self.outcome.mean()), float(self.outcome.std(ddof=0)) or 1.0

    @property
    def _regressor(self) -> np.ndarray:
        return self.outcome.to_numpy(float) - self.units[0]

    @cached_property
    def _standard(self) -> Tensor:
        return torch.tensor(self._regressor / self.units[1]).float()

    def loss(self, outputs: Tensor) -> Tensor:
        return (outputs[:, 0] - outputs[:, 1] - self._standard).square().mean() / 2

    @property
    def _weights(self) -> np.ndarray:
        return patient_weights(self.patient_codes, np.arange(len(self.outcome)))

    def score(self, predicted: np.ndarray) -> float:
        from sklearn.metrics import r2_score

        return float(r2_score(self.outcome, predicted[:, 0], sample_weight=self._weights))

    def _correlation(self, predicted: np.ndarray) -> float:
        together = np.cov(self.outcome.to_numpy(float), predicted[:, 0], aweights=self._weights)
        return float(together[0, 1] / (np.sqrt(together.diagonal().prod()) or 1))

    def performance(self, predicted: np.ndarray) -> dict[str, float]:
        low, high = self.score_interval(lambda task, rows: Regression._correlation(task, predicted[rows]))
        return super().performance(predicted) | {
            "correlation": self._correlation(predicted),
            "correlation_low": max(low, -1.0),
            "correlation_high": min(high, 1.0),
        }


@dataclass(frozen=True, eq=False)
class TimeToEvent(Outcome):
    """The outcome is a time, censored unless its event was seen. The log-odds are the log of the hazard ratio."""

    kind, metric = "Survival", "c_index"

    events: pd.Series = field(kw_only=True)

    def check(self) -> None:
        super().check()
        if (count := len(set(self.patient_codes[self.events]))) < _LEAST_EVENTS:
            raise InputError(
                f"Only {count} of {self.n_patients:,} patients have an event, and a model of survival needs "
                f"{_LEAST_EVENTS}. Check --event-value, or choose a more frequent endpoint."
            )

    @property
    def curvature(self) -> float:
        return float(self.events.mean())

    @property
    def _is_high(self) -> np.ndarray:
        """A short follow-up leaves a residual near 0, which the covariates could tip either way."""
        return super()._is_high & self.events.to_numpy(bool)

    @property
    def once_per_patient(self) -> Self:
        """Where time runs from each biopsy, all of a patient's samples get the longest."""
        if self.unit_codes.max() == self.patient_codes.max():
            return self
        times = self.outcome.groupby(self.patient_codes).transform("max")
        events = self.events.groupby(self.patient_codes).transform("max")
        return replace(self, outcome=times, events=events)

    @property
    def observed(self) -> dict[str, pd.Series]:
        return {"label": self.outcome, "event": self.events.astype(int)}

    def predictions(self, predicted: np.ndarray) -> dict[str, Any]:
        return super().predictions(predicted) | {"hazard_ratio": np.exp(predicted[:, 0])}

    def shuffled(self, strata: np.ndarray, random: np.random.Generator) -> Self:
        """A time moves with its event."""
        codes, pairs = pd.MultiIndex.from_arrays([self.outcome, self.events]).factorize(sort=True)
        moved = shuffle_labels(pd.Series(codes, self.outcome.index), self.patients, strata, random)
        table = pairs[moved.to_numpy(int)].to_frame().set_axis(self.outcome.index)
        return replace(self, outcome=table.iloc[:, 0], events=table.iloc[:, 1])

    @cached_property
    def _risk_sets(self) -> list[Tensor]:
        """Each sample's place among the distinct times, latest first; the events; and their places within a tie."""
        places = np.unique(-self.outcome.to_numpy(float), return_inverse=True)[1]
        events = np.flatnonzero(self.events)
        ties = pd.Series(events).groupby(places[events])
        tied_shares = ties.cumcount() / ties.transform("size")
        return [torch.tensor(each) for each in (places, events, tied_shares.to_numpy())]

    def loss(self, outputs: Tensor) -> Tensor:
        """Cox's negative log partial likelihood, with Efron's handling of ties."""
        places, events, tied_shares = self._risk_sets
        risk = (outputs[:, 0] - outputs[:, 1]).double()
        risk = risk - risk.max().detach()
        hazards, empty = risk.exp().clamp(min=1e-300), torch.zeros_like(risk)
        at_risk = empty.index_add(0, places, hazards).cumsum(dim=0)
        tied = empty.index_add(0, places[events], hazards[events])
        terms = (at_risk[places[events]] - tied_shares * tied[places[events]]).log() - risk[events]
        return terms.sum().float() / len(risk)

    def score(self, predicted: np.ndarray) -> float:
        """Harrell's C (1982). A patient's samples count as one, with their mean risk."""
        keys = [self.patient_codes, self.outcome.to_numpy(), self.events.to_numpy(bool)]
        means = pd.Series(predicted[:, 0]).groupby(keys).mean()
        times, seen = (means.index.get_level_values(level).to_numpy() for level in (1, 2))
        risks = means.to_numpy()
        lead = n_pairs = 0
        for part in blocks(seen.sum(), 4 * len(risks)):
            time, risk = times[seen][part, None], risks[seen][part, None]
            outlives = (times > time) | ((times == time) & ~seen)
            lead += np.sign(risk - risks).sum(where=outlives)
            n_pairs += outlives.sum()
        return float(0.5 + lead / max(1, 2 * n_pairs))


def outcome_task(outcome: pd.Series | pd.DataFrame, patients: pd.Series | None) -> Outcome:
    """A number for each sample, or survival as the columns `time` and `event`."""
    table = pd.DataFrame(outcome).apply(pd.to_numeric, errors="coerce").astype(float)
    if len(faulty := table.index[~np.isfinite(table).all(axis=1)]):
        raise InputError(
            f"The outcome of {some(faulty)} is missing, or is no number. Leave those samples out."
        )
    if isinstance(outcome, pd.Series):
        return Regression(table.iloc[:, 0], patients)
    if set(table) != {"time", "event"} or not table["event"].isin([0, 1]).all() or (table["time"] < 0).any():
        raise InputError(
            "Survival needs the columns `time`, from 0 up, and `event`: True or 1 where it was seen."
        )
    return TimeToEvent(table["time"], patients, events=table["event"] == 1)
