"""What is predicted, and the questions that are asked about it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import scipy
import torch
from torch import Tensor

from gxai.tasks.covariates import Standardiser
from gxai.tasks.metrics import METRICS
from gxai.tasks.minimise import minimise
from gxai.tasks.shuffling import shuffle_labels


@dataclass(frozen=True, eq=False)
class Contrast:
    """One question: why these samples get this output of the model, unlike the baseline's."""

    name: str  # the tables' `class`
    output: int
    samples: np.ndarray
    baseline: np.ndarray
    measured: bool = True  # whether it counts in a run's metrics


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """Each sample's outcome, patient and encoded covariates. `predicted` is always what `predicted_from` gives."""

    kind: ClassVar[str]  # the end of its estimators' names
    metric: ClassVar[str]
    usual_output: ClassVar[str | None] = None  # what methods explain, if not their own default
    usual_target: ClassVar[str | None] = None  # the side that they explain, if not the predicted one

    outcome: pd.Series
    patients: pd.Series | None = None
    covariates: pd.DataFrame | None = field(default=None, kw_only=True)

    @cached_property
    def patient_codes(self) -> np.ndarray:
        return np.arange(len(self.outcome)) if self.patients is None else pd.factorize(self.patients)[0]

    @property
    def n_patients(self) -> int:
        return int(self.patient_codes.max()) + 1

    @cached_property
    def unit_codes(self) -> np.ndarray:
        """The same for a patient's samples that have the same outcome."""
        if self.patients is None:
            return self.patient_codes
        return pd.MultiIndex.from_arrays([self.patient_codes, *self.observed.values()]).factorize()[0]

    @property
    def is_paired(self) -> bool:
        """Whether the outcome varies within most patients."""
        patients = self.patient_codes[np.unique(self.unit_codes, return_index=True)[1]]
        return bool(2 * (np.bincount(patients) > 1).sum() >= self.n_patients)

    def take(self, rows: np.ndarray) -> Self:
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        by_sample = {name: each for name, each in own.items() if isinstance(each, pd.Series | pd.DataFrame)}
        return replace(self, **{name: each[rows] for name, each in by_sample.items()})

    def shuffled(self, strata: np.ndarray, random: np.random.Generator) -> Self:
        moved = shuffle_labels(self.outcome, self.patients, strata, random)
        return replace(self, outcome=moved.astype(self.outcome.dtype))

    @cached_property
    def standard_covariates(self) -> Tensor:
        if self.covariates is None:
            return torch.empty(len(self.outcome), 0)
        columns = self.covariates.to_numpy()
        return torch.from_numpy(Standardiser.of(columns)(columns))

    @cached_property
    def covariate_effects(self) -> Tensor:
        """The model of the covariates alone, with a light ridge penalty, for `offsets_of`."""
        inputs = self.standard_covariates
        effects = torch.zeros(inputs.shape[1] + 1, len(self.side_names))

        def loss() -> Tensor:
            penalty = effects[1:].square().sum() / len(inputs)
            return self.loss(offsets_of(inputs, effects)) + penalty

        if inputs.shape[1]:
            minimise(loss, [effects], 50)
        return effects

    @property
    def offsets(self) -> Tensor:
        return offsets_of(self.standard_covariates, self.covariate_effects)

    def unexplained(self, columns: np.ndarray) -> np.ndarray:
        """Samples x columns, less their regression on the covariates."""
        if self.covariates is None:
            return columns
        inputs = self.standard_covariates.numpy()
        return columns - inputs @ regression_on(inputs, columns)

    def score_interval(self, score: Callable[[Self, np.ndarray], float]) -> tuple[float, float]:
        """The 95% interval of a score of (the task, its rows), by a jackknife over up to 30 parts of the patients."""
        n_parts = min(30, self.n_patients)
        sides = pd.Series(self.labels.to_numpy()).groupby(self.patient_codes).first()
        parts = np.argsort(sides.sort_values(kind="stable").index)[self.patient_codes] % n_parts
        without = [score(self.take(parts != part), parts != part) for part in range(n_parts)]
        half = scipy.stats.t.ppf(0.975, n_parts - 1) * np.sqrt((n_parts - 1) * np.var(without))
        whole = score(self, np.ones(len(parts), bool))
        return float(whole - half), float(whole + half)

    @property
    @abstractmethod
    def side_names(self) -> np.ndarray: ...

    @property
    @abstractmethod
    def sides(self) -> list[Contrast]:
        """One for each of the model's logits, in their order."""

    @property
    def contrasts(self) -> list[Contrast]:
        """The sides that a run reports. They come first."""
        return self.sides

    @property
    def labels(self) -> pd.Series:
        """Each sample's side."""
        return self.outcome

    @property
    def chance(self) -> float:
        """The metric of a model that guesses."""
        return METRICS[self.metric].chance(len(self.side_names))

    @property
    @abstractmethod
    def design(self) -> np.ndarray:
        """Samples x columns: what the covariates leave of the outcome, as numbers that a gene may be correlated with."""

    @property
    def smallest_group(self) -> int:
        """The fewest samples that a marker may be confined to."""
        return min(int(contrast.samples.sum()) for contrast in self.contrasts)

    @property
    @abstractmethod
    def baseline_groups(self) -> np.ndarray:
        """Each sample's group, from 0. A baseline is made of whole groups."""

    @property
    def units(self) -> tuple[float, float]:
        """A predicted value is the first + the second * the log-odds."""
        return 0.0, 1.0

    def in_units(self, weights: np.ndarray) -> np.ndarray:
        """A linear model's logits x (the intercept, then the weights), as one row for each contrast."""
        return weights

    @abstractmethod
    def from_units(self, scores: np.ndarray) -> np.ndarray:
        """What is predicted, from samples x contrasts of such a model's sums."""

    @property
    def too_few_patients(self) -> bool:
        """Whether even perfect predictions could be chance."""
        return False

    @abstractmethod
    def split(self, shares: list[float], seed: int) -> np.ndarray:
        """Each sample's part, with each patient in one."""

    @abstractmethod
    def loss(self, outputs: Tensor) -> Tensor:
        """The mean over the samples, from their logits."""

    @staticmethod
    @abstractmethod
    def predicted_from(genes: Tensor, covariates: Tensor, units: tuple[float, float]) -> np.ndarray:
        """From the two parts of a model's logits."""

    @abstractmethod
    def side_of(self, predicted: np.ndarray) -> np.ndarray:
        """The side that each sample is predicted to be on."""

    def probability(self, predicted: np.ndarray, output: int) -> np.ndarray:
        return predicted[:, output]

    @abstractmethod
    def predictions(self, predicted: np.ndarray) -> dict[str, Any]:
        """Columns of the table of that name."""

    @property
    def observed(self) -> dict[str, pd.Series]:
        """That table's columns for the outcome."""
        return {"label": self.outcome}

    def explainable(self, predicted: np.ndarray) -> np.ndarray:
        """True for the samples whose explanations count: they are predicted to be on their own side."""
        sides = self.side_of(predicted)
        return np.any([each.samples & (sides == each.output) for each in self.contrasts], axis=0)

    @abstractmethod
    def score(self, predicted: np.ndarray) -> float:
        """The metric."""

    @abstractmethod
    def performance(self, predicted: np.ndarray) -> dict[str, float]:
        """The metric with its 95% interval, `low` to `high`, and any other measures."""

    @property
    @abstractmethod
    def regressors(self) -> tuple[np.ndarray, np.ndarray]:
        """For a gene's linear model: samples x columns, which span a constant, and contrasts x columns."""


def offsets_of(covariates: Tensor, effects: Tensor) -> Tensor:
    """Each sample's logits from its standardised covariates."""
    return effects[0] + covariates @ effects[1:]


def regression_on(inputs: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Centred inputs x columns of coefficients. A trace of ridge penalty allows for levels that add up to 1."""
    gram = inputs.T.astype(np.float64) @ inputs + 0.01 * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T @ columns).astype(np.float32)
