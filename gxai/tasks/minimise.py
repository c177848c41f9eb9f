"""Fitting a few parameters to a smooth loss."""

from collections.abc import Callable

import torch
from torch import Tensor


def minimise(loss: Callable[[], Tensor], parameters: list[Tensor], steps: int) -> None:
    """Change the parameters in place, by L-BFGS."""
    optimiser = torch.optim.LBFGS(
        [each.requires_grad_() for each in parameters], max_iter=steps, line_search_fn="strong_wolfe"
    )

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        (value := loss()).backward()
        return value

    optimiser.step(evaluate)
    for each in parameters:
        each.requires_grad_(False)
