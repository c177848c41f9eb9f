"""Fitting the readout and the head to features."""

from itertools import pairwise

import numpy as np
import torch
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from gxai.core.errors import InputError
from gxai.core.seeds import derive
from gxai.models.descent import descend
from gxai.models.network import Layer
from gxai.models.recipes import TrainingRecipe
from gxai.models.sample_space import SampleSpace, sample_space
from gxai.models.subclasses import refine_classes
from gxai.tasks.classification import Classification


def train_linear(space: SampleSpace, task: Classification, freedom: float) -> list[Layer]:
    """Ridge logistic regression with balanced classes, as one layer of logits."""
    model = LogisticRegression(C=freedom / space.features.shape[1], class_weight="balanced", max_iter=1000)
    with config_context(assume_finite=True, skip_parameter_validation=True):  # a signature fits hundreds
        model.fit(space.coordinates.numpy(), task.codes)
    weight, bias = torch.tensor(model.coef_).float(), torch.tensor(model.intercept_).float()
    if len(weight) == 1:
        weight, bias = torch.cat([-weight, weight]) / 2, torch.cat([-bias, bias]) / 2
    return [(space.to_features(weight), bias)]


def space_for(features: Tensor, recipe: TrainingRecipe) -> SampleSpace:
    """A start of ordinary size is part of the model, and lies outside the samples' span."""
    return sample_space(features) if recipe.start_scale < 1 else SampleSpace(features, features)


def train_layers(
    space: SampleSpace,
    task: Classification,
    recipe: TrainingRecipe,
    seed: int,
    device: torch.device,
    finer: np.ndarray | None = None,
) -> list[Layer]:
    """Train a perceptron with batch normalisation, and return plain layers with that folded in."""
    if finer is None:
        finer = refine_classes(space.coordinates.numpy(), task, recipe, seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(derive(seed, "training"))
        stack = nn.Sequential()
        for n_in, n_out in pairwise([space.coordinates.shape[1], *recipe.hidden]):
            stack.extend([nn.Linear(n_in, n_out), nn.BatchNorm1d(n_out), nn.ReLU()])
        stack.append(nn.Linear(recipe.hidden[-1], len(task.contrasts)))
        bound = recipe.start_scale / space.features.shape[1] ** 0.5
        for parameter in stack[0].parameters():
            nn.init.uniform_(parameter, -bound, bound)
        descend(stack.to(device), space.coordinates.to(device), task.codes, finer, recipe)
    (weight, bias), *others = _fold_normalisation(stack.cpu())
    if not weight.isfinite().all():
        raise InputError("Training diverged. Check --scale: the values may be far larger than it implies.")
    return [(space.to_features(weight), bias), *others]


def _fold_normalisation(stack: nn.Sequential) -> list[Layer]:
    linears: list[nn.Linear] = []
    for module in stack.eval():
        if isinstance(module, nn.Linear):
            linears.append(module)
        elif isinstance(module, nn.BatchNorm1d):
            linears[-1] = nn.utils.fuse_linear_bn_eval(linears[-1], module)
    return [(linear.weight.detach(), linear.bias.detach()) for linear in linears]
