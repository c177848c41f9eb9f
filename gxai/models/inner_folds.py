"""Choices made by cross-validation inside the training samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from gxai.core.device import CPU
from gxai.core.messages import METHODS, note, track
from gxai.core.seeds import derive
from gxai.models.network import assemble
from gxai.models.recipes import TrainingRecipe
from gxai.models.training import space_for, train_layers
from gxai.tasks.classification import Classification

_SEARCH_FOLDS = 4
_SHAPES = [(width,) * depth for depth in (1, 2) for width in (10, 20, 40)]


@dataclass(frozen=True)
class InnerFolds:
    """Stratified folds of the training samples, with each patient in one of them."""

    task: Classification
    folds: np.ndarray
    seed: int

    @classmethod
    def of(cls, task: Classification, n_folds: int, seed: int) -> "InnerFolds":
        return cls(task, task.split([1 / n_folds] * n_folds, derive(seed, "inner")), seed)

    @property
    def weights(self) -> np.ndarray:
        """Each sample's share of the balanced accuracy."""
        return self.task.chance / np.bincount(self.task.codes)[self.task.codes]

    def correct(self, features_for: Callable[[np.ndarray], Tensor], recipe: TrainingRecipe) -> np.ndarray:
        """1 where a sample is classified correctly when held out. Features may depend on the training mask."""
        outputs = np.empty((len(self.folds), len(self.task.contrasts)))
        for fold in np.unique(self.folds):
            training = self.folds != fold
            features = features_for(training)
            space = space_for(features[training], recipe)
            layers = train_layers(space, self.task.take(training), recipe, self.seed, CPU)
            outputs[~training] = assemble(features.shape[1], layers)(features[~training]).numpy()
        return self.task.explainable(outputs).astype(float)


def search_shape(features: Tensor, task: Classification, recipe: TrainingRecipe, seed: int) -> TrainingRecipe:
    """The recipe with the best of 1 or 2 hidden layers of 10, 20 or 40 units; on a tie, the smallest."""
    inner = InnerFolds.of(task, _SEARCH_FOLDS, seed)
    candidates = [replace(recipe, hidden=shape) for shape in _SHAPES]
    accuracies = [
        round(float(inner.weights @ inner.correct(lambda _: features, candidate)), 9)
        for candidate in track(candidates, "Searching depth and width")
    ]
    best = candidates[int(np.argmax(accuracies))]
    note(
        f"Search: hidden layers of {list(best.hidden)} units did best, at {max(accuracies):.3f} in validation.",
        METHODS,
    )
    return best
