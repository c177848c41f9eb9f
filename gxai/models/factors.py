"""Variation that many genes share, and that has nothing to do with the outcome.

Stroma, immune cells or a batch make whole blocks of genes differ between any two groups by chance.
"""

from dataclasses import dataclass
from functools import cached_property

import scipy
import torch
from torch import Tensor

from gxai.models.effects import Design
from gxai.models.sample_space import SampleSpace, leading_components, sample_space

_SHARE_OF_SAMPLES, _SHARE_OF_GENES, _MOST_FACTORS = 0.4, 0.05, 60
_N_TESTED = 5
# How clearly the outcome must follow the leading components for them to stay: if genes then stand out, and if not.
_CLEARLY, _PERHAPS = 0.001, 0.1


@dataclass(frozen=True, eq=False)
class SharedVariation:
    """What can be known of the factors without the outcome."""

    space: SampleSpace

    @cached_property
    def count(self) -> int:
        n_samples, n_genes = self.space.features.shape
        return int(min(_SHARE_OF_SAMPLES * (n_samples - 2), _SHARE_OF_GENES * n_genes, _MOST_FACTORS))

    @cached_property
    def _weighted(self) -> tuple[Tensor, Tensor]:
        """Each gene's divisor, which gives less say to those that factors explain badly, and the samples after it."""
        rows, scores = self.space.features, self.space.leading(self.count)
        own = torch.linalg.vector_norm(rows, dim=0) ** 2 - (scores.T @ rows).square().sum(dim=0)
        scale = (own.clamp(min=0) + 0.2 * own.mean()).clamp(min=1e-6).sqrt()
        return scale, sample_space(rows / scale).coordinates

    def unrelated_to(self, design: Design) -> Tensor | None:
        """Two factors x genes matrices: one reads the factors, one takes them off. None if they should stay."""
        if not self.count or (p := self._p_related(design)) < _CLEARLY:
            return None
        rows, (scale, coordinates) = self.space.features, self._weighted
        scores = leading_components(design.residuals(coordinates), self.count)
        loadings = torch.nn.functional.normalize(scores.T @ rows / scale)
        factors = torch.stack([loadings / scale, loadings * scale])
        if p < _PERHAPS and not _has_discoveries(design.effects(without(rows, factors))[0]):
            return None
        return factors

    def _p_related(self, design: Design) -> float:
        """Whether the outcome follows any of the leading principal components."""
        scores = self.space.leading(_N_TESTED)
        explained = (design.basis.T @ scores).square().sum(dim=0).max().clamp(max=1 - 1e-6)
        statistic = -(len(scores) - 2) * float(torch.log1p(-explained))
        return scores.shape[1] * scipy.stats.chi2.sf(statistic, design.basis.shape[1])


def without(rows: Tensor, factors: Tensor) -> Tensor:
    return torch.addmm(rows, rows @ factors[0].T, factors[1], alpha=-1)


def _has_discoveries(z: Tensor) -> bool:
    spread = z.abs().median(dim=0).values.clamp(min=1e-6) / scipy.stats.norm.ppf(0.75)
    return bool(
        scipy.stats.false_discovery_control(2 * scipy.stats.norm.sf((z / spread).abs().numpy().ravel())).min()
        < 0.05
    )
