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
        _check_one_type(labels, "The labels")
        check_classes(labels)
        patients = None if groups is None else per_sample(groups, frame, "groups")
        return self._fit(frame, Classification(labels, patients))

    @property
    def classes_(self) -> np.ndarray:
        return self._internals.sides

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Samples x classes probabilities, in the order of `classes_`."""
        return self._predicted(X)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Each sample's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> float:
        """Balanced accuracy: the mean over classes of the share classified correctly."""
        # As codes, since scikit-learn refuses doses, and numbers that are held as objects.
        both = np.concatenate([target(y, self._frame(X), "labels"), self.predict(X)], dtype=object)
        _check_one_type(both, "The labels and the model's classes")
        codes = pd.factorize(both)[0].reshape(2, -1)
        return float(balanced_accuracy_score(*codes, sample_weight=sample_weight))


def _check_one_type(labels: Any, name: str) -> None:
    if len({isinstance(each, str) for each in labels}) > 1:
        raise InputError(f"{name} mix text and numbers. Give the labels as one or the other.")


class LinearClassifier(Linear, Classifier):
    """Ridge logistic regression: the yardstick for the other two."""


class MLPClassifier(MLP, Classifier):
    """A multilayer perceptron that tells classes apart."""


class GNNClassifier(GNN, Classifier):
    """A graph neural network that tells classes apart. For a sample's values x, less their latent factors::

        linear  = weights @ average(x) + link weights @ links(x)
        h       = ramp(|z|) * embed(z, effect)                   z is x in robust deviations; the ramp is 0 below 2
        h       = A h * (b + B asinh(sum of the neighbours' h))  twice, as PyG layers of 8 channels
        patches = readout @ log(1 + sum over the genes of h^2 / 30)
        logits  = perceptron((1 - share) * linear + share * patches)

    `weights` are posterior effects, by empirical Bayes. `average` is a fixed rule, for neighbours whose residuals correlate
    beyond 0.5. `links` are log ratios of two bivariate normal densities. Adam fits `embed`, A, B, b and `readout`: about 300
    weights that all genes share. Three inner folds set `share`, which is 0 unless the messages explain a tenth of what the
    linear path leaves. Where they count, `links` are left out.
    """


class GraphClassifier(Graph, Classifier):
    """A standard PyG architecture, or your own module, trained end to end to tell classes apart."""
