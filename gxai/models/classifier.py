"""The scikit-learn estimators."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from gxai.core.classification import Classification
from gxai.core.device import device_named
from gxai.core.errors import InputError, some
from gxai.core.gene_graph import GeneGraph
from gxai.core.memory import blocks
from gxai.core.messages import warn
from gxai.core.splits import check_classes
from gxai.core.task import Task
from gxai.graph.build import GeneSetsLike, NetworkLike
from gxai.graph.recipe import GraphRecipeLike, as_graph_recipe
from gxai.models.groundwork import Groundwork
from gxai.models.learners import Learned, Learner
from gxai.models.preprocessing import Preprocessor, checked_values
from gxai.models.recipes import TrainingRecipe, recipe_named
from gxai.models.training_set import TrainingSet

_FAR_FROM_TRAINING = 3.0


@dataclass(frozen=True)
class Internals:
    """What gxai needs of a fitted classifier, and is no part of its public interface."""

    preprocessor: Preprocessor
    training: TrainingSet


class Classifier(ClassifierMixin, BaseEstimator):
    """What the classifiers share. All that is learned from data is learned inside `fit`.

    Parameters:
        scale: "counts", "linear" or "log"; "auto" recognises it from the training samples.
        recipe: how to preprocess and train.
        random_state: the seed.
        device: where to train: "cpu", "cuda" or "auto". The fitted model is on the CPU.

    Attributes:
        classes_: the classes, in the order of `predict_proba`'s columns.
        genes_: the genes that were kept, in the order of `preprocess`'s columns.
        network_: a torch module from `preprocess`'s output to logits.
        graph_: the gene graph, or None.
    """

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

    def fit(self, frame: pd.DataFrame, labels: Any, groups: Any = None) -> Self:
        """Learn from raw values, samples x genes. `groups` names each sample's patient."""
        device_named(self.device)
        checked_values(frame)
        labels = per_sample(labels, frame, "labels")
        check_classes(labels)
        task = Classification(labels, None if groups is None else per_sample(groups, frame, "groups"))
        return self._fit_on(
            Groundwork.of(frame, self.scale, recipe_named(self.recipe), task.smallest_group), task
        )

    def _fit_on(self, groundwork: Groundwork, task: Classification) -> Self:
        seed = (
            int(np.random.default_rng().integers(2**31)) if self.random_state is None else self.random_state
        )
        learned = self._learn(
            Learner(groundwork, task, recipe_named(self.recipe), seed, device_named(self.device))
        )
        self._internals = Internals(learned.preprocessor, TrainingSet.of(learned.rows.numpy(), task.codes))
        self.classes_, self.graph_, self.network_ = task.classes, learned.graph, learned.network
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

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """Samples x classes probabilities."""
        return self._logits(familiar(self, frame)).double().softmax(dim=1).numpy()

    def _logits(self, rows: Tensor) -> Tensor:
        network = self.network_
        parts = blocks(len(rows), rows.shape[1] // 4)
        return torch.cat([network.head(network.readout(network.features(rows[part]))) for part in parts])

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Each sample's most probable class."""
        best = self.predict_proba(frame).argmax(axis=1)
        return self.classes_[best]

    def score(self, frame: pd.DataFrame, labels: Any, sample_weight: Any = None) -> float:
        """Balanced accuracy: the mean over classes of the share classified correctly."""
        labels = per_sample(labels, frame, "labels")
        return float(balanced_accuracy_score(labels, self.predict(frame), sample_weight=sample_weight))


class LinearClassifier(Classifier):
    """Ridge logistic regression: the yardstick for the other two."""

    def _learn(self, learner: Learner) -> Learned:
        return learner.linear()


class MLPClassifier(Classifier):
    """A multilayer perceptron over genes.

    Parameters:
        search: choose the depth and width by 4-fold cross-validation in the training samples.
    """

    def __init__(
        self,
        *,
        scale: str = "auto",
        recipe: str | TrainingRecipe = "default",
        search: bool = False,
        random_state: int | None = 0,
        device: str = "cpu",
    ) -> None:
        super().__init__(scale=scale, recipe=recipe, random_state=random_state, device=device)
        self.search = search

    def _learn(self, learner: Learner) -> Learned:
        return replace(learner, search=self.search).mlp()


class GNNClassifier(Classifier):
    """Message passing over a gene graph, then a perceptron with its own weights for each gene.

    The graph is the union of the sources given, and co-expression if none is.

    Parameters:
        gene_sets: a gene set file, or a mapping from names to genes.
        network: an edge list file, a frame with `source`, `target` and perhaps `weight`, or a GeneGraph.
        coexpression: add co-expression edges to the other sources.
        graph: a graph recipe, as a TOML file or a mapping.
        search: choose the depth and width by 4-fold cross-validation in the training samples.
    """

    def __init__(
        self,
        *,
        gene_sets: GeneSetsLike | None = None,
        network: NetworkLike | None = None,
        coexpression: bool = False,
        graph: GraphRecipeLike | None = None,
        scale: str = "auto",
        recipe: str | TrainingRecipe = "default",
        search: bool = False,
        random_state: int | None = 0,
        device: str = "cpu",
    ) -> None:
        super().__init__(scale=scale, recipe=recipe, random_state=random_state, device=device)
        self.gene_sets = gene_sets
        self.network = network
        self.coexpression = coexpression
        self.graph = graph
        self.search = search

    def _learn(self, learner: Learner) -> Learned:
        plan, learner = as_graph_recipe(self.graph), replace(learner, search=self.search)
        plan = replace(plan, coexpression=plan.coexpression or self.coexpression)
        return learner.gnn(*learner.groundwork.graph(self.gene_sets, self.network, plan, learner.seed))


def fit_on(model: Classifier, groundwork: Groundwork, task: Task) -> Classifier:
    """`fit`, with the part that needs no outcome already done."""
    assert isinstance(task, Classification)
    return model._fit_on(groundwork, task)  # noqa: SLF001 (its own module)


def internals(model: Classifier) -> Internals:
    return model._internals  # noqa: SLF001


def restore(model: Classifier, fitted: Internals) -> None:
    model._internals = fitted  # noqa: SLF001


def familiar(model: Classifier, frame: pd.DataFrame) -> Tensor:
    """`preprocess`, with a warning if the samples seem to be in other units."""
    rows, training = model.preprocess(frame), internals(model).training
    usual = training.rows[np.unique(np.linspace(0, len(training.codes) - 1, 10).astype(int))]
    distance = float(rows.norm(dim=1).median() / np.linalg.norm(usual, axis=1).mean())
    if distance > _FAR_FROM_TRAINING:
        warn(
            f"The samples given lie {distance:.0f} times as far from the training mean as training samples do. "
            "If they were measured or normalised in another way, their results mean little."
        )
    return rows


def check_fitted(model: object) -> None:
    if not isinstance(model, Classifier):
        raise InputError(
            f"A {type(model).__name__} is not one of gxai's classifiers. Pass it to `gxai.wrap` first."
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
    if isinstance(values, pd.Series) and values.index.is_unique and frame.index.isin(values.index).all():
        values = values.loc[frame.index]
    series = pd.Series(np.asarray(values))
    if series.isna().any():
        raise InputError(
            f"The {name} of {some(frame.index[series.isna()])} are missing. Leave those samples out."
        )
    return series
