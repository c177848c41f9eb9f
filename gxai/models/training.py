"""Fitting the readout and the head to features."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from gxai.core.classification import Classification
from gxai.core.errors import InputError
from gxai.core.seeds import derive
from gxai.models.network import Layer
from gxai.models.recipes import TrainingRecipe
from gxai.models.subclasses import refine_classes

# Beyond this many samples, the decomposition costs more than it saves.
_MOST_SAMPLES_TO_COMPRESS = 3000
# The inverse of the ridge penalty, times the number of features.
_LINEAR_FREEDOM = 300.0


@dataclass(frozen=True)
class _SampleSpace:
    """Features rewritten in a basis of the samples' span.

    Gradient steps never leave that span, so training here gives the same model, and with far fewer
    samples than genes it is far cheaper.
    """

    features: Tensor
    coordinates: Tensor
    mixture: Tensor | None

    def to_features(self, weight: Tensor) -> Tensor:
        return weight if self.mixture is None else weight.to(self.mixture) @ self.mixture.T @ self.features


def _sample_space(features: Tensor, *, compress: bool = True) -> _SampleSpace:
    if not compress or len(features) > min(features.shape[1], _MOST_SAMPLES_TO_COMPRESS):
        return _SampleSpace(features, features, None)
    variances, directions = torch.linalg.eigh((features @ features.T).double())
    real = variances > 1e-6 * variances[-1]
    lengths, directions = variances[real].sqrt(), directions[:, real]
    # An eigenvector's sign is arbitrary, and may differ between machines and thread counts.
    directions = directions * directions.pow(3).sum(dim=0).sign().add(0.5).sign()
    return _SampleSpace(features, (directions * lengths).float(), (directions / lengths).float())


def train_linear(features: Tensor, task: Classification) -> list[Layer]:
    """Ridge logistic regression with balanced classes, as one layer of logits."""
    space = _sample_space(features)
    model = LogisticRegression(C=_LINEAR_FREEDOM / features.shape[1], class_weight="balanced", max_iter=1000)
    model.fit(space.coordinates.cpu().numpy(), task.codes)
    weight, bias = torch.tensor(model.coef_).float(), torch.tensor(model.intercept_).float()
    if len(weight) == 1:
        weight, bias = torch.cat([-weight, weight]) / 2, torch.cat([-bias, bias]) / 2
    return [(space.to_features(weight), bias)]


def train_layers(features: Tensor, task: Classification, recipe: TrainingRecipe, seed: int) -> list[Layer]:
    """Train a perceptron with batch normalisation, and return plain layers with that folded in."""
    # A start of ordinary size is part of the model, and lies outside the samples' span.
    space = _sample_space(features, compress=recipe.start_scale < 1)
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(derive(seed, "training"))
        stack = nn.Sequential()
        for n_in, n_out in pairwise([space.coordinates.shape[1], *recipe.hidden]):
            stack.extend([nn.Linear(n_in, n_out), nn.BatchNorm1d(n_out), nn.ReLU()])
        stack.append(nn.Linear(recipe.hidden[-1], len(task.contrasts)))
        bound = recipe.start_scale / features.shape[1] ** 0.5
        for parameter in stack[0].parameters():
            nn.init.uniform_(parameter, -bound, bound)
        _descend(stack.to(features.device), space.coordinates, task, recipe, seed)
    (weight, bias), *others = _fold_normalisation(stack)
    if not weight.isfinite().all():
        raise InputError("Training diverged. Check --scale: the values may be far larger than it implies.")
    return [(space.to_features(weight), bias), *others]


def _descend(
    stack: nn.Sequential, inputs: Tensor, task: Classification, recipe: TrainingRecipe, seed: int
) -> None:
    codes = refine_classes(inputs.cpu().numpy(), task.codes, seed) if recipe.subclass_weight else task.codes
    side_head = nn.Linear(recipe.hidden[-1], codes.max() + 1) if codes.max() > task.codes.max() else None
    finer = torch.from_numpy(codes).to(inputs.device)
    parameters = [*stack.parameters(), *(side_head.to(inputs.device).parameters() if side_head else ())]
    optimiser = torch.optim.SGD(
        parameters, recipe.learning_rate, recipe.momentum, weight_decay=recipe.weight_decay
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
