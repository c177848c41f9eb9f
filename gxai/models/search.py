"""The paper's choice of depth and width, by cross-validation inside the training samples."""

from dataclasses import replace

import numpy as np
from torch import Tensor

from gxai.core.device import CPU
from gxai.core.messages import METHODS, note, track
from gxai.core.seeds import derive
from gxai.models.network import assemble
from gxai.models.recipes import Recipe
from gxai.models.training import space_for, train_layers
from gxai.tasks.classification import Classification

_N_FOLDS = 4
_SHAPES = [(width,) * depth for depth in (1, 2) for width in (10, 20, 40)]


def search_shape(features: Tensor, task: Classification, recipe: Recipe, seed: int) -> Recipe:
    """The recipe with the best of 1 or 2 hidden layers of 10, 20 or 40 units; on a tie, the smallest."""
    folds = task.split([1 / _N_FOLDS] * _N_FOLDS, derive(seed, "inner"))

    def accuracy(candidate: Recipe) -> float:
        outputs = np.empty((len(folds), len(task.sides)))
        for seen in (folds != fold for fold in range(_N_FOLDS)):
            layers = train_layers(space_for(features[seen], recipe), task.take(seen), candidate, seed, CPU)
            outputs[~seen] = assemble(features.shape[1], layers)(features[~seen]).numpy()
        return round(task.score(outputs), 9)

    candidates = [replace(recipe, hidden=shape) for shape in _SHAPES]
    accuracies = list(map(accuracy, track(candidates, "Searching depth and width")))
    best = candidates[int(np.argmax(accuracies))]
    note(
        f"Search: hidden layers of {list(best.hidden)} units did best, at {max(accuracies):.3f} in validation.",
        METHODS,
    )
    return best
