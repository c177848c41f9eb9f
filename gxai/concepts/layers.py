"""A network split at a named layer, as one class's concepts see it."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gxai.core.memory import blocks
from gxai.models.network import GeneNetwork
from gxai.probes.choice import probe_of
from gxai.probes.pathway_units import PathwayUnits


class Layer:
    """logits = upper(activations), where `lower` gives the activations."""

    def __init__(self, network: GeneNetwork, name: str, baseline: Tensor, segments: PathwayUnits | None):
        self.network, self.name, self.baseline, self.segments = network, name, baseline, segments
        lower, self.upper = network.split(name)
        self.lower = probe_of(lower, len(baseline))

    @cached_property
    def earlier(self) -> "Layer | None":
        """The hidden layer before this one, if there is one."""
        names = self.network.layer_names
        depth = names.index(self.name)
        return Layer(self.network, names[depth - 1], self.baseline, self.segments) if depth > 1 else None

    @cached_property
    def at_baseline(self) -> np.ndarray:
        return self.activations(self.baseline[None])

    def activations(self, x: Tensor) -> np.ndarray:
        return self.lower.logits(x).double().numpy()

    def logits(self, activations: np.ndarray) -> Tensor:
        return self.upper(torch.from_numpy(activations).float())

    def replaced(self, x: Tensor, other: Tensor) -> np.ndarray:
        """Activations with each gene, or each whole segment, of `x` taken from `other` in turn."""
        shares = self.segments.rows(x.device, whole=True) if self.segments else None
        removal = self.lower.removal(x, other, shares)
        parts = blocks(removal.n_units, removal.row_values)
        return torch.cat([removal.finish(removal.singles(rows)) for rows in parts]).double().numpy()

    def crops(self, x: Tensor) -> np.ndarray:
        """One sample's segments x units. A crop is one segment of a sample, with the baseline elsewhere."""
        return self.replaced(self.baseline, x)

    def spread(self, scores: np.ndarray) -> np.ndarray:
        """Samples x genes, from a score for each segment; or for each gene, where there are none."""
        return self.segments.spread(torch.from_numpy(scores)).numpy() if self.segments else scores

    def contributions(self, x: Tensor, slopes: np.ndarray) -> np.ndarray:
        """Gradient times departure from the baseline, given each sample's gradient in its activations."""
        upstream = torch.from_numpy(slopes).float()
        with torch.enable_grad():
            lifted = self.lower.lift(x).requires_grad_()
            (slope,) = torch.autograd.grad(self.lower.finish(lifted), lifted, upstream)
        return (self.lower.pull(slope) * (x - self.baseline)).numpy()
