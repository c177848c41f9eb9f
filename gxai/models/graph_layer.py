"""One round of message passing over the gene graph."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

from gxai.core.gene_graph import GeneGraph
from gxai.models.graph_weights import GraphWeights
from gxai.models.link_features import LinkFeatures

# A link that the data bears out counts this many times more, at a correlation of 1.
_CORRELATION_BONUS = 8.0
# Links this strong in all carry half of what links can carry.
_HALF_SATURATION = 1.0
_MOST_CARRIED, _SOLVING_STEPS = 0.9, 30


class GraphLayer(GraphWeights, MessagePassing):
    """The same as PyG's message passing, so that its masks and hooks apply."""

    def __init__(self, *weights: Any) -> None:
        super().__init__(*weights)
        self.node_dim = 0

    def forward(self, x: Tensor) -> Tensor:
        # Samples are the channels, so that one copy of the graph serves the whole batch.
        nodes = x.T.contiguous()
        averaged, products = MessagePassing.propagate(self, self.edge_index, x=nodes)
        return torch.cat([averaged + self.self_weight[:, None] * nodes, products]).T

    def message(self, x_j: Tensor) -> Tensor:
        return x_j

    def aggregate(self, inputs: Tensor, index: Tensor, x: Tensor) -> Any:
        # Weights and products are applied here, after PyG's edge mask, so that the mask acts on both.
        weighted = inputs * self.edge_weight.repeat(2)[:, None]
        averaged = torch.zeros_like(x).index_add_(0, index, weighted)
        there, back = self.interacting, self.interacting + len(self.edge_weight)
        halves = (
            inputs[edge] * (x[index[edge]] / 2 - self.bends[:, None] * x[index[other]])
            for edge, other in ((there, back), (back, there))
        )
        return averaged, torch.add(*halves)


def averaging_layer(graph: GeneGraph, correlation: Tensor, interacting: Tensor | None = None) -> GraphLayer:
    """Weigh each edge by how much of one gene the other explains in training samples, with its sign.

    An edge between unrelated genes then carries next to nothing. Dividing by the larger of the two
    genes' total strengths makes every gene give and take a total weight of 1, so hubs gain nothing.
    Half of that stays with the gene, so that a lone marker is not lost among its neighbours.
    """
    strength = torch.from_numpy(graph.weights) * correlation * correlation.abs()
    pairs = torch.from_numpy(graph.pairs)
    edge_weight = strength / (2 + 2 * _total_per_gene(graph, strength))[pairs].amax(dim=1)
    return GraphLayer(pairs, edge_weight, 1 - _total_per_gene(graph, edge_weight), interacting)


def routing_layer(
    graph: GeneGraph, correlation: Tensor, effects: np.ndarray, wanted: np.ndarray, links: LinkFeatures
) -> tuple[GraphLayer, Tensor]:
    """A layer that passes messages between genes that move, and readout weights for it. Arrays are genes x columns.

    A message has the sign that makes two genes' effects add up. Through itself and its neighbours, each gene gets
    just the weight that is `wanted` for it, so a hub gains nothing: its weight only takes more routes.
    """
    pairs, signed = torch.from_numpy(graph.pairs), torch.from_numpy(effects)
    signed = signed / signed.abs().amax(dim=0).clamp(min=1e-20)
    both = signed[pairs[:, 0]].mul_(signed[pairs[:, 1]])
    strength = both.gather(1, both.abs().argmax(dim=1, keepdim=True))[:, 0] * torch.from_numpy(graph.weights)
    strength *= 1 + _CORRELATION_BONUS * correlation**2
    shares = (
        _MOST_CARRIED * strength / (_HALF_SATURATION + _total_per_gene(graph, strength)[pairs].amax(dim=1))
    )
    sizes = signed.abs().amax(dim=1).clamp(min=1e-6).sqrt()
    # No gene's shares add up to 1, so Jacobi's iteration converges.
    neighbours = GraphWeights(pairs, shares, torch.zeros_like(sizes)).averaging()
    solved = goal = torch.from_numpy(wanted) / sizes[:, None]
    for _ in range(_SOLVING_STEPS):
        solved = solved.lerp(goal - neighbours @ solved, 0.7)
    own = torch.from_numpy(links.edges), torch.from_numpy(links.bends)
    return GraphLayer(pairs, shares * sizes[pairs].prod(dim=1), sizes**2, *own), solved / sizes[:, None]


def _total_per_gene(graph: GeneGraph, per_edge: Tensor) -> Tensor:
    sums = np.bincount(graph.pairs.ravel(), np.repeat(per_edge.abs().numpy(), 2), len(graph.genes))
    return torch.from_numpy(sums).float()
