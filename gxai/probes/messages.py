"""Changing a PyG model's messages, each known by the two ends of its edge.

PyG's own masks go by position, which is lost when a layer moves, adds or drops edges, as with self-loops.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

from gxai.core.errors import InputError

# From a set of messages' number, those messages (a row each), and the edge of each, to new messages.
# A layer with `decomposed_layers` sends several sets in one round.
Change = Callable[[int, Tensor, Tensor], Tensor]


def edge_keys(edge_index: Tensor, n_nodes: int) -> Tensor:
    """One number for both directions of an edge."""
    return edge_index.amin(dim=0) * n_nodes + edge_index.amax(dim=0)


@contextmanager
def changed_messages(
    layers: Iterable[MessagePassing], keys: Tensor, n_nodes: int, change: Change
) -> Iterator[dict[MessagePassing, Tensor]]:
    """An edge is a position in the sorted `keys`, or their number for any other. Gives each layer's last edges."""
    edges: dict[MessagePassing, Tensor] = {}
    numbers, padded = count(), torch.cat([keys, keys.new_full((1,), -1)])

    def before(layer: MessagePassing, inputs: Any) -> None:
        edge_index, _, arguments = inputs
        if not isinstance(edge_index, Tensor) or edge_index.layout != torch.strided:
            raise InputError(
                "The model passes messages by a sparse matrix, so its edges cannot be explained."
            )
        own = edge_keys(edge_index, n_nodes)
        slots = torch.searchsorted(keys, own)
        is_known = (padded[slots] == own) & (not _is_pooled(layer, arguments, n_nodes))
        edges[layer] = slots.where(is_known, len(keys))

    def after(layer: MessagePassing, _: Any, sent: Tensor) -> Tensor:
        return change(next(numbers), sent.movedim(layer.node_dim, 0), edges[layer]).movedim(0, layer.node_dim)

    with ExitStack() as undo:
        for layer in layers:
            undo.callback(setattr, layer, "fuse", layer.fuse)
            layer.fuse = False  # or it might add its messages up without making them
            undo.enter_context(layer.register_propagate_forward_pre_hook(before))
            undo.enter_context(layer.register_message_forward_hook(after))
        yield edges


def _is_pooled(layer: MessagePassing, arguments: dict[str, Any], n_nodes: int) -> bool:
    """After pooling, the same numbers mean other nodes."""
    nodes = arguments.get("x", arguments.get("value"))
    nodes = nodes[0] if isinstance(nodes, tuple | list) else nodes
    return isinstance(nodes, Tensor) and nodes.size(layer.node_dim) < n_nodes


def along(per_edge: Tensor, messages: Tensor) -> Tensor:
    return per_edge.reshape(-1, *[1] * (messages.ndim - 1))
