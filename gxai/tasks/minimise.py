"""Fitting a few parameters to a smooth loss."""

from collections.abc import Callable

import torch
from torch import Tensor


def minimise(loss: Callable[[], Tensor], parameters: list[Tensor], steps: int) -> None:
    """Change the parameters in place, by L-BFGS."""
    optimiser = torch.optim.LBFGS(parameters, max_iter=steps, history_size=10, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        (value := loss()).backward()
        return value

    for each in parameters:
        each.requires_grad_()
    with torch.enable_grad():
        optimiser.step(evaluate)
    for each in parameters:
        each.requires_grad_(False)
