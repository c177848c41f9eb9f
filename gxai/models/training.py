"""Fitting the readout and the head to features."""

from itertools import pairwise

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from gxai.core.classification import Classification
from gxai.core.errors import InputError
from gxai.core.seeds import derive
from gxai.models.network import Layer
from gxai.models.recipes import TrainingRecipe
from gxai.models.sample_space import SampleSpace, sample_space
from gxai.models.subclasses import refine_classes

# The inverse of the ridge penalty, times the number of features.
_LINEAR_FREEDOM = 300.0


def train_linear(space: SampleSpace, task: Classification) -> list[Layer]:
    """Ridge logistic regression with balanced classes, as one layer of logits."""
    model = LogisticRegression(
        C=_LINEAR_FREEDOM / space.features.shape[1], class_weight="balanced", max_iter=1000
    )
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
        finer = refine_classes(space.coordinates.numpy(), task.codes, recipe, seed)
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(derive(seed, "training"))
        stack = nn.Sequential()
        for n_in, n_out in pairwise([space.coordinates.shape[1], *recipe.hidden]):
            stack.extend([nn.Linear(n_in, n_out), nn.BatchNorm1d(n_out), nn.ReLU()])
        stack.append(nn.Linear(recipe.hidden[-1], len(task.contrasts)))
        bound = recipe.start_scale / space.features.shape[1] ** 0.5
        for parameter in stack[0].parameters():
            nn.init.uniform_(parameter, -bound, bound)
        _descend(stack.to(device), space.coordinates.to(device), task, recipe, finer)
    (weight, bias), *others = _fold_normalisation(stack.cpu())
    if not weight.isfinite().all():
        raise InputError("Training diverged. Check --scale: the values may be far larger than it implies.")
    return [(space.to_features(weight), bias), *others]


def _descend(
    stack: nn.Sequential, inputs: Tensor, task: Classification, recipe: TrainingRecipe, codes: np.ndarray
) -> None:
    side_head = nn.Linear(recipe.hidden[-1], codes.max() + 1) if codes.max() > task.codes.max() else None
    finer = torch.from_numpy(codes).to(inputs.device)
    parameters = [*stack.parameters(), *(side_head.to(inputs.device).parameters() if side_head else ())]
    optimiser = torch.optim.SGD(
        parameters, recipe.learning_rate, recipe.momentum, weight_decay=recipe.weight_decay, fused=True
    )
    milestones = [int(share * recipe.epochs) for share in recipe.slow_down_at]
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimiser, milestones)
    body, last = stack[:-1], stack[-1]
    for _ in range(recipe.epochs):
        for rows in _batches(len(inputs), recipe.batch_size):
            hidden = body(inputs[rows])
            loss = task.loss(last(hidden), rows, balanced=recipe.balance_classes)
            if side_head:
                loss = loss + recipe.subclass_weight * cross_entropy(side_head(hidden), finer[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        schedule.step()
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
