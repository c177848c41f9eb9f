"""The GNN's layer as a sparse matrix. A run is trained and explained through this alone, since PyG takes seconds to import."""

from functools import cached_property

import torch
from torch import Tensor, nn

from gxai.core.memory import blocks
from gxai.models.sparse import SparseRows


def link_values(ends: Tensor, bends: Tensor) -> Tensor:
    """x y - bend (x^2 + y^2), from ... x edges x the values of their two genes."""
    first, second = ends.unbind(dim=-1)
    return first * second - bends * (first**2 + second**2)


class GraphWeights(nn.Module):
    """Samples x genes in; the same out, each gene a weighted sum of itself and its neighbours.

    The edges listed in `interacting` are features too: their `link_values` are appended as columns of their own,
    so that the readout has a weight for each.
    """

    edge_index: Tensor
    interacting: Tensor
    bends: Tensor

    def __init__(
        self,
        pairs: Tensor,
        edge_weight: Tensor,
        self_weight: Tensor,
        interacting: Tensor | None = None,
        bends: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.register_buffer("edge_index", torch.cat([pairs, pairs.flip(1)]).T.contiguous(), persistent=False)
        self.edge_weight = nn.Parameter(edge_weight, requires_grad=False)
        self.self_weight = nn.Parameter(self_weight, requires_grad=False)
        self.register_buffer("interacting", pairs.new_empty(0) if interacting is None else interacting)
        self.register_buffer("bends", torch.zeros(len(self.interacting)) if bends is None else bends)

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
        result[:, x.shape[1] :] = link_values(x[:, self.pairs[self.interacting]], self.bends)
        return result

    def forward(self, x: Tensor) -> Tensor:
        return self.features(x)
