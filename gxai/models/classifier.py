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
from gxai.graph.build import build_graph
from gxai.graph.correlation import profiles_of
from gxai.graph.recipe import GraphRecipeLike, as_graph_recipe
from gxai.graph.sources import GeneSetsLike, NetworkLike
from gxai.models.edge_products import supported_interactions
from gxai.models.inner_folds import search_shape
from gxai.models.network import GeneNetwork, Layer, assemble
from gxai.models.preprocessing import Preprocessor, checked_values, fit_preprocessor
from gxai.models.recipes import TrainingRecipe, recipe_named
from gxai.models.training import train_layers, train_linear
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
        values, genes = checked_values(frame)
        labels = per_sample(labels, frame, "labels")
        check_classes(labels)
        task = Classification(labels, None if groups is None else per_sample(groups, frame, "groups"))
        smallest_class = int(np.bincount(task.codes).min())
        steps = fit_preprocessor(values, genes, self.scale, recipe_named(self.recipe), smallest_class)
        rows = steps.transform(values)
        self._internals = Internals(steps, TrainingSet.of(rows, task.codes))
        self.classes_, self.graph_ = task.classes, None
        self.network_ = self._train(torch.from_numpy(rows), task)
        return self

    def _train(self, rows: Tensor, task: Classification) -> GeneNetwork:
        raise NotImplementedError

    def _perceptron(self, features: Tensor, task: Classification, search: bool) -> list[Layer]:
        recipe, features = recipe_named(self.recipe), features.to(device_named(self.device))
        if search:
            recipe = search_shape(features, task, recipe, self._seed)
        return train_layers(features, task, recipe, self._seed)

    @property
    def _seed(self) -> int:
        return (
            int(np.random.default_rng().integers(2**31)) if self.random_state is None else self.random_state
        )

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

    def _train(self, rows: Tensor, task: Classification) -> GeneNetwork:
        return assemble(rows.shape[1], train_linear(rows.to(device_named(self.device)), task))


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

    def _train(self, rows: Tensor, task: Classification) -> GeneNetwork:
        return assemble(rows.shape[1], self._perceptron(rows, task, self.search))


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

    def _train(self, rows: Tensor, task: Classification) -> GeneNetwork:
        from gxai.models.graph_layer import averaging_layer  # PyG takes seconds to import

        plan, recipe, profiles = as_graph_recipe(self.graph), recipe_named(self.recipe), profiles_of(rows)
        plan = replace(plan, coexpression=plan.coexpression or self.coexpression)
        self.graph_ = build_graph(self.genes_, profiles, self.gene_sets, self.network, plan, self._seed)
        layer, pairs = averaging_layer(self.graph_, profiles), self.graph_.pairs
        del profiles
        features = layer.features(rows)
        if recipe.interactions:
            layer.interacting = supported_interactions(rows, features, pairs, task, recipe, self._seed)
        if len(layer.interacting):
            features = layer.features(rows)
        return assemble(rows.shape[1], self._perceptron(features, task, self.search), layer)


def internals(model: Classifier) -> Internals:
    return model._internals  # noqa: SLF001 (its own module)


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
