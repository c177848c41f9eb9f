"""Sparse autoencoders: plain (Cunningham et al., 2023), top-k (Gao et al., 2024) and JumpReLU (Rajamanoharan et al., 2024)."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from gxai.concepts.dictionary import Gated
from gxai.concepts.factorisations import k_means

_STEPS, _LEARNING_RATE, _MOST_ROWS = 400, 0.005, 2000
# For rows of length 1.
_L1, _L0, _JUMP_WIDTH = 0.1, 0.02, 0.05


def autoencoder(rows: np.ndarray, n_concepts: int, seed: int, *, kind: str) -> Gated:
    """With so few concepts none may die, so each starts at a cluster of samples, not at random."""
    x = torch.from_numpy(np.random.default_rng(seed).permutation(rows)[:_MOST_ROWS]).float()
    atoms = normalize(torch.from_numpy(k_means(x.numpy(), n_concepts, seed)[1]))
    encoder = torch.linalg.solve(atoms @ atoms.T + 0.01 * torch.eye(n_concepts), atoms).contiguous()
    bias, threshold = torch.zeros(n_concepts), torch.full((n_concepts,), 0.1 if kind == "jumprelu" else 0.0)
    most = max(1, n_concepts // 3) if kind == "topk" else n_concepts
    learned = [atoms, encoder, bias, *([threshold] if kind == "jumprelu" else [])]
    with torch.enable_grad():
        optimiser = torch.optim.Adam([each.requires_grad_() for each in learned], _LEARNING_RATE)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
        for _ in range(_STEPS):
            codes, penalty = _sparse(x @ encoder.T + bias, threshold.abs(), most, kind)
            optimiser.zero_grad()
            ((codes @ normalize(atoms) - x).square().sum(dim=1) + penalty.sum(dim=1)).mean().backward()
            optimiser.step()
            schedule.step()
    parts = [each.detach().double().numpy() for each in (normalize(atoms), encoder, bias, threshold.abs())]
    return Gated(parts[0], np.zeros(x.shape[1]), parts[1], parts[2], parts[3], np.array(most))


def _sparse(inputs: Tensor, threshold: Tensor, most: int, kind: str) -> tuple[Tensor, Tensor]:
    """The codes and their penalty."""
    if kind == "jumprelu":
        # A step going forwards, and a ramp going back, so that the threshold has a gradient.
        ramp = ((inputs.detach() - threshold) / _JUMP_WIDTH).clamp(-0.5, 0.5)
        gate = (inputs > threshold).float() + ramp - ramp.detach()
        return inputs * gate, _L0 * gate
    codes = inputs.relu() * (inputs >= inputs.topk(most).values[:, -1:])
    return codes, (_L1 if kind == "plain" else 0) * codes
