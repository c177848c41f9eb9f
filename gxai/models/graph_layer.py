"""One round of message passing over the gene graph."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

from gxai.core.gene_graph import GeneGraph
from gxai.models.evidence import Evidence
from gxai.models.graph_weights import GraphWeights

# Even a graph that is not trusted carries a little, so that its edges can be ranked.
_LEAST_TRUST, _LEAST_OPEN = 0.05, 1e-4
_CORRELATION_BONUS = 8.0
# However many its neighbours, together they weigh about as much as the gene itself. At this strength, half.
_HALF_SATURATION = 4.0


class GraphLayer(GraphWeights, MessagePassing):
    """The same as PyG's message passing, so that its masks and hooks apply."""

    def __init__(
        self, pairs: Tensor, edge_weight: Tensor, self_weight: Tensor, interacting: Tensor | None = None
    ) -> None:
        super().__init__(pairs, edge_weight, self_weight, interacting)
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
        return averaged, (inputs[there] * x[index[there]] + inputs[back] * x[index[back]]) / 2


def averaging_layer(graph: GeneGraph, correlation: Tensor) -> GraphLayer:
    """Weigh each edge by how much of one gene the other explains in training samples, with its sign.

    An edge between unrelated genes then carries next to nothing. Dividing by the larger of the two
    genes' total strengths makes every gene give and take a total weight of 1, so hubs gain nothing.
    Half of that stays with the gene, so that a lone marker is not lost among its neighbours.
    """
    strength = torch.from_numpy(graph.weights) * correlation * correlation.abs()
    pairs = torch.from_numpy(graph.pairs)
    edge_weight = strength / (2 + 2 * _total_per_gene(graph, strength))[pairs].amax(dim=1)
    return GraphLayer(pairs, edge_weight, 1 - _total_per_gene(graph, edge_weight))


def gated_layer(graph: GeneGraph, correlation: Tensor, evidence: Evidence) -> GraphLayer:
    """A gene keeps its value as far as its gate is open, and messages pass between two open gates.

    A message has the sign that makes the two genes' effects add up, whichever way each moves. It counts
    for more where the graph has proved its worth, and where the data bears the link out.
    """
    pairs, gates = torch.from_numpy(graph.pairs), evidence.gates(graph)
    opened = gates.open.T * evidence.z.abs() ** 0.5
    opened = (opened / opened.amax(dim=0).clamp(min=1e-12)).clamp(min=_LEAST_OPEN)
    signed = opened * evidence.z.sign()
    both = signed[pairs[:, 0]].mul_(signed[pairs[:, 1]])
    strength = both.gather(1, both.abs().argmax(dim=1, keepdim=True))[:, 0] * torch.from_numpy(graph.weights)
    strength *= gates.trust + _CORRELATION_BONUS * correlation**2
    shares = (evidence.noise * (_HALF_SATURATION + _total_per_gene(graph, strength))).rsqrt()
    edge_weight = max(gates.trust, _LEAST_TRUST) * strength * shares[pairs].prod(dim=1)
    return GraphLayer(pairs, edge_weight, opened.amax(dim=1).sqrt() / evidence.noise)


def _total_per_gene(graph: GeneGraph, per_edge: Tensor) -> Tensor:
    sums = np.bincount(graph.pairs.ravel(), np.repeat(per_edge.abs().numpy(), 2), len(graph.genes))
    return torch.from_numpy(sums).float()
