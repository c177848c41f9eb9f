"""Gradient descent on the cross-entropy, with the gradients written out.

The networks are so small that autograd's bookkeeping would take most of the time, and a validation trains hundreds.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from gxai.models.recipes import TrainingRecipe

_OPERATIONS = torch.ops.aten


@torch.no_grad()
def descend(
    stack: nn.Sequential, inputs: Tensor, codes: np.ndarray, finer: np.ndarray, recipe: TrainingRecipe
) -> None:
    """Train blocks of Linear, BatchNorm and ReLU, and a last Linear. Finer classes get a head of their own."""
    *body, last = stack
    sizes = np.bincount(codes)[codes] if recipe.balance_classes else np.ones(len(codes))
    heads = [(last, codes, 1 / sizes, 1.0)]
    if finer.max() > codes.max():
        side = nn.Linear(recipe.hidden[-1], finer.max() + 1).to(inputs.device)
        heads.append((side, finer, np.ones(len(codes)), recipe.subclass_weight))
    goals = [
        (head, inputs.new_tensor(np.eye(own.max() + 1)[:, own]), inputs.new_tensor(weights), share)
        for head, own, weights, share in heads
    ]
    parameters = [each for module in [*body, *(head for head, *_ in heads)] for each in module.parameters()]
    vector_to_parameters(flat := parameters_to_vector(parameters), parameters)
    velocity, blocks = torch.zeros_like(flat), list(zip(body[::3], body[1::3], strict=True))
    for epoch in range(recipe.epochs):
        rate = recipe.learning_rate / 10 ** sum(
            epoch >= int(share * recipe.epochs) for share in recipe.slow_down_at
        )
        for rows in _batches(len(inputs), recipe.batch_size):
            gradient = torch.cat([each.ravel() for each in _gradients(blocks, goals, inputs[rows], rows)])
            velocity.mul_(recipe.momentum).add_(
                gradient.add_(flat, alpha=recipe.penalty or recipe.weight_decay)
            )
            flat.sub_(velocity, alpha=rate)
    if recipe.batch_size is None:
        # The running averages lag behind the weights; with one batch, the true statistics are at hand.
        torch.optim.swa_utils.update_bn([inputs], stack)


def _gradients(
    blocks: list[tuple[Any, Any]], goals: list[Any], x: Tensor, rows: Tensor | slice
) -> list[Tensor]:
    """In the order of the parameters."""
    passed = []
    for linear, norm in blocks:
        raw = torch.addmm(linear.bias, x, linear.weight.T)
        state = norm.running_mean, norm.running_var
        hidden, *moments = torch.native_batch_norm(
            raw, norm.weight, norm.bias, *state, True, norm.momentum, norm.eps
        )
        passed.append((linear, norm, x, raw, moments, x := hidden.relu_()))
    found, slope = [], torch.zeros_like(x)
    for head, wanted, weights, share in goals:
        # With classes as the first axis, softmax works on long rows.
        errors = torch.addmm(head.bias[:, None], head.weight, x.T).softmax(dim=0).sub_(wanted[:, rows])
        errors.mul_(weights[rows] * (share / weights[rows].sum()))
        found += [errors @ x, errors.sum(dim=1)]
        slope.addmm_(errors.T, head.weight)
    for at, (linear, norm, before, raw, (mean, scale), after) in reversed(list(enumerate(passed))):
        slope, *own = _OPERATIONS.native_batch_norm_backward.default(
            _OPERATIONS.threshold_backward.default(slope, after, 0),
            raw,
            norm.weight,
            None,
            None,
            mean,
            scale,
            True,
            norm.eps,
            [True] * 3,
        )
        found = [slope.T @ before, slope.sum(dim=0), *own, *found]
        slope = slope @ linear.weight if at else slope
    return found


def _batches(n_samples: int, batch_size: int | None) -> list[Tensor | slice]:
    if batch_size is None:
        return [slice(None)]
    # Batch normalisation cannot use a batch of one.
    return [rows for rows in torch.randperm(n_samples).split(batch_size) if len(rows) > 1]
