"""Fitting the readout and the head to features."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot
from torch.optim.sgd import sgd

from gxai.core.device import seeded
from gxai.core.errors import InputError
from gxai.core.seeds import derive
from gxai.models.network import Layer
from gxai.models.recipes import Recipe
from gxai.models.sample_space import SampleSpace, sample_space
from gxai.models.subclasses import refine_classes
from gxai.tasks.classification import Classification

_LEARNING_RATE, _MOMENTUM = 0.1, 0.9
_HEAD_FREEDOM = 10.0
_SUBCLASS_WEIGHT = 0.5  # of a second task: telling apart the clusters found inside the classes


class Targets(NamedTuple):
    """For each sample: its probabilities of the classes and of the finer classes, and its weight."""

    classes: Tensor
    subclasses: Tensor
    weights: Tensor


def _labels(space: SampleSpace, task: Classification, recipe: Recipe, seed: int) -> Targets:
    classes = one_hot(torch.from_numpy(task.codes))
    if recipe.is_published:
        return Targets(classes, classes, torch.ones(len(classes)))
    finer = refine_classes(space.coordinates.numpy(), task, seed)
    return Targets(classes, one_hot(torch.from_numpy(finer)), torch.from_numpy(_balance(task)))


def smoothed_labels(scores: Tensor, task: Classification, finer: np.ndarray) -> Targets:
    """A logistic regression's probabilities, for a perceptron on a few scores to learn (Hinton, Vinyals and Dean, 2015).

    On the labels themselves, it would bend around single samples, and a rounding error would move the bends.
    """
    inputs, weights = scores.double().numpy(), _balance(task)
    soft = _logistic(inputs, finer, weights, _HEAD_FREEDOM, tol=1e-6).predict_proba(inputs)
    owners = np.eye(len(task.classes))[task.codes[np.unique(finer, return_index=True)[1]]]
    return Targets(*map(torch.from_numpy, (soft @ owners, soft, weights)))


def _balance(task: Classification) -> np.ndarray:
    return compute_sample_weight("balanced", task.codes)


def _logistic(
    inputs: np.ndarray, codes: np.ndarray, weights: np.ndarray, freedom: float, tol: float = 1e-4
) -> LogisticRegression:
    """`freedom` is the inverse of the penalty. It scales the weights, since scikit-learn's releases name it differently."""
    with config_context(assume_finite=True, skip_parameter_validation=True):  # a signature fits hundreds
        return LogisticRegression(max_iter=1000, tol=tol).fit(inputs, codes, freedom * weights)


def train_linear(space: SampleSpace, task: Classification, freedom: float) -> list[Layer]:
    """Ridge logistic regression with balanced classes, as one layer of logits."""
    model = _logistic(
        space.coordinates.numpy(), task.codes, _balance(task), freedom / space.features.shape[1]
    )
    weight, bias = torch.tensor(model.coef_).float(), torch.tensor(model.intercept_).float()
    if len(weight) == 1:
        weight, bias = torch.cat([-weight, weight]) / 2, torch.cat([-bias, bias]) / 2
    return [(space.to_features(weight), bias)]


def space_for(features: Tensor, recipe: Recipe) -> SampleSpace:
    """A start of ordinary size is part of the model, and lies outside the samples' span."""
    return sample_space(features) if recipe.start_scale < 1 else SampleSpace(features, features)


def train_layers(
    space: SampleSpace,
    task: Classification,
    recipe: Recipe,
    seed: int,
    device: torch.device,
    targets: Targets | None = None,
) -> list[Layer]:
    """Train a perceptron with batch normalisation, and return plain layers with that folded in."""
    if targets is None:
        targets = _labels(space, task, recipe, seed)
    with seeded(derive(seed, "training")):
        stack = nn.Sequential()
        for n_in, n_out in pairwise([space.coordinates.shape[1], *recipe.hidden]):
            stack.extend([nn.Linear(n_in, n_out), norm := nn.BatchNorm1d(n_out), nn.ReLU()])
            nn.init.constant_(norm.bias, recipe.start_bias)
        stack.append(nn.Linear(recipe.hidden[-1], len(task.contrasts)))
        bound = recipe.start_scale / space.features.shape[1] ** 0.5
        for parameter in stack[0].parameters():
            nn.init.uniform_(parameter, -bound, bound)
        _descend(stack.to(device), space.coordinates.to(device), targets, recipe)
    (weight, bias), *others = _fold_normalisation(stack.cpu())
    if not weight.isfinite().all():
        raise InputError("Training diverged. Check --scale: the values may be far larger than it implies.")
    return [(space.to_features(weight), bias), *others]


@torch.enable_grad()
def _descend(stack: nn.Sequential, inputs: Tensor, targets: Targets, recipe: Recipe) -> None:
    """SGD on the cross-entropy. Finer classes get a head of their own."""
    body, last = stack[:-1], stack[-1]
    classes, subclasses, weights = (each.to(inputs) for each in targets)
    side = None
    if subclasses.shape[1] > classes.shape[1]:
        side = nn.Linear(recipe.hidden[-1], subclasses.shape[1]).to(inputs.device)
    parameters: list[Tensor] = [*stack.parameters(), *(side.parameters() if side else ())]
    momenta: list[Tensor | None] = [None] * len(parameters)
    # SGD as a function: its class imports torch's compiler, which takes a tenth of a small run.
    decay = recipe.penalty or recipe.weight_decay
    step = partial(sgd, momentum=_MOMENTUM, weight_decay=decay, dampening=0, nesterov=False, maximize=False)
    for epoch in range(recipe.epochs):
        n_slowdowns = sum(epoch >= int(share * recipe.epochs) for share in recipe.slow_down_at)
        for rows in _batches(len(inputs), recipe.batch_size):
            hidden = body(inputs[rows])
            losses = cross_entropy(last(hidden), classes[rows], reduction="none")
            loss = losses @ weights[rows] / weights[rows].sum()
            if side is not None:
                loss = loss + _SUBCLASS_WEIGHT * cross_entropy(side(hidden), subclasses[rows])
            slopes = list(torch.autograd.grad(loss, parameters))
            with torch.no_grad():
                step(parameters, slopes, momenta, lr=_LEARNING_RATE * 0.1**n_slowdowns)
    if recipe.batch_size is None:
        # The running averages lag behind the weights; with one batch, the true statistics are at hand.
        torch.optim.swa_utils.update_bn([inputs], stack)


def _batches(n_samples: int, batch_size: int | None) -> list[Tensor | slice]:
    if batch_size is None:
        return [slice(None)]
    # Batch normalisation cannot use a batch of one.
    return [rows for rows in torch.randperm(n_samples).split(batch_size) if len(rows) > 1]


def _fold_normalisation(stack: nn.Sequential) -> list[Layer]:
    linears: list[nn.Linear] = []
    for module in stack.eval():
        if isinstance(module, nn.Linear):
            linears.append(module)
        elif isinstance(module, nn.BatchNorm1d):
            linears[-1] = nn.utils.fuse_linear_bn_eval(linears[-1], module)
    return [(linear.weight.detach(), linear.bias.detach()) for linear in linears]
