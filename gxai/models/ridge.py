"""The three networks for a number or survival.

Classes are mostly separable, and these outcomes are mostly noise. So how much to believe is chosen for each fit:
a ridge penalty on the first layer, by cross-validation in the training samples.
"""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph
from gxai.core.seeds import derive
from gxai.models.averaging import by_correlation
from gxai.models.discriminant import Discriminant
from gxai.models.learners import Learned, Learner
from gxai.models.network import Layer
from gxai.models.pattern import Pattern
from gxai.models.sample_space import SampleSpace, sample_space
from gxai.tasks.minimise import minimise
from gxai.tasks.outcomes import Outcome, Regression

# In units of a sample's mean squared length.
_PENALTIES = torch.logspace(-2, 2.5, 19)
_N_FOLDS, _STEPS = 4, 25
_GOOD_ENOUGH, _BY_CHANCE, _LEAST_BELIEF = 0.99, 4.0, 0.05
_LEAST_STRETCH = 0.003  # so that genes keep their order where nothing is believed
# Hidden units start this many deviations from their bend, so that the network starts as a linear model.
_NEAREST_BEND, _FARTHEST_BEND, _OUT_OF_REACH = 1.0, 4.0, 10.0


class RidgeLearner(Learner):
    task: Outcome

    def linear(self) -> Learned:
        return self.learned(self._layers(self.groundwork.space, None))

    def mlp(self) -> Learned:
        return self.learned(self._layers(self.groundwork.space, self.recipe.hidden[0]))

    def gnn(self, graph: GeneGraph, message_passing: bool) -> Learned:
        work, width = self.groundwork, self.recipe.hidden[0]
        if self.recipe.is_published:
            layer = by_correlation(graph, work.rows)
            return self.learned(self._layers(sample_space(layer.features(work.rows)), width), graph, layer)
        pattern = self._by_first_score(graph)
        found = Discriminant.of(work, self.task, graph, pattern, self.seed, message_passing)
        layers = self._layers(SampleSpace(found.scores, found.scores), width, found.choices.held_out)
        return self.on_top_of(found, layers, graph)

    def _by_first_score(self, graph: GeneGraph) -> Pattern:
        """A time to an event is a noisy reading of a patient's risk, and the genes that follow it give a second one.

        So each gene is weighed again, by how it follows their score, as in supervised principal components (Bair et al., 2006).
        """
        work, task = self.groundwork, self.task
        score = Pattern.of(work, task, graph).scores(work.rows.numpy())[0, :, 0]
        # Or a patient's biopsies would be compared with each other.
        shared = pd.Series(score, task.outcome.index).groupby(task.unit_codes).transform("mean")
        risk = Regression(shared, task.patients, covariates=task.covariates)
        return Pattern.of(work, risk, graph)

    def _layers(
        self, space: SampleSpace, width: int | None, held_out: np.ndarray | None = None
    ) -> list[Layer]:
        """A single feature that was itself fitted to the outcome needs no penalty: its `held_out` values give its slope."""
        if self.recipe.search:
            raise InputError(
                "--search is for classes. For a number or survival, the penalty is always tuned."
            )
        if held_out is not None:
            feature, outcome = space.coordinates[:, 0], torch.from_numpy(self.task.design[:, 0])
            slope = outcome @ feature / feature.square().sum().clamp(min=1e-30)
            penalty = self.recipe.penalty or float(_PENALTIES[0])
            stretch = max(self._stretch(slope * torch.from_numpy(held_out[:, 0]).float()), _LEAST_STRETCH)
        elif self.recipe.penalty:
            penalty, stretch = self.recipe.penalty, 1.0
        else:
            penalty, stretch = self._tuned(self._held_out(space.coordinates))
        layers = _trained(space.coordinates, self.task, penalty, width)
        layers[-1] = stretch * layers[-1][0], stretch * layers[-1][1]
        return [(space.to_features(layers[0][0]), layers[0][1]), *layers[1:]]

    def _tuned(self, predicted: Tensor) -> tuple[float, float]:
        """The largest penalty that predicts about as well as the best, and the factor that undoes its shrinkage.

        Under a large penalty, correlated genes share their credit. `predicted` has a row for each penalty, from the least.
        """
        outcome = torch.from_numpy(self.task.design[:, 0])
        explained = (predicted @ outcome).clamp(min=0) ** 2 / predicted.square().sum(dim=1).clamp(min=1e-30)
        chosen = torch.nonzero(explained >= _GOOD_ENOUGH * explained.max()).max()
        stretch = self._stretch(predicted[chosen])
        return (float(_PENALTIES[chosen]), stretch) if stretch else (float(_PENALTIES[-1]), 1.0)

    def _stretch(self, predicted: Tensor) -> float:
        """The outcome's slope on held-out predictions, which falls to 0 as they near what chance explains."""
        outcome = torch.from_numpy(self.task.design[:, 0])
        slope = float(predicted @ outcome / predicted.square().sum().clamp(min=1e-30))
        # By chance alone, the best of several tries explains a few times the variance of one sample.
        belief = 1 - _BY_CHANCE * float(outcome.var()) / max(slope * float(predicted @ outcome), 1e-30)
        return max(belief, _LEAST_BELIEF) * slope if belief > 0 and slope > 0 else 0.0

    def _held_out(self, rows: Tensor) -> Tensor:
        """Penalties x samples: ridge regression's predictions of the outcome's residuals."""
        outcome, n_folds = torch.from_numpy(self.task.design[:, 0]), min(_N_FOLDS, self.task.n_patients // 4)
        folds = self.task.split([1 / n_folds] * n_folds, derive(self.seed, "inner"))
        predicted = torch.empty(len(_PENALTIES), len(folds))
        for training in (folds != fold for fold in range(n_folds)):
            features = rows - rows[training].mean(dim=0)
            space = sample_space(features[training])
            variances, turn = _axes(space.coordinates)
            penalties = _PENALTIES[:, None] * variances.sum() / len(space.coordinates)
            slopes = outcome[training] @ space.coordinates @ turn / (variances + penalties)
            predicted[:, ~training] = space.to_features(slopes @ turn.T) @ features[~training].T
        return predicted


def _axes(rows: Tensor) -> tuple[Tensor, Tensor]:
    variances, turn = torch.linalg.eigh(rows.T @ rows)
    return variances.clamp(min=0), turn


def _trained(rows: Tensor, task: Outcome, penalty: float, width: int | None) -> list[Layer]:
    """Minimise the task's loss, on axes that are scaled to make the loss about equally steep in each."""
    variances, turn = _axes(rows)
    penalty *= float(variances.sum()) / len(rows)
    scales = (len(rows) / task.curvature / (variances + penalty)).sqrt()
    inputs, prices = rows @ turn * scales, penalty / (variances + penalty) / 2
    offsets, logits = task.offsets, torch.tensor([[0.5, -0.5]])

    def loss(odds: Tensor, weight: Tensor) -> Tensor:
        return task.loss(odds * logits + offsets) + (prices * weight**2).sum()

    slopes = torch.zeros(1, inputs.shape[1])
    minimise(lambda: loss(inputs @ slopes.T, slopes), [slopes], _STEPS)
    if width is None:
        return [(logits.T @ (slopes * scales) @ turn.T, torch.zeros(2))]

    # The second layer is fixed, or the penalty on the first could be escaped by making it larger.
    signs = torch.tensor([1.0, -1.0]).repeat(width)[:width, None] / width**0.5
    is_one_score = rows.shape[1] == 1  # a curve through it could only learn to turn back at its extremes
    bends = torch.linspace(_NEAREST_BEND, _FARTHEST_BEND, width) + (_OUT_OF_REACH if is_one_score else 0)
    weight, bias = signs * slopes, bends * (inputs @ slopes.T).std() / width**0.5

    def odds() -> Tensor:
        return torch.addmm(bias, inputs, weight.T).relu() @ signs

    if not is_one_score:
        minimise(lambda: loss((own := odds()) - own.mean(), weight), [weight, bias], _STEPS)
    return [((weight * scales) @ turn.T, bias), ((signs * logits).T, -odds().mean() * logits[0])]
