"""Standing in for a PyG layer's `propagate`: to make it a sparse product, and to change what its edges carry."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from torch_geometric import nn as pyg
from torch_geometric.nn import MessagePassing
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from gxai.core.errors import InputError
from gxai.models.adapters import has_hooks
from gxai.models.edge_sums import Edges

# In these, a message is the sender's state, times the edge's weight under one of these names if there is any.
_LINEAR = {
    *(pyg.GCNConv, pyg.SAGEConv, pyg.GINConv, pyg.ChebConv, pyg.GATConv, pyg.GATv2Conv),
    *(pyg.GraphConv, pyg.SGConv, pyg.TAGConv, pyg.APPNP, pyg.SimpleConv),
}
_WEIGHTS = ("edge_weight", "norm", "alpha")
# Sorting and normalising are slow, and a layer nearly always gets the same graph again.
_sorted: WeakKeyDictionary[MessagePassing, "_Sorted"] = WeakKeyDictionary()
_normalised: WeakKeyDictionary[MessagePassing, Any] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Sent:
    """One round of messages: a row for each edge; or with `weights`, a row for each node, which its edges carry."""

    edge_index: Tensor
    n_nodes: int | None  # 0 if the senders and the receivers are different sets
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
                product = partial(_product, layer, terms, layer.propagate)
                undo.enter_context(_setting(layer, "propagate", product))
                if type(layer) is pyg.GCNConv and not has_hooks(layer.lin):
                    undo.enter_context(_setting(layer, "forward", partial(_convolution, layer)))
            elif terms is not None:
                undo.enter_context(_hooked(layer, terms))
        yield


def forget(layer: MessagePassing) -> None:
    """Or a `cached` layer would answer from its memory of another graph, on another device."""
    if getattr(layer, "cached", False):
        memories = [name for name in vars(layer) if name.startswith("_cached")]
        vars(layer).update(dict.fromkeys(memories), cached=False)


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


def _convolution(
    layer: pyg.GCNConv, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None
) -> Tensor:
    """GCNConv's own steps. But the graph is normalised once, and messages are passed on whichever side has fewer channels."""
    if layer.normalize:
        if layer not in _normalised or not _normalised[layer][0].holds(edge_index, edge_weight):
            options = x.size(layer.node_dim), layer.improved, layer.add_self_loops, layer.flow, x.dtype
            _normalised[layer] = _Seen(edge_index, edge_weight), gcn_norm(edge_index, edge_weight, *options)
        edge_index, edge_weight = _normalised[layer][1]
    if layer.in_channels < layer.out_channels:
        states = layer.lin(layer.propagate(edge_index, x=x, edge_weight=edge_weight))
    else:
        states = layer.propagate(edge_index, x=layer.lin(x), edge_weight=edge_weight)
    return states if layer.bias is None else states + layer.bias


class _Seen:
    """Tensors that something was worked out from. It holds until they are changed, or need a gradient."""

    def __init__(self, *tensors: Tensor | None) -> None:
        self.tensors = tensors  # kept, so that no other gets their ids
        self.marks = self._marks(tensors)

    def holds(self, *tensors: Tensor | None) -> bool:
        return self.marks == self._marks(tensors) and not any(
            needs_gradient for *_, needs_gradient in self.marks
        )

    @staticmethod
    def _marks(tensors: tuple[Tensor | None, ...]) -> list[tuple[int, int, bool]]:
        return [(id(each), each._version, each.requires_grad) for each in tensors if each is not None]  # noqa: SLF001 (torch has no other way)


class _Sorted:
    def __init__(self, given: Tensor, n_nodes: int, flow: str, is_mean: bool) -> None:
        senders, receivers = given.long() if flow == "source_to_target" else given.long().flip(0)
        self.given, self.edges, self.is_mean = given, Edges(senders, receivers, n_nodes), is_mean
        self.edge_index = given[:, self.edges.order]
        self._plain = self.edges.shares if is_mean else self.edges.ones
        self._seen, self._weights = _Seen(), self._plain

    def weights(self, given: Tensor | None, has_heads: bool) -> Tensor:
        """The same tensor again for the same weights."""
        if given is None:
            return self._plain
        if not self._seen.holds(given):
            own = given.index_select(0, self.edges.order).float()
            own = own * along(self._plain, own) if self.is_mean else own
            self._seen, self._weights = _Seen(given), own if has_heads else own.ravel()
        return self._weights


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
    sort = _sorted.get(layer)
    if sort is None or sort.edges.n_nodes != len(states) or not is_same(sort.given, edge_index):
        sort = _sorted[layer] = _Sorted(edge_index, len(states), layer.flow, layer.aggr == "mean")
    sent = Sent(sort.edge_index, len(states), states, sort.weights(weights, has_heads))
    parts = terms(sent) if terms else [(None, sent)]
    return reduce(torch.add, (_summed(sort.edges, *term) for term in parts))


def _summed(edges: Edges, scale: Tensor | None, sent: Sent) -> Tensor:
    assert sent.weights is not None
    weights = sent.weights if scale is None else sent.weights * along(scale, sent.weights)
    if weights.ndim == 1:
        return edges.sums(weights, sent.rows)
    return torch.stack(list(map(edges.sums, weights.unbind(1), sent.rows.unbind(1))), dim=1)


@contextmanager
def _hooked(layer: MessagePassing, terms: Callable[[Sent], Terms]) -> Iterator[None]:
    seen: list[Any] = []

    def before(_: MessagePassing, inputs: Any) -> None:
        edge_index, size, given = inputs
        if not is_dense(edge_index):
            raise InputError(
                "The model passes messages by a sparse matrix, so its edges cannot be explained."
            )
        nodes = given.get("x", given.get("value"))
        sides = nodes if isinstance(nodes, tuple | list) else [nodes]
        counts = [each.size(layer.node_dim) for each in sides if isinstance(each, Tensor)]
        counts += [each for each in size or () if each is not None]
        seen[:] = edge_index, min(counts, default=None) if len(set(counts)) < 2 else 0

    def after(_: MessagePassing, __: Any, messages: Tensor) -> Tensor:
        parts = terms(Sent(seen[0], seen[1], messages.movedim(layer.node_dim, 0)))
        scaled = (each.rows if by is None else each.rows * along(by, each.rows) for by, each in parts)
        return reduce(torch.add, scaled).movedim(0, layer.node_dim)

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


def difference(first: Sent, second: Sent, shares: Tensor) -> Terms:
    """That share of the first less the second. It is one term, unless their edges have different weights."""
    if first.weights is second.weights:
        return [(shares, replace(first, rows=first.rows - second.rows))]
    return [(shares, first), (-shares, second)]


def along(per_edge: Tensor, rows: Tensor) -> Tensor:
    return per_edge.reshape(-1, *[1] * (rows.ndim - 1))


def positions_of(edge_index: Tensor, pairs: Tensor, n_nodes: int) -> Tensor:
    """Where each edge stands among the sorted pairs; failing that, where its opposite does; failing that, their number."""
    keys = torch.cat([pairs[:, 0] * n_nodes + pairs[:, 1], pairs.new_full((1,), n_nodes**2)])
    found = torch.full_like(edge_index[0], len(pairs), dtype=torch.long)
    for first, second in (edge_index.long().flip(0), edge_index.long()):
        slots = torch.searchsorted(keys, own := first * n_nodes + second).clamp(max=len(pairs))
        found = slots.where(keys[slots] == own, found)
    return found.where(edge_index.amax(dim=0) < n_nodes, len(pairs))
