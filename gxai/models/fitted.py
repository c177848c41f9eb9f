"""A fitted model, as all that explains it sees it. It needs no scikit-learn, which is slow to import."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph
from gxai.core.memory import blocks
from gxai.core.messages import warn
from gxai.models.preprocessing import Preprocessor
from gxai.models.training_set import TrainingSet
from gxai.tasks.column_names import names_codes
from gxai.tasks.task import Task, offsets_of

_FAR_FROM_TRAINING = 3.0


@dataclass(frozen=True)
class Internals:
    """What gxai needs of a fitted model, and is no part of its public interface."""

    preprocessor: Preprocessor
    training: TrainingSet
    task: type[Task]
    sides: np.ndarray  # the names of the network's logits
    covariate_effects: np.ndarray | None = None
    units: tuple[float, float] = (0.0, 1.0)  # a predicted value is the first + the second * the log-odds
    decisions: dict[str, Any] = field(default_factory=dict)  # what was chosen from the training samples


class Fitted:
    recipe: Any
    graph_: GeneGraph | None
    network_: Any
    kinds_: pd.Index | None = None  # of feature, where a gene has several
    _internals: Internals

    @property
    def genes_(self) -> pd.Index:
        return self._internals.preprocessor.genes

    def as_frame(self, values: Any) -> pd.DataFrame:
        """One table of what the model reads."""
        return values

    def preprocess(self, frame: pd.DataFrame) -> Tensor:
        """The float32 tensor that `network_` reads. Genes are matched by name."""
        check_fitted(self)
        steps = self._internals.preprocessor
        return torch.from_numpy(steps.transform(steps.align(frame)))

    def _logits(self, rows: Tensor) -> Tensor:
        return torch.cat([self.network_.logits(rows[part]) for part in blocks(len(rows), rows.shape[1] // 4)])


def predicted_by(model: Fitted, frame: pd.DataFrame, logits: Tensor | None = None) -> np.ndarray:
    """From the genes, or from `logits` in their place, and from any covariates among the frame's columns."""
    check_fitted(model)
    if lacking := _lacking(model, frame):
        raise InputError(
            f"The model is adjusted for covariates that were not given, such as {lacking[0]!r}, and predicts nothing without "
            "them. Give a table of them to the run's `apply` or `explain`, as `labels`."
        )
    logits = model._logits(familiar(model, frame)) if logits is None else logits  # noqa: SLF001 (its own module)
    fitted, offsets = internals(model), torch.zeros_like(logits)
    if fitted.covariate_effects is not None:
        covariates = fitted.preprocessor.covariates(fitted.preprocessor.align(frame))
        offsets = offsets_of(torch.from_numpy(covariates), torch.tensor(fitted.covariate_effects))
    return fitted.task.predicted_from(logits, offsets, fitted.units)


def _lacking(model: Fitted, frame: pd.DataFrame) -> list[str]:
    """The covariates that the frame is without. A new sample is in none of the batches, and need not say so."""
    absent = (each[1:-1] for each in internals(model).preprocessor.covariate_names if each not in frame)
    parts = (each.partition(" = ") for each in absent)
    return [name for name, has_levels, _ in parts if not (has_levels and names_codes(name))]


def internals(model: Fitted) -> Internals:
    return model._internals  # noqa: SLF001


def restore(model: Fitted, fitted: Internals) -> None:
    model._internals = fitted  # noqa: SLF001


def familiar(model: Fitted, frame: pd.DataFrame) -> Tensor:
    """`preprocess`, with a warning if the samples seem to be in other units."""
    rows, training = model.preprocess(frame), internals(model).training
    if lacking := _lacking(model, frame):
        warn(
            f"The model is adjusted for covariates that were not given, such as {lacking[0]!r}. "
            "The samples are taken to be average in them."
        )
    usual = training.rows[np.unique(np.linspace(0, len(training.codes) - 1, 10).astype(int))]
    steps, unclipped = internals(model).preprocessor, rows
    if steps.limits is not None:
        unclipped = torch.from_numpy(replace(steps, limits=None).transform(steps.align(frame)))
    distance = float(unclipped.norm(dim=1).median() / np.linalg.norm(usual, axis=1).mean())
    if distance > _FAR_FROM_TRAINING:
        warn(
            f"The samples given lie {distance:.0f} times as far from the training mean as training samples do. "
            "If they were measured or normalised in another way, their results mean little."
        )
    return rows


def check_fitted(model: object) -> None:
    if not isinstance(model, Fitted):
        raise InputError(
            f"A {type(model).__name__} is not one of gxai's estimators. Pass it to `gxai.wrap` first."
        )
    if not hasattr(model, "_internals"):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call `fit` first.")


def fit_on(estimator: Any, groundwork: Any, task: Task) -> Fitted:
    """An estimator's `fit`, with the part that needs no outcome already done."""
    return estimator._fit_on(groundwork, task)  # noqa: SLF001
