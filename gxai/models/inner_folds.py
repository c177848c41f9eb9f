"""Choices made by cross-validation inside the training samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gxai.core.messages import note, track
from gxai.core.seeds import derive
from gxai.core.splits import assign_parts
from gxai.models.network import assemble
from gxai.models.recipes import TrainingRecipe
from gxai.models.training import train_layers

_SEARCH_FOLDS = 4
_SHAPES = [(width,) * depth for depth in (1, 2) for width in (10, 20, 40)]


@dataclass(frozen=True)
class InnerFolds:
    """Stratified folds of the training samples, with each patient in one of them."""

    codes: Tensor
    folds: np.ndarray
    seed: int

    @classmethod
    def of(cls, codes: Tensor, groups: pd.Series | None, n_folds: int, seed: int) -> "InnerFolds":
        folds = assign_parts(pd.Series(codes.numpy()), groups, [1 / n_folds] * n_folds, derive(seed, "inner"))
        return cls(codes, folds, seed)

    @property
    def weights(self) -> np.ndarray:
        """Each sample's share of the balanced accuracy."""
        sizes = self.codes.bincount().numpy()
        return 1 / (sizes[self.codes.numpy()] * len(sizes))

    def correct(self, features_for: Callable[[Tensor], Tensor], recipe: TrainingRecipe) -> np.ndarray:
        """1 where a sample is classified correctly when held out. Features may depend on the training mask."""
        result = np.empty(len(self.codes))
        for fold in np.unique(self.folds):
            training = torch.from_numpy(self.folds != fold)
            features = features_for(training)
            layers = train_layers(features[training], self.codes[training], recipe, self.seed)
            predicted = assemble(features.shape[1], layers)(features[~training].cpu()).argmax(dim=1)
            result[self.folds == fold] = (predicted == self.codes[~training]).numpy()
        return result


def search_shape(
    features: Tensor, codes: Tensor, groups: pd.Series | None, recipe: TrainingRecipe, seed: int
) -> TrainingRecipe:
    """The recipe with the best of 1 or 2 hidden layers of 10, 20 or 40 units; on a tie, the smallest."""
    inner = InnerFolds.of(codes, groups, _SEARCH_FOLDS, seed)
    candidates = [replace(recipe, hidden=shape) for shape in _SHAPES]
    accuracies = [
        round(float(inner.weights @ inner.correct(lambda _: features, candidate)), 9)
        for candidate in track(candidates, "Searching depth and width")
    ]
    best = candidates[int(np.argmax(accuracies))]
    note(
        f"Search: hidden layers of {list(best.hidden)} units did best, at {max(accuracies):.3f} in validation."
    )
    return best
