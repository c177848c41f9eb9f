"""The GNN's layer as PyG's message passing, for an estimator that a user holds."""

from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

from gxai.models.graph_weights import GraphWeights


class GraphLayer(GraphWeights, MessagePassing):
    """PyG's masks and hooks apply to it."""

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
