"""What all of gxai's estimators share, whatever they predict."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from gxai.core.device import device_named
from gxai.core.errors import InputError, some
from gxai.core.gene_graph import GeneGraph
from gxai.core.memory import blocks
from gxai.core.messages import warn
from gxai.core.task import Task, offsets_of
from gxai.models.groundwork import Groundwork
from gxai.models.learners import Learned, Learner
from gxai.models.preprocessing import Preprocessor
from gxai.models.recipes import TrainingRecipe, recipe_named
from gxai.models.training_set import TrainingSet

_FAR_FROM_TRAINING = 3.0


@dataclass(frozen=True)
class Internals:
    """What gxai needs of a fitted estimator, and is no part of its public interface."""

    preprocessor: Preprocessor
    training: TrainingSet
    sides: np.ndarray  # the names of the network's logits
    covariate_effects: np.ndarray | None = None
    units: tuple[float, float] = (0.0, 1.0)  # a predicted value is the first + the second * the log-odds


class Estimator(BaseEstimator):
    """All that is learned from data is learned inside `fit`.

    Parameters:
        scale: "counts", "linear" or "log"; "auto" recognises it from the training samples.
        recipe: how to preprocess and train.
        random_state: the seed.
        device: where to train: "cpu", "cuda" or "auto". The fitted model is on the CPU.

    Attributes:
        genes_: the genes that were kept, in the order of `preprocess`'s columns.
        network_: a torch module from `preprocess`'s output to logits.
        graph_: the gene graph, or None.
    """

    _learner: ClassVar[type[Learner]]
    _task: ClassVar[type[Task]]

    graph_: GeneGraph | None
    network_: Any

    def __init__(
        self,
        *,
        scale: str = "auto",
        recipe: str | TrainingRecipe = "default",
        random_state: int | None = 0,
        device: str = "cpu",
    ) -> None:
        self.scale = scale
        self.recipe = recipe
        self.random_state = random_state
        self.device = device

    def _fit(self, frame: pd.DataFrame, task: Task) -> Self:
        device_named(self.device)
        return self._fit_on(Groundwork.of(frame, self.scale, recipe_named(self.recipe), task), task)

    def _fit_on(self, groundwork: Groundwork, task: Task) -> Self:
        seed = (
            int(np.random.default_rng().integers(2**31)) if self.random_state is None else self.random_state
        )
        learner = self._learner(groundwork, task, recipe_named(self.recipe), seed, device_named(self.device))
        learned = self._learn(learner)
        self._internals = Internals(
            learned.preprocessor,
            TrainingSet.of(learned.rows.numpy(), task.baseline_groups),
            task.side_names,
            None if task.covariates is None else task.covariate_effects.numpy(),
            task.units,
        )
        self.graph_, self.network_ = learned.graph, learned.network
        return self

    def _learn(self, learner: Learner) -> Learned:
        raise NotImplementedError

    @property
    def genes_(self) -> pd.Index:
        return self._internals.preprocessor.genes

    def preprocess(self, frame: pd.DataFrame) -> Tensor:
        """The float32 tensor that `network_` reads. Genes are matched by name."""
        check_is_fitted(self)
        steps = self._internals.preprocessor
        return torch.from_numpy(steps.transform(steps.align(frame)))

    def _logits(self, rows: Tensor) -> Tensor:
        network = self.network_
        parts = blocks(len(rows), rows.shape[1] // 4)
        return torch.cat([network.head(network.readout(network.features(rows[part]))) for part in parts])

    def _predicted(self, genes: Tensor, covariates: Tensor) -> np.ndarray:
        """What its task takes as predictions, from the two parts of the logits."""
        raise NotImplementedError


def fit_on(model: Estimator, groundwork: Groundwork, task: Task) -> Estimator:
    """`fit`, with the part that needs no outcome already done."""
    return model._fit_on(groundwork, task)  # noqa: SLF001 (its own module)


def predicted_by(model: Estimator, frame: pd.DataFrame, logits: Tensor | None = None) -> np.ndarray:
    """From the genes, or from `logits` in their place, and from any covariates among the frame's columns."""
    check_is_fitted(model)
    logits = model._logits(familiar(model, frame)) if logits is None else logits  # noqa: SLF001
    fitted, offsets = internals(model), torch.zeros_like(logits)
    if fitted.covariate_effects is not None:
        covariates = fitted.preprocessor.covariates(fitted.preprocessor.align(frame))
        offsets = offsets_of(torch.from_numpy(covariates), torch.tensor(fitted.covariate_effects))
    return model._predicted(logits, offsets)  # noqa: SLF001


def task_type(model: Estimator) -> type[Task]:
    return model._task  # noqa: SLF001


def internals(model: Estimator) -> Internals:
    return model._internals  # noqa: SLF001


def restore(model: Estimator, fitted: Internals) -> None:
    model._internals = fitted  # noqa: SLF001


def familiar(model: Estimator, frame: pd.DataFrame) -> Tensor:
    """`preprocess`, with a warning if the samples seem to be in other units."""
    rows, training = model.preprocess(frame), internals(model).training
    if lacking := [name for name in internals(model).preprocessor.covariate_names if name not in frame]:
        warn(
            f"The model is adjusted for covariates that were not given, such as {lacking[0].strip('()')!r}. "
            "The samples are taken to be average in them."
        )
    usual = training.rows[np.unique(np.linspace(0, len(training.codes) - 1, 10).astype(int))]
    distance = float(rows.norm(dim=1).median() / np.linalg.norm(usual, axis=1).mean())
    if distance > _FAR_FROM_TRAINING:
        warn(
            f"The samples given lie {distance:.0f} times as far from the training mean as training samples do. "
            "If they were measured or normalised in another way, their results mean little."
        )
    return rows


def check_fitted(model: object) -> None:
    if not isinstance(model, Estimator):
        raise InputError(
            f"A {type(model).__name__} is not one of gxai's estimators. Pass it to `gxai.wrap` first."
        )
    check_is_fitted(model)


def per_sample(values: Any, frame: pd.DataFrame, name: str) -> pd.Series:
    """One value per row of the frame. A Series over the same samples is matched by id, not by order."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if np.ndim(values) != 1:
        raise InputError(f"The {name} must be one column, with a value for each sample.")
    if len(values) != len(frame):
        raise InputError(
            f"There are {len(values):,} {name} for {len(frame):,} samples. "
            "The frame must have samples as rows and genes as columns."
        )
    if isinstance(values, pd.Series):
        values = _in_order(values, frame.index, name)
    series = pd.Series(np.asarray(values))
    if series.isna().any():
        raise InputError(
            f"The {name} of {some(frame.index[series.isna()])} are missing. Leave those samples out."
        )
    return series


def _in_order(values: pd.Series, samples: pd.Index, name: str) -> pd.Series:
    ids, wanted = values.index.astype(str), samples.astype(str)
    if ids.equals(wanted) or samples.equals(pd.RangeIndex(len(samples))):
        return values
    by_position = f"To match them by position, as scikit-learn does, give `{name}.to_numpy()`."
    if ids.is_unique and wanted.isin(ids).all():
        warn(f"The {name} are in another order than the frame, and are matched by id. {by_position}")
        return values.iloc[ids.get_indexer(wanted)]
    if not any(map(_are_row_numbers, (values.index, samples))):
        if ids.isin(wanted).any():
            raise InputError(
                f"The ids of the {name} partly match the frame's. Only the {name} have {some(ids.difference(wanted)) or 'repeats'}, "
                f"and only the frame has {some(wanted.difference(ids)) or 'repeats'}. Correct them. {by_position}"
            )
        warn(f"No id of the {name}, such as {ids[0]!r}, is in the frame, so they are matched by position.")
    return values


def _are_row_numbers(ids: pd.Index) -> bool:
    """Perhaps only some of them, as after a split."""
    return (
        ids.name is None
        and pd.api.types.is_integer_dtype(ids)
        and 0 <= ids.min() <= ids.max() < 20 * len(ids)
    )
