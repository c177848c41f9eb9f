"""A model as PyG's explainers expect it, and running one of them. Importing this imports PyG, which is slow."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.explain import ExplainerConfig, ModelConfig
from torch_geometric.nn import MessagePassing

from gxai.core.errors import InputError
from gxai.models.propagation import is_same, positions_of
from gxai.probes.own_graph import OwnGraph
from gxai.probes.probe import Probe

_TASK = ModelConfig("multiclass_classification", "graph", "raw")


class OneGraph(nn.Module):
    """One sample's logits from genes x features, which are measured from `origin`, so that a mask of 0 leads there."""

    def __init__(self, probe: Probe, origin: Tensor) -> None:
        super().__init__()
        self.origin, self.n_kinds = origin, probe.n_kinds
        # PyG's explainers leave their masks on a model, so each gets its own.
        self.network: Any = (
            _Gated(probe.graph) if isinstance(probe.graph, OwnGraph) else deepcopy(probe.network)
        )
        self.edge_index = self.body.edge_index
        self.eval()

    @property
    def body(self) -> Any:
        return self.network if isinstance(self.network, _Gated) else self.network[0]

    @property
    def layers(self) -> list[Any]:
        return [each for each in self.modules() if isinstance(each, MessagePassing)]

    def nodes(self, row: Tensor) -> Tensor:
        return (row - self.origin).view(-1, self.n_kinds)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        if isinstance(self.network, _Gated):
            return self.network(x, edge_index, self.origin)
        output = self.body.plain(self.origin + x.ravel(), edge_index)[None]
        return nn.Sequential(*list(self.network)[1:])(output)

    def show_widths(self, x: Tensor) -> None:
        """PyG's GraphMask sizes its gates by these. Where a layer's messages have another width, it trains none of them."""

        def state(layer: Any, _: Any, messages: Tensor) -> None:
            widths[layer] = messages.shape[-1]

        widths: dict[Any, int] = {}
        hooks = [each.register_message_forward_hook(state) for each in self.layers]
        self(x, self.edge_index)
        for hook in hooks:
            hook.remove()
        for layer, width in widths.items():
            layer.in_channels = layer.out_channels = width


class _Tap(MessagePassing):
    """It sends 1 along each edge, and keeps what PyG's mask leaves of that. Its output is the genes' states."""

    def forward(self, states: Tensor, edge_index: Tensor) -> Tensor:
        self.propagate(edge_index, x=torch.ones_like(states[:, :1]))
        return states

    def aggregate(self, inputs: Tensor) -> Tensor:
        self.kept = inputs[:, 0]
        return inputs


class _Gated(nn.Module):
    """gxai's own GNN, with PyG's mask on all that an edge does. Its trained messages would otherwise be out of reach."""

    def __init__(self, graph: OwnGraph) -> None:
        super().__init__()
        self.graph, self.tap, self.edge_index = graph, _Tap(), graph.layer.edge_index
        self._slots = torch.arange(graph.n_edges, device=graph.pairs.device).repeat(2)

    def forward(self, x: Tensor, edge_index: Tensor, origin: Tensor) -> Tensor:
        graph, slots, values = self.graph, self._slots, origin[:, None] + x.detach()
        if not is_same(edge_index, self.edge_index):
            slots = positions_of(edge_index, graph.pairs, len(x))
        self.tap(torch.cat([values, graph.averaging @ values], dim=1), edge_index)
        kept = x.new_zeros(graph.n_edges + 1).index_add(0, slots, self.tap.kept / 2)
        del self.tap.kept  # or the module could not be copied
        return graph.masked_logits(x, origin[None], kept[graph.active, None])


def connect(algorithm: Any, *, with_genes: bool) -> None:
    """With masks on genes and on edges, or on as much as it takes."""
    masks = [
        ("attributes", "object"),
        ("object", "object"),
        (None, "object"),
        ("attributes", None),
        ("object", None),
    ]
    for (nodes, edges), kind in product(masks[0 if with_genes else 2 :], ("phenomenon", "model")):
        with suppress(ValueError), _quiet():
            algorithm.connect(ExplainerConfig(kind, nodes, edges), _TASK)
            return
    raise InputError(f"{type(algorithm).__name__} does not explain the classification of whole graphs.")


def on_pairs(mask: Tensor, edge_index: Tensor, pairs: Tensor, n_genes: int) -> Tensor:
    """An undirected edge gets the mean of its two directions."""
    slots = positions_of(edge_index, pairs, n_genes)
    return mask.new_zeros(len(pairs) + 1).scatter_reduce(0, slots, mask, "mean", include_self=False)[:-1]


@contextmanager
def _quiet() -> Iterator[None]:
    """PyG logs each setting that an algorithm declines."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(before)
