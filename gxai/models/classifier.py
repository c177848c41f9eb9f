"""The scikit-learn estimators of classes."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import balanced_accuracy_score

from gxai.core.errors import InputError, some
from gxai.models.alignment import per_sample, target
from gxai.models.architectures import GNN, MLP, Graph, Linear
from gxai.models.estimator import Estimator
from gxai.models.fitted import Internals
from gxai.models.learners import ClassLearner
from gxai.tasks.classification import Classification
from gxai.tasks.splits import check_classes

_MOST_FRACTIONS = 10


class Classifier(ClassifierMixin, Estimator):
    _learner = ClassLearner
    _example: ClassVar = {"preset": "simu-a", "size": ", n_genes=200", "target": "labels"}

    def fit(self, X: pd.DataFrame, y: Any, groups: Any = None) -> Self:
        """Learn from raw values.

        Args:
            X: samples x genes.
            y: each sample's class.
            groups: each sample's patient.
        """
        frame = self._frame(X, fitting=True)
        labels = target(y, frame, "labels")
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

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Samples x classes probabilities, in the order of `classes_`."""
        return self._predicted(X)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Each sample's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> float:
        """Balanced accuracy: the mean over classes of the share classified correctly."""
        labels = target(y, self._frame(X), "labels")
        return float(balanced_accuracy_score(labels, self.predict(X), sample_weight=sample_weight))


class LinearClassifier(Linear, Classifier):
    """Ridge logistic regression: the yardstick for the other two."""


class MLPClassifier(MLP, Classifier):
    """A multilayer perceptron that tells classes apart."""


class GNNClassifier(GNN, Classifier):
    """A graph neural network that tells classes apart."""


class GraphClassifier(Graph, Classifier):
    """A standard PyG architecture, or your own module, trained end to end to tell classes apart."""
