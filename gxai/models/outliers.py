"""Trained message passing among the genes that stand out in a patient. Importing this imports PyG, which is slow."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

WIDTH, _N_LAYERS = 8, 2
_STANDS_OUT = 2.0  # robust deviations; a gene counts in full from one more
_USUAL_SIZE = 0.781  # the mean of a normal |z| that is cut off there
_FAR = 6.0  # beyond it, z counts by its logarithm
_FLOOR = 30.0  # about what a sample with no patch sums to; with less, its first few outliers would decide
_SMALL_START, _STEEPNESS = 0.1, 20.0


class Patches(NamedTuple):
    """Each sample's outlying genes and the edges among them, as one graph in PyG's manner."""

    n_samples: int
    samples: Tensor
    genes: Tensor
    z: Tensor
    edge_index: Tensor
    edges: Tensor  # each one's position in the gene graph

    @property
    def owners(self) -> Tensor:
        """Each edge's sample."""
        return self.samples[self.edge_index[0]]


class GatedLayer(MessagePassing):
    """h_i' = A h_i * (b + B asinh(sum over neighbours j of w_ij h_j)). A gene whose state is 0 keeps it, and sends nothing."""

    def __init__(self) -> None:
        super().__init__(aggr="sum", node_dim=0)
        self.own, self.gate = nn.Linear(WIDTH, WIDTH, bias=False), nn.Linear(WIDTH, WIDTH)
        # Half the channels start by counting genes, and half by counting linked ones, or training might never find those.
        nn.init.eye_(self.own.weight)
        nn.init.eye_(self.gate.weight)
        self.gate.bias.data = (torch.arange(WIDTH) % 2).float()
        self.explain = False  # PyG's masks are for a graph that stays the same

    def forward(self, states: Tensor, edge_index: Tensor, weights: Tensor) -> Tensor:
        heard = self.propagate(edge_index, x=states, weights=weights)
        return self.own(states) * self.gate(heard.asinh())

    def message(self, x_j: Tensor, weights: Tensor) -> Tensor:
        return weights[:, None] * x_j


class OutlierNetwork(nn.Module):
    """Samples x genes in, and samples x WIDTH out: for each channel, log(1 + the sum of the genes' squared states / 30).

    All genes share the weights, and are told apart by their `effects`, so a patch counts wherever it lies.
    Other genes have a state of 0, so leaving them out is exact.
    """

    width = WIDTH
    pairs: Tensor
    strengths: Tensor
    centre: Tensor
    spread: Tensor
    effects: Tensor  # genes x columns
    shared: Tensor  # each edge's squared correlation

    def __init__(
        self, pairs: Tensor, centre: Tensor, spread: Tensor, effects: Tensor, shared: Tensor
    ) -> None:
        super().__init__()
        degrees = pairs.ravel().bincount(minlength=len(centre)).float()
        self.register_buffer("pairs", pairs, persistent=False)
        self.register_buffer("strengths", degrees[pairs].prod(dim=1) ** -0.25, persistent=False)
        self.register_buffer("centre", centre)
        self.register_buffer("spread", spread)
        self.register_buffer("effects", effects)
        self.register_buffer("shared", shared)
        self.embed = nn.Linear(2 + 2 * effects.shape[1], WIDTH)
        nn.init.constant_(self.embed.bias, 0.5)
        self.embed.weight.data *= _SMALL_START  # or chance would decide whether raised or lowered genes count
        # Genes that are correlated anyway may stand out together by chance, or may be the very patch.
        self.discount = nn.Parameter(torch.zeros(1))
        self.layers = nn.ModuleList(GatedLayer() for _ in range(_N_LAYERS))

    def patches(self, x: Tensor) -> Patches:
        z = (x - self.centre) / self.spread
        # In a noisy sample, it takes more to stand out.
        z = z / (z.abs().clamp(max=_STANDS_OUT).mean(dim=1, keepdim=True) / _USUAL_SIZE).clamp(min=1)
        stands_out = (z.detach().abs() > _STANDS_OUT).T.contiguous()
        usable = stands_out.any(dim=1)[self.pairs].all(dim=1).nonzero()[:, 0]
        first, second = self.pairs[usable].T
        at, owners = (stands_out[first] & stands_out[second]).nonzero().T
        genes, samples = stands_out.nonzero().T
        ends = torch.searchsorted(
            genes * len(x) + samples, torch.stack([first[at], second[at]]) * len(x) + owners
        )
        edge_index = torch.cat([ends, ends.flip(0)], dim=1)
        return Patches(len(x), samples, genes, z[samples, genes], edge_index, usable[at].repeat(2))

    def pooled(self, patches: Patches, effects: Tensor, kept: Tensor | float = 1.0) -> Tensor:
        """`kept` scales each message."""
        z, effects = patches.z[:, None], effects[patches.genes]
        ramp, size = (z.abs() - _STANDS_OUT).clamp(max=1), (z / _FAR).asinh() * _FAR / _STANDS_OUT
        features = torch.cat([size, size.abs(), effects.abs(), size * effects], dim=1)
        states = ramp**2 * (3 - 2 * ramp) * self.embed(features)
        trust = 2 * (-_STEEPNESS * self.discount * self.shared[patches.edges]).sigmoid()
        weights = self.strengths[patches.edges] * trust * kept
        for layer in self.layers:
            states = layer(states, patches.edge_index, weights)
        sums = states.new_zeros(patches.n_samples, WIDTH).index_add(0, patches.samples, states**2)
        return (sums / _FLOOR).log1p()

    def forward(self, x: Tensor) -> Tensor:
        return self.pooled(self.patches(x), self.effects)
