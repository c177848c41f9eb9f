"""A network split at a named layer."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from gxai.core.errors import InputError, unknown
from gxai.core.memory import blocks
from gxai.models.network import GeneNetwork
from gxai.probes.choice import probe_of
from gxai.probes.pathway_units import PathwayUnits
from gxai.probes.probe import Probe


def layer_names(network: GeneNetwork) -> list[str]:
    """The first linear map, before its ReLU, is "readout". The last hidden layer is "hidden"."""
    n_hidden = len(network.widths) - 1
    if not n_hidden:
        raise InputError("The linear model has no hidden layer to find concepts in. Use the MLP or the GNN.")
    return ["readout", *(f"hidden{at}" for at in range(1, n_hidden)), "hidden"]


@dataclass(frozen=True, eq=False)
class Split:
    """logits = upper(activations), where `lower` gives the activations."""

    lower: Probe
    upper: nn.Module

    @classmethod
    def at(cls, network: GeneNetwork, n_genes: int, layer: str) -> Self:
        names = layer_names(network)
        if layer not in names:
            raise unknown("layer", layer, names)
        cut = max(0, 2 * names.index(layer) - 1)
        lower = GeneNetwork(n_genes, network.widths, network.graph_layer)
        lower.readout, lower.head = network.readout, nn.Sequential(*list(network.head)[:cut])
        return cls(probe_of(lower, n_genes), network.head[cut:])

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
