"""Integrating from 0 to 1."""

from functools import cache

import torch
from scipy.special import roots_legendre
from torch import Tensor


@cache
def gauss_legendre(n_steps: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The points and their weights."""
    points, weights = roots_legendre(n_steps)
    return torch.tensor((points + 1) / 2).float().to(device), torch.tensor(weights / 2).float().to(device)
