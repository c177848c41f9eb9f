"""A weighted sum over each node's neighbours, as a sparse product that `torch.vmap` and autograd both know."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from gxai.models.sparse import SparseRows


@dataclass(frozen=True, eq=False)
class Edges:
    senders: Tensor
    receivers: Tensor
    n_nodes: int

    @cached_property
    def places(self) -> SparseRows:
        """A row for each receiver, whose values are the edges' positions."""
        positions = torch.arange(len(self.senders), device=self.senders.device)
        rows = SparseRows.of(self.receivers, self.senders, positions, self.n_nodes)
        return SparseRows(rows.columns.int(), rows.values, rows.starts.int())

    @cached_property
    def reversed(self) -> "Edges":
        return Edges(self.receivers, self.senders, self.n_nodes)

    def sums(self, weights: Tensor, states: Tensor) -> Tensor:
        """Nodes x channels, from a weight for each edge and the senders' states. No edge's message is ever held."""
        return _Sums.apply(weights, states, self)

    def product(self, weights: Tensor, states: Tensor) -> Tensor:
        """The same without a gradient. Either may have samples as a further first axis."""
        places = self.places
        weights, states = _paired(weights.index_select(-1, places.values), states, 1)
        if weights.ndim == 1:
            return SparseRows(places.columns, weights, places.starts) @ states
        result = states.new_empty(states.shape)
        for at, own in enumerate(weights):  # one sample's states fit in the cache
            result[at] = SparseRows(places.columns, own, places.starts) @ states[at]
        return result

    def inner(self, at_receivers: Tensor, at_senders: Tensor) -> Tensor:
        """For each edge, the inner product of its two ends' rows."""
        at_receivers, at_senders = _paired(at_receivers, at_senders, 2)
        if at_senders.ndim == 3:
            return torch.stack(list(map(self.inner, at_receivers, at_senders)))
        found = torch.sparse.sampled_addmm(self._pattern, at_receivers, at_senders.T, beta=0).values()
        return found.index_select(0, self._unsorted)

    @cached_property
    def _pattern(self) -> Tensor:
        places, zeros = self.places, torch.zeros(len(self.senders), device=self.senders.device)
        starts = torch.cat([places.starts, places.starts.new_tensor([len(zeros)])])
        with warnings.catch_warnings(action="ignore"):  # that the format is new
            return torch.sparse_csr_tensor(starts, places.columns, zeros, (self.n_nodes,) * 2)

    @cached_property
    def _unsorted(self) -> Tensor:
        return self.places.values.argsort()


def _paired(first: Tensor, states: Tensor, n_axes: int) -> tuple[Tensor, Tensor]:
    """Both with an axis of samples, if either has one. Without it, `first` has `n_axes`."""
    samples = torch.broadcast_shapes(first.shape[:-n_axes], states.shape[:-2])
    return first.expand(*samples, *first.shape[-n_axes:]), states.expand(*samples, *states.shape[-2:])


class _Sums(torch.autograd.Function):
    @staticmethod
    def forward(weights: Tensor, states: Tensor, edges: Edges) -> Tensor:
        return edges.product(weights.detach(), states.detach())

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        weights, states, ctx.edges = inputs
        ctx.save_for_backward(weights, states if ctx.needs_input_grad[0] else None)

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> Any:
        """Autograd sums over the samples for what they share."""
        (weights, states), slope = ctx.saved_tensors, slope.contiguous()
        return (
            ctx.edges.inner(slope, states.detach()) if ctx.needs_input_grad[0] else None,
            ctx.edges.reversed.product(weights.detach(), slope) if ctx.needs_input_grad[1] else None,
            None,
        )

    @staticmethod
    def vmap(_: Any, axes: Any, weights: Tensor, states: Tensor, edges: Edges) -> tuple[Tensor, int]:
        given = zip((weights, states), axes, strict=False)
        return _Sums.apply(
            *(each if axis is None else each.movedim(axis, 0) for each, axis in given), edges
        ), 0
