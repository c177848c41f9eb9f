"""A network split at a named layer."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from gxai.core.errors import known_names
from gxai.core.memory import blocks
from gxai.models.network import GeneNetwork
from gxai.probes.choice import probe_of
from gxai.probes.pathway_units import PathwayUnits
from gxai.probes.probe import Probe


@dataclass(frozen=True, eq=False)
class Split:
    """logits = upper(activations), where `lower` gives the activations."""

    lower: Probe
    upper: nn.Module

    @classmethod
    def at(cls, network: GeneNetwork, n_genes: int, layer: str) -> Self:
        known_names("layer", layer, network.layer_names)
        lower, upper = network.split(layer)
        return cls(probe_of(lower, n_genes), upper)

    def activations(self, x: Tensor) -> np.ndarray:
        return self.lower.logits(x).double().numpy()

    def logits(self, activations: np.ndarray) -> Tensor:
        return self.upper(torch.from_numpy(activations).float())

    def replaced(self, x: Tensor, other: Tensor, units: PathwayUnits | None) -> np.ndarray:
        """Activations with each gene, or each whole set, of `x` taken from `other` in turn."""
        removal = self.lower.removal(x, other, units.rows(x.device, whole=True) if units else None)
        parts = blocks(removal.n_units, removal.row_values)
        return torch.cat([removal.finish(removal.singles(rows)) for rows in parts]).double().numpy()

    def contributions(self, x: Tensor, baseline: Tensor, slopes: np.ndarray) -> np.ndarray:
        """Gradient times departure from the baseline, given each sample's gradient in its activations."""
        upstream = torch.from_numpy(slopes).float()
        with torch.enable_grad():
            lifted = self.lower.lift(x).requires_grad_()
            (slope,) = torch.autograd.grad(self.lower.finish(lifted), lifted, upstream)
        return (self.lower.pull(slope) * (x - baseline)).numpy()
