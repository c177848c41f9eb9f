"""One round of message passing over the gene graph."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

from gxai.core.gene_graph import GeneGraph
from gxai.core.memory import blocks
from gxai.models.evidence import Evidence
from gxai.models.sparse import SparseRows

# Even a graph that is not trusted carries a little, so that its edges can be ranked.
_LEAST_TRUST, _LEAST_OPEN = 0.05, 1e-4
_CORRELATION_BONUS = 8.0
# However many its neighbours, together they weigh about as much as the gene itself. At this strength, half.
_HALF_SATURATION = 4.0


class GraphLayer(MessagePassing):
    """Samples x genes in; the same out, each gene a weighted sum of itself and its neighbours.

    Along the edges listed in `interacting`, messages also multiply their two ends. Those products
    are appended as columns of their own, so that the readout has a weight for each such edge.
    """

    edge_index: Tensor
    edge_weight: Tensor
    self_weight: Tensor
    interacting: Tensor

    def __init__(
        self, pairs: Tensor, edge_weight: Tensor, self_weight: Tensor, interacting: Tensor | None = None
    ) -> None:
        super().__init__(aggr="sum", node_dim=0)
        self.register_buffer("edge_index", torch.cat([pairs, pairs.flip(1)]).T.contiguous(), persistent=False)
        self.register_buffer("edge_weight", edge_weight)
        self.register_buffer("self_weight", self_weight)
        self.register_buffer("interacting", pairs.new_empty(0) if interacting is None else interacting)

    @property
    def pairs(self) -> Tensor:
        """Each undirected edge once."""
        return self.edge_index[:, : len(self.edge_weight)].T

    def averaging(self) -> SparseRows:
        """The layer's linear part, as a symmetric genes x genes matrix."""
        places, values = self._places, torch.cat([self.edge_weight.repeat(2), self.self_weight])
        columns, order, starts = (
            each.to(values.device) for each in (places.columns, places.values, places.starts)
        )
        return SparseRows(columns, values[order], starts)

    @cached_property
    def _places(self) -> SparseRows:
        """Which weight stands where. Sorting them is slow, and every question to the model needs it."""
        genes = torch.arange(len(self.self_weight), device=self.self_weight.device)
        rows, columns = torch.cat([self.edge_index, genes.expand(2, -1)], dim=1)
        return SparseRows.of(rows, columns, torch.arange(len(rows), device=rows.device), len(genes))

    def features(self, x: Tensor) -> Tensor:
        """What `forward` gives, without holding a message per edge and sample."""
        averaging, result = self.averaging(), x.new_empty(len(x), x.shape[1] + len(self.interacting))
        for rows in blocks(len(x), 4 * x.shape[1]):
            result[rows, : x.shape[1]] = (averaging @ x[rows].T).T
        result[:, x.shape[1] :] = x[:, self.pairs[self.interacting]].prod(dim=2)
        return result

    def forward(self, x: Tensor) -> Tensor:
        # Samples are the channels, so that one copy of the graph serves the whole batch.
        nodes = x.T.contiguous()
        averaged, products = self.propagate(self.edge_index, x=nodes)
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
