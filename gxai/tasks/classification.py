"""The task of telling classes apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy
import torch
from scipy.special import softmax
from torch import Tensor
from torch.nn.functional import cross_entropy

from gxai.core.seeds import generator
from gxai.tasks.patients import per_patient
from gxai.tasks.splits import assign_parts
from gxai.tasks.task import Contrast, Task


@dataclass(frozen=True, eq=False)
class Classification(Task):
    """Each class is set against the reference class; failing that, against all the others."""

    kind, metric = "Classifier", "balanced_accuracy"

    reference: str | None = None
    known: tuple[str, ...] = ()  # classes that a model has, though these samples may lack them

    @cached_property
    def classes(self) -> np.ndarray:
        labels = self.outcome.to_numpy()
        return np.unique(np.r_[labels, np.array(self.known, object)] if self.known else labels)

    @property
    def side_names(self) -> np.ndarray:
        return self.classes

    @cached_property
    def codes(self) -> np.ndarray:
        return self.classes.searchsorted(self.outcome.to_numpy())

    @cached_property
    def sides(self) -> list[Contrast]:
        is_reference, found = self.outcome.to_numpy() == self.reference, []
        for code, name in enumerate(self.classes):
            baseline = self.codes != code if self.reference in (None, name) else is_reference
            found.append(Contrast(name, code, self.codes == code, baseline, name != self.reference))
        return found

    @property
    def baseline_groups(self) -> np.ndarray:
        return self.codes

    @property
    def design(self) -> np.ndarray:
        """Of two classes, one says it all."""
        n_classes = len(self.classes)
        return self.unexplained(np.eye(n_classes, dtype=np.float32)[self.codes, int(n_classes == 2) :])

    def split(self, shares: list[float], seed: int) -> np.ndarray:
        return assign_parts(self.outcome, self.patients, shares, seed)

    @property
    def too_few_patients(self) -> bool:
        return self.performance(np.eye(len(self.classes))[self.codes])["low"] <= self.chance

    @property
    def patients_per_class(self) -> np.ndarray:
        return pd.Series(self.patient_codes).groupby(self.codes).nunique().to_numpy()

    def loss(self, outputs: Tensor) -> Tensor:
        codes = torch.from_numpy(self.codes)
        return cross_entropy(outputs, codes, 1 / codes.bincount().float())

    def from_units(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=1)

    @staticmethod
    def predicted_from(genes: Tensor, covariates: Tensor, units: tuple[float, float]) -> np.ndarray:
        return (genes + covariates).double().softmax(dim=1).numpy()

    def side_of(self, predicted: np.ndarray) -> np.ndarray:
        return predicted.argmax(axis=1)

    def predictions(self, predicted: np.ndarray) -> dict[str, Any]:
        return {
            "predicted": self.classes[predicted.argmax(axis=1)],
            "probability": predicted.max(axis=1),
            "value": np.nan,
        }

    def _recall(self, predicted: np.ndarray) -> np.ndarray:
        is_right = self.explainable(predicted).astype(float)
        order = np.argsort(self.patient_codes, kind="stable")
        classes = [order[each.samples[order]] for each in self.contrasts if each.samples.any()]
        return np.array([per_patient(is_right[rows], self.patient_codes[rows]).mean() for rows in classes])

    def score(self, predicted: np.ndarray) -> float:
        return float(self._recall(predicted).mean())

    def performance(self, predicted: np.ndarray) -> dict[str, float]:
        """Balanced accuracy, and the Brier score from 0 (best) to 1.

        The interval draws each class's recall from its Jeffreys posterior, so it keeps a width at 100%,
        where a bootstrap would not. It is never narrower than the exact binomial interval, which matters with
        a handful of samples. A patient's samples of one class count as one.
        """
        recall, sizes = self._recall(predicted), self.patients_per_class
        posterior = recall * sizes + 0.5, (1 - recall) * sizes + 0.5
        draws = generator(0, "interval").beta(*posterior, (20_000, len(sizes)))
        low, high = np.quantile(draws.mean(axis=1), [0.025, 0.975])
        n_effective = len(sizes) ** 2 / (1 / sizes).sum()
        right, wrong = recall.mean() * n_effective, (1 - recall.mean()) * n_effective
        return {
            self.metric: float(recall.mean()),
            "low": float(min(low, scipy.stats.beta.ppf(0.025, right, wrong + 1) if right else 0)),
            "high": float(max(high, scipy.stats.beta.ppf(0.975, right + 1, wrong) if wrong else 1)),
            "brier": float(((predicted - np.eye(len(self.classes))[self.codes]) ** 2).sum(axis=1).mean() / 2),
        }

    @property
    def regressors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each class has a mean. A baseline of several classes weighs them by their patients."""
        columns = np.eye(len(self.classes))[self.codes]
        sizes = np.array([len(set(self.patient_codes[each.samples])) for each in self.sides])
        baselines = np.stack([sizes * columns[each.baseline].any(axis=0) for each in self.contrasts])
        return columns, np.eye(len(sizes)) - baselines / baselines.sum(axis=1, keepdims=True).clip(1)
