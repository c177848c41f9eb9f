"""A network seen as a polynomial first layer and a small head.

Up to its first activation, every gxai network is linear in the genes, apart from a few products of
two genes. Attribution can therefore work on a few dozen hidden values, and map the result back to
tens of thousands of genes or edges with one product.
"""

from copy import deepcopy
from functools import cached_property
from typing import Any

import torch
from scipy import sparse
from torch import Tensor

from gxai.models.network import GeneNetwork


class FirstLayer:
    """hidden = bias + x @ gene_weights + products(x) @ product_weights, and logits = head(hidden).

    With a graph, gene_weights is the graph layer's averaging followed by node_weights.
    """

    def __init__(self, network: GeneNetwork) -> None:
        graph: Any = network.graph_layer
        self.graph: Any = graph
        self.head = network.head
        self.bias = network.readout.bias.detach()
        no_edges = torch.empty(0, dtype=torch.long)
        self.pairs: Tensor = no_edges.view(0, 2) if graph is None else graph.pairs.contiguous()
        self.interacting: Tensor = no_edges if graph is None else graph.interacting
        self.product_pairs = self.pairs[self.interacting]
        weights = network.readout.weight.detach().T
        n_genes = len(weights) - len(self.interacting)
        self.node_weights, self.product_weights = weights[:n_genes].contiguous(), weights[n_genes:]

    @cached_property
    def gene_weights(self) -> Tensor:
        """Genes x hidden: each gene's whole linear effect, through itself and through its neighbours."""
        if self.graph is None:
            return self.node_weights
        n_genes = len(self.node_weights)
        ends = tuple(self.graph.edge_index.numpy())
        averaging = sparse.csr_array((self.graph.edge_weight.repeat(2).numpy(), ends), (n_genes, n_genes))
        through_edges = torch.from_numpy(averaging @ self.node_weights.numpy())
        return through_edges.addcmul_(self.graph.self_weight[:, None], self.node_weights)

    @cached_property
    def precise_head(self) -> torch.nn.Module:
        """The head in double precision, where a confident model's probability still has a slope."""
        return deepcopy(self.head).double()

    def products(self, x: Tensor, y: Tensor | None = None) -> Tensor:
        """For each interacting edge, x at its source times y (by default x) at its target."""
        return x[..., self.product_pairs[:, 0]] * (x if y is None else y)[..., self.product_pairs[:, 1]]

    def hidden(self, x: Tensor) -> Tensor:
        """The values that enter the head."""
        return self.bias + x @ self.gene_weights + self.products(x) @ self.product_weights
