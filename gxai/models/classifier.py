"""The scikit-learn estimators of classes."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import balanced_accuracy_score
from torch import Tensor

from gxai.core.classification import Classification
from gxai.core.splits import check_classes
from gxai.models.architectures import GNN, MLP, Linear
from gxai.models.estimator import Estimator, per_sample, predicted_by
from gxai.models.learners import ClassLearner
from gxai.models.preprocessing import checked_values


class Classifier(ClassifierMixin, Estimator):
    """An estimator of classes.

    Attributes:
        classes_: the classes, in the order of `predict_proba`'s columns.
    """

    _learner, _task = ClassLearner, Classification

    def fit(self, frame: pd.DataFrame, labels: Any, groups: Any = None) -> Self:
        """Learn from raw values, samples x genes. `groups` names each sample's patient."""
        checked_values(frame)
        labels = per_sample(labels, frame, "labels")
        check_classes(labels)
        patients = None if groups is None else per_sample(groups, frame, "groups")
        return self._fit(frame, Classification(labels, patients))

    @property
    def classes_(self) -> np.ndarray:
        return self._internals.sides

    def _predicted(self, genes: Tensor, covariates: Tensor) -> np.ndarray:
        return (genes + covariates).double().softmax(dim=1).numpy()

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """Samples x classes probabilities."""
        return predicted_by(self, frame)

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Each sample's most probable class."""
        best = self.predict_proba(frame).argmax(axis=1)
        return self.classes_[best]

    def score(self, frame: pd.DataFrame, labels: Any, sample_weight: Any = None) -> float:
        """Balanced accuracy: the mean over classes of the share classified correctly."""
        labels = per_sample(labels, frame, "labels")
        return float(balanced_accuracy_score(labels, self.predict(frame), sample_weight=sample_weight))


class LinearClassifier(Linear, Classifier):
    """Ridge logistic regression: the yardstick for the other two."""


class MLPClassifier(MLP, Classifier):
    """A multilayer perceptron that tells classes apart."""


class GNNClassifier(GNN, Classifier):
    """A graph neural network that tells classes apart."""
