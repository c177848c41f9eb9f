"""The scikit-learn estimators of classes."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from types import MethodType
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import balanced_accuracy_score

from gxai.core.errors import InputError, some
from gxai.models.alignment import per_sample, target
from gxai.models.architectures import GNN, MLP, Linear
from gxai.models.estimator import Estimator
from gxai.models.fitted import Internals
from gxai.models.learners import ClassLearner
from gxai.tasks.classification import Classification
from gxai.tasks.splits import check_classes

F = TypeVar("F", bound=Callable[..., Any])
_RELEASED = {"X": "frame", "y": "labels"}
_MOST_FRACTIONS = 10


class _TwoSpellings:
    """scikit-learn looks for its names in an estimator's method. The class's own shows the released ones."""

    def __init__(self, method: Callable[..., Any]) -> None:
        own, theirs = signature(method), {old: new for new, old in _RELEASED.items()}
        self._of_class, self._of_estimator = _taking_both(method), _taking_both(method)
        parameters = [each.replace(name=theirs.get(name, name)) for name, each in own.parameters.items()]
        self._of_estimator.__signature__ = own.replace(parameters=parameters)

    def __get__(self, estimator: object, _: type | None = None) -> Any:
        return self._of_class if estimator is None else MethodType(self._of_estimator, estimator)


def _taking_both(method: Callable[..., Any]) -> Any:
    @wraps(method)
    def renamed(*arguments: Any, **options: Any) -> Any:
        return method(*arguments, **{_RELEASED.get(name, name): each for name, each in options.items()})

    return renamed


def _also_x_and_y(method: F) -> F:
    return cast(F, _TwoSpellings(method))


class Classifier(ClassifierMixin, Estimator):
    _learner = ClassLearner
    _example: ClassVar = {"preset": "simu-a", "size": ", n_genes=200", "target": "labels"}

    @_also_x_and_y
    def fit(self, frame: pd.DataFrame, labels: Any, groups: Any = None) -> Self:
        """Learn from raw values.

        Args:
            frame: samples x genes. It may be given as `X`.
            labels: each sample's class. They may be given as `y`.
            groups: each sample's patient.
        """
        frame = self._frame(frame, fitting=True)
        labels = target(labels, frame, "labels")
        # A few fractions that repeat, such as doses, are classes.
        numbers, are_many = labels.infer_objects(), labels.nunique() > min(_MOST_FRACTIONS, len(labels) / 3)
        if are_many and numbers.dtype.kind == "f" and (numbers % 1 != 0).any():
            raise InputError(
                f"The labels are continuous, such as {some(labels[numbers % 1 != 0].unique(), 3)}, so they look like "
                "measurements. Use a regressor, or if they do name classes, give them as text with `.astype(str)`."
            )
        check_classes(labels)
        patients = None if groups is None else per_sample(groups, frame, "groups")
        return self._fit(frame, Classification(labels, patients))

    def _adopt(self, fitted: Internals) -> None:
        super()._adopt(fitted)
        self.classes_ = fitted.sides

    @_also_x_and_y
    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """Samples x classes probabilities, in the order of `classes_`."""
        return self._predicted(frame)

    @_also_x_and_y
    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Each sample's most probable class."""
        best = self.predict_proba(frame).argmax(axis=1)
        return self.classes_[best]

    @_also_x_and_y
    def score(self, frame: pd.DataFrame, labels: Any, sample_weight: Any = None) -> float:
        """Balanced accuracy: the mean over classes of the share classified correctly."""
        labels = target(labels, frame := self._frame(frame), "labels")
        return float(balanced_accuracy_score(labels, self.predict(frame), sample_weight=sample_weight))


class LinearClassifier(Linear, Classifier):
    """Ridge logistic regression: the yardstick for the other two."""


class MLPClassifier(MLP, Classifier):
    """A multilayer perceptron that tells classes apart."""


class GNNClassifier(GNN, Classifier):
    """A graph neural network that tells classes apart."""
