"""Standing in for a PyG layer's `propagate`: to make it a sparse product, and to change what its edges carry."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from torch_geometric import nn as pyg
from torch_geometric.nn import MessagePassing

from gxai.core.errors import InputError
from gxai.models.edge_sums import Edges

# In these, a message is the sender's state, times the edge's weight under one of these names if there is any.
_LINEAR = {
    *(pyg.GCNConv, pyg.SAGEConv, pyg.GINConv, pyg.ChebConv, pyg.GATConv, pyg.GATv2Conv),
    *(pyg.GraphConv, pyg.SGConv, pyg.TAGConv, pyg.APPNP, pyg.SimpleConv),
}
_WEIGHTS = ("edge_weight", "norm", "alpha")
_last_edges: WeakKeyDictionary[MessagePassing, tuple[Tensor, Edges]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Sent:
    """One round of messages: a row for each edge; or with `weights`, a row for each node, which its edges carry."""

    edge_index: Tensor
    n_nodes: int | None
    rows: Tensor
    weights: Tensor | None = None


# A round's messages, as a sum of terms that are each scaled edge by edge.
Terms = list[tuple[Tensor | None, Sent]]
Change = Callable[[int, Sent], Terms]


@contextmanager
def rerouted(layers: Iterable[MessagePassing], change: Change | None = None) -> Iterator[None]:
    """`change` is given each round's number and messages. A layer with `decomposed_layers` has several rounds."""
    numbers = count()
    terms = None if change is None else lambda sent: change(next(numbers), sent)
    with ExitStack() as undo:
        for layer in layers:
            if is_linear(layer):
                undo.enter_context(
                    _setting(layer, "propagate", partial(_product, layer, terms, layer.propagate))
                )
            elif terms is not None:
                undo.enter_context(_hooked(layer, terms))
        yield


def is_linear(layer: MessagePassing) -> bool:
    """PyG's own masks, which `explain` switches on, need PyG's own messages."""
    return type(layer) in _LINEAR and layer.aggr in ("add", "sum", "mean") and not layer.explain


@contextmanager
def _setting(layer: MessagePassing, name: str, value: Any) -> Iterator[None]:
    before = {name: vars(layer)[name]} if name in vars(layer) else {}
    vars(layer)[name] = value
    try:
        yield
    finally:
        del vars(layer)[name]
        vars(layer).update(before)


def _product(
    layer: MessagePassing, terms: Callable[[Sent], Terms] | None, own: Callable, edge_index: Any, **given: Any
) -> Tensor:
    states, other = given["x"] if isinstance(given["x"], tuple) else (given["x"],) * 2
    weights = next((given[name] for name in _WEIGHTS if given.get(name) is not None), None)
    has_heads = "alpha" in given
    is_plain = states.ndim == 2 + has_heads and states.dtype == torch.float32 and is_dense(edge_index)
    if not is_plain or given.get("size") or other is None or len(other) != len(states):
        with nullcontext() if terms is None else _hooked(layer, terms):
            return own(edge_index, **given)
    edges = _edges_of(layer, edge_index, len(states))
    weights = torch.ones_like(edges.senders).float() if weights is None else weights.to(states.dtype)
    if layer.aggr == "mean":
        weights = weights.ravel() / edges.receivers.bincount()[edges.receivers]
    sent = Sent(edge_index, len(states), states, weights if has_heads else weights.ravel())
    first, *others = (_summed(edges, *term) for term in (terms(sent) if terms else [(None, sent)]))
    return sum(others, first)


def _summed(edges: Edges, scale: Tensor | None, sent: Sent) -> Tensor:
    assert sent.weights is not None
    weights = sent.weights if scale is None else sent.weights * along(scale, sent.weights)
    if weights.ndim == 1:
        return edges.sums(weights, sent.rows)
    return torch.stack(list(map(edges.sums, weights.unbind(1), sent.rows.unbind(1))), dim=1)


def _edges_of(layer: MessagePassing, edge_index: Tensor, n_nodes: int) -> Edges:
    """Sorting edges is slow, and a layer nearly always gets the same again."""
    before, edges = _last_edges.get(layer, (edge_index, None))
    if edges is None or edges.n_nodes != n_nodes or not is_same(before, edge_index):
        senders, receivers = (
            edge_index.long() if layer.flow == "source_to_target" else edge_index.long().flip(0)
        )
        _last_edges[layer] = edge_index, (edges := Edges(senders, receivers, n_nodes))
    return edges


@contextmanager
def _hooked(layer: MessagePassing, terms: Callable[[Sent], Terms]) -> Iterator[None]:
    seen: list[Any] = []

    def before(_: MessagePassing, inputs: Any) -> None:
        edge_index, _, given = inputs
        if not is_dense(edge_index):
            raise InputError(
                "The model passes messages by a sparse matrix, so its edges cannot be explained."
            )
        nodes = given.get("x", given.get("value"))
        nodes = nodes[0] if isinstance(nodes, tuple | list) else nodes
        seen[:] = edge_index, nodes.size(layer.node_dim) if isinstance(nodes, Tensor) else None

    def after(_: MessagePassing, __: Any, messages: Tensor) -> Tensor:
        parts = terms(Sent(seen[0], seen[1], messages.movedim(layer.node_dim, 0)))
        first, *others = (each.rows if by is None else each.rows * along(by, each.rows) for by, each in parts)
        return sum(others, first).movedim(0, layer.node_dim)

    with (
        _setting(layer, "fuse", False),  # or it might add its messages up without making them
        layer.register_propagate_forward_pre_hook(before),
        layer.register_message_forward_hook(after),
    ):
        yield


def is_dense(edge_index: Any) -> bool:
    return isinstance(edge_index, Tensor) and edge_index.layout == torch.strided


def is_same(first: Tensor, second: Tensor) -> bool:
    return first is second or (first.device == second.device and torch.equal(first, second))


def along(per_edge: Tensor, rows: Tensor) -> Tensor:
    return per_edge.reshape(-1, *[1] * (rows.ndim - 1))


def positions_of(edge_index: Tensor, pairs: Tensor, n_nodes: int) -> Tensor:
    """Where each edge stands among the sorted pairs; failing that, where its opposite does; failing that, their number."""
    keys = torch.cat([pairs[:, 0] * n_nodes + pairs[:, 1], pairs.new_full((1,), n_nodes**2)])
    found = torch.full_like(edge_index[0], len(pairs), dtype=torch.long)
    for first, second in (edge_index.long().flip(0), edge_index.long()):
        slots = torch.searchsorted(keys, own := first * n_nodes + second).clamp(max=len(pairs))
        found = slots.where(keys[slots] == own, found)
    return found
