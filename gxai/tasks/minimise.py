"""Fitting a few parameters to a smooth loss."""

from collections.abc import Callable, Iterable

import numpy as np
import scipy
import torch
from torch import Tensor


def minimise(loss: Callable[[], Tensor], parameters: list[Tensor], steps: int) -> None:
    """Change the parameters in place, by SciPy's L-BFGS. Torch's optimisers take seconds to import."""

    def set_to(values: np.ndarray) -> None:
        for each, own in zip(
            parameters, torch.tensor(values).split([p.numel() for p in parameters]), strict=True
        ):
            each.requires_grad_(False).copy_(own.view_as(each))

    @torch.enable_grad()
    def evaluate(values: np.ndarray) -> tuple[float, np.ndarray]:
        set_to(values)
        asked = [each.requires_grad_() for each in parameters]
        slopes = torch.autograd.grad(value := loss(), asked, materialize_grads=True)
        return value.item(), _flat(slopes)

    if len(start := _flat(parameters)):
        options = {"maxiter": steps, "gtol": 1e-7, "ftol": 1e-9}
        set_to(scipy.optimize.minimize(evaluate, start, jac=True, method="L-BFGS-B", options=options).x)


def _flat(tensors: Iterable[Tensor]) -> np.ndarray:
    return torch.cat([each.detach().ravel() for each in tensors]).double().numpy()
