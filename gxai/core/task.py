"""What is predicted, and the questions that are asked about it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from torch import Tensor

from gxai.core.shuffling import shuffle_labels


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
    """Each sample's outcome and patient. `predicted` is always samples x outputs, as `predict` gives it."""

    metric: ClassVar[str]

    outcome: pd.Series
    patients: pd.Series | None = None

    @cached_property
    def patient_codes(self) -> np.ndarray:
        return np.arange(len(self.outcome)) if self.patients is None else pd.factorize(self.patients)[0]

    @property
    def n_patients(self) -> int:
        return int(self.patient_codes.max()) + 1

    def take(self, rows: np.ndarray) -> Self:
        patients = None if self.patients is None else self.patients[rows]
        return replace(self, outcome=self.outcome[rows], patients=patients)

    def shuffled(self, strata: np.ndarray, random: np.random.Generator) -> Self:
        return replace(self, outcome=shuffle_labels(self.outcome, self.patients, strata, random))

    @property
    @abstractmethod
    def contrasts(self) -> list[Contrast]:
        """One for each output, in their order."""

    @property
    @abstractmethod
    def chance(self) -> float:
        """The metric of a model that guesses."""

    @property
    @abstractmethod
    def design(self) -> np.ndarray:
        """Samples x columns: the outcome as numbers that a gene may be correlated with."""

    @property
    def smallest_group(self) -> int:
        """The fewest samples that a marker may be confined to."""
        return min(int(contrast.samples.sum()) for contrast in self.contrasts)

    @property
    def too_few_patients(self) -> bool:
        """Whether even perfect predictions could be chance."""
        return False

    @abstractmethod
    def split(self, shares: list[float], seed: int) -> np.ndarray:
        """Each sample's part, with each patient in one."""

    @abstractmethod
    def loss(self, outputs: Tensor, rows: Tensor | slice, *, balanced: bool) -> Tensor: ...

    @abstractmethod
    def predict(self, estimator: Any, frame: pd.DataFrame) -> np.ndarray: ...

    @abstractmethod
    def predictions(self, predicted: np.ndarray) -> dict[str, Any]:
        """Columns of the table of that name."""

    @abstractmethod
    def explainable(self, predicted: np.ndarray) -> np.ndarray:
        """True for the samples whose explanations count."""

    @abstractmethod
    def performance(self, predicted: np.ndarray) -> dict[str, float]:
        """The metric with its 95% interval, `low` to `high`, and any other measures."""

    @abstractmethod
    def statistic(self, values: np.ndarray, contrast: Contrast) -> np.ndarray:
        """The plain test of each gene, to set beside an explanation."""
