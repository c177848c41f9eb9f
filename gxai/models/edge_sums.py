"""A weighted sum over each node's neighbours, as a sparse product that `torch.vmap` and autograd both know."""

import warnings
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class Edges:
    """Edges sorted by their receivers. `order` gives their positions as they were given."""

    def __init__(self, senders: Tensor, receivers: Tensor, n_nodes: int) -> None:
        self.order, self.n_nodes = receivers.argsort(stable=True), n_nodes
        self.senders, self.receivers = senders[self.order], receivers[self.order]
        sizes = receivers.bincount(minlength=n_nodes)
        self.ones, self.shares = torch.ones_like(senders).float(), 1 / sizes[self.receivers]
        self._columns = self.senders.int()
        self._bounds = torch.cat([sizes.new_zeros(1), sizes.cumsum(0)]).int()

    def sums(self, weights: Tensor, states: Tensor) -> Tensor:
        """Nodes x channels, from a weight for each sorted edge and the senders' states. No edge's message is ever held."""
        return _Sums.apply(weights, states, self)

    def product(self, weights: Tensor, states: Tensor) -> Tensor:
        """The same without a gradient. Either may have samples as a further first axis."""
        if weights.ndim == 1 and states.ndim == 2:
            return self._bags(self._columns, states, weights)
        if states.shape[-1] == 1:
            # Samples take the place of channels, or there would be no row to add at once.
            columns = states.reshape(-1, self.n_nodes).T.contiguous()
            if weights.ndim == 1:
                return self._bags(self._columns, columns, weights).T[..., None].contiguous()
            messages = weights.T.contiguous() * columns.index_select(0, self.senders)
            return self._bags(self._each, messages, None).T[..., None].contiguous()
        count = len(weights if weights.ndim == 2 else states)
        result = states.new_empty(count, *states.shape[-2:])
        for at, pair in enumerate(zip(states.expand_as(result), weights.expand(count, -1), strict=True)):
            result[at] = self._bags(self._columns, *pair)  # one sample's states fit in the cache
        return result

    def back(self, weights: Tensor, slope: Tensor) -> Tensor:
        """The product with every edge turned round."""
        return self._reversed.product(weights.index_select(-1, self._reversed.order), slope)

    def inner(self, slope: Tensor, states: Tensor) -> Tensor:
        """For each edge, the inner product of its receiver's slope and its sender's state."""
        if slope.ndim == 2:
            return torch.sparse.sampled_addmm(self._pattern, slope, states.T, beta=0).values()
        if states.shape[-1] == 1:
            first, second = (each.reshape(-1, self.n_nodes).T.contiguous() for each in (slope, states))
            return (first.index_select(0, self.receivers) * second.index_select(0, self.senders)).T
        return torch.stack(list(map(self.inner, slope, states.expand_as(slope))))

    def _bags(self, rows: Tensor, table: Tensor, weights: Tensor | None) -> Tensor:
        weights = None if weights is None else weights.contiguous()
        return embedding_bag(
            rows, table.contiguous(), self._bounds[:-1], mode="sum", per_sample_weights=weights
        )

    @cached_property
    def _each(self) -> Tensor:
        return torch.arange(len(self.senders)).to(self._columns)

    @cached_property
    def _reversed(self) -> "Edges":
        return Edges(self.receivers, self.senders, self.n_nodes)

    @cached_property
    def _pattern(self) -> Tensor:
        with warnings.catch_warnings(action="ignore"):  # that the format is new
            return torch.sparse_csr_tensor(self._bounds, self._columns, self.ones, (self.n_nodes,) * 2)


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
            ctx.edges.back(weights.detach(), slope) if ctx.needs_input_grad[1] else None,
            None,
        )

    @staticmethod
    def vmap(_: Any, axes: Any, weights: Tensor, states: Tensor, edges: Edges) -> tuple[Tensor, int]:
        given = zip((weights, states), axes, strict=False)
        samples_first = (each if axis is None else each.movedim(axis, 0) for each, axis in given)
        return _Sums.apply(*samples_first, edges), 0
