"""Far fewer columns than genes, on which training gives the same model."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gxai.core.device import seeded

# Beyond this many samples, the decomposition costs more than it saves.
_MOST_SAMPLES_TO_COMPRESS = 3000


@dataclass(frozen=True, eq=False)
class SampleSpace:
    """Features rewritten in a basis of the samples' span, which gradient steps never leave."""

    features: Tensor
    coordinates: Tensor
    mixture: Tensor | None = None

    def to_features(self, weight: Tensor) -> Tensor:
        return weight if self.mixture is None else weight.to(self.mixture) @ self.mixture.T @ self.features


def leading_components(rows: Tensor, count: int) -> Tensor:
    with seeded(0):
        scores, lengths, _ = torch.svd_lowrank(rows, min(count + 20, *rows.shape), niter=3)
    return scores[:, lengths > 1e-3 * lengths[0]][:, :count]


def sample_space(features: Tensor) -> SampleSpace:
    if len(features) > min(features.shape[1], _MOST_SAMPLES_TO_COMPRESS):
        return SampleSpace(features, features)
    variances, directions = torch.linalg.eigh((features @ features.T).double())
    real = variances > 1e-6 * variances[-1]
    lengths, directions = variances[real].sqrt(), directions[:, real]
    directions = directions * _signs(directions)
    return SampleSpace(features, (directions * lengths).float(), (directions / lengths).float())


def _signs(columns: Tensor) -> Tensor:
    """An eigenvector's sign is arbitrary, and may differ between machines and thread counts."""
    return columns.pow(3).sum(dim=0).sign().add(0.5).sign()
