"""Shortcuts through gxai's own GNN, whose hidden values are linear in what each edge carries."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from gxai.models.graph_weights import link_values
from gxai.models.network import GeneNetwork
from gxai.models.sparse import SparseRows
from gxai.probes.probe import Probe, Score
from gxai.probes.quadrature import gauss_legendre
from gxai.probes.removal import Removal


class OwnGraph:
    """hidden = averaged(x) @ node_weights + products(x) @ product_weights, and logits = head(hidden).

    The default GNN's readout has the rank of its few scores, so `hidden` is in a basis of what the readout can give.
    """

    is_linear = True  # but for a few links and the head, so that a mean can stand for its samples
    needs_draws = False

    def __init__(self, network: GeneNetwork) -> None:
        self.network, self.layer = network, network.graph_layer
        weights, basis = _factorised(network.readout.weight.detach().T)
        self.head = lambda hidden: network.head(torch.addmm(network.readout.bias.detach(), hidden, basis))
        self.width, n_genes = len(basis), len(self.layer.self_weight)
        self.n_edges, self.pairs = len(self.layer.edge_weight), self.layer.pairs.contiguous()
        self.source, self.target = self.layer.edge_index[:, : self.n_edges]
        parts = weights.contiguous().tensor_split([n_genes, n_genes + len(self.layer.interacting)])
        self.node_weights, self.product_weights, self.pooled_weights = parts
        self.averaging: SparseRows = self.layer.averaging()
        self.ends = self.layer.pairs[self.layer.interacting]
        direct, self._slots = self.ends.unique(return_inverse=True)
        row_values = 32 * (basis.shape[1] + len(direct))
        # The averaging is symmetric, so this is each gene's effect through itself and its neighbours.
        self.probe = Probe(self.averaging @ self.node_weights, direct, self._finish, row_values, self)

    def _finish(self, lifted: Tensor) -> Tensor:
        return self.head(self._hidden(lifted))

    def _hidden(self, lifted: Tensor) -> Tensor:
        hidden, direct = lifted.tensor_split([self.width], dim=-1)
        if not len(self.ends):
            return hidden
        return hidden + self._products(direct, self._slots) @ self.product_weights

    def _products(self, x: Tensor, ends: Tensor) -> Tensor:
        return link_values(x[..., ends], self.layer.bends)

    def removal(self, x: Tensor, baseline: Tensor) -> Removal:
        start, change = self._hidden(self.probe.lift(x)), baseline - x
        sent = change.take(self._senders).mul_(self.layer.edge_weight[:, None])
        moved = self._products(baseline, self.ends) - self._products(x, self.ends)
        effects = moved[:, None] * self.product_weights

        def finish(state: Tensor) -> Tensor:
            hidden, removed = state.tensor_split([len(start)], dim=1)
            return self.head((start + hidden).addmm_(removed, effects))

        return Removal(
            self.node_weights, self.pairs, sent, self.layer.interacting, finish, self.probe.row_values
        )

    def masked_logits(self, change: Tensor, drawn: Tensor, edges: Tensor) -> Tensor:
        return self.head(self.masked_hidden(change, drawn, edges))

    def masked_hidden(self, change: Tensor, drawn: Tensor, edges: Tensor) -> Tensor:
        nodes = _Passing.apply(change, edges, self._averaged)
        hidden = self._hidden(self.probe.lift(drawn)) + (self.node_weights.T @ nodes).T
        if len(self.ends):
            products = self._products(drawn + change.T, self.ends) - self._products(drawn, self.ends)
            kept = edges[torch.searchsorted(self.active, self.layer.interacting)]
            hidden = hidden + (kept.T * products) @ self.product_weights
        return hidden

    def conductance(
        self, start: Tensor, change: Tensor, slope: Tensor, score: Score, steps: Tensor
    ) -> Tensor:
        on_nodes, sent = self.node_weights @ slope[:, : self.width].T, change.T.contiguous()
        edges = on_nodes.index_select(0, self.source).mul_(sent.index_select(0, self.target))
        edges.addcmul_(on_nodes.index_select(0, self.target), sent.index_select(0, self.source))
        edges = edges.mul_(self.layer.edge_weight[:, None]).T
        if len(self.ends):
            for row, n_steps in enumerate(steps.tolist()):
                edges[row, self.layer.interacting] += self._product_credit(start, change[row], score, n_steps)
        return edges

    def _product_credit(self, start: Tensor, change: Tensor, score: Score, n_steps: int) -> Tensor:
        times, weights = gauss_legendre(n_steps, start.device)
        lifted = self.probe.lift(start) + times[:, None] * self.probe.lift(change)
        slopes = self.probe.slope(lifted, score)[:, : self.width] @ self.product_weights.T
        # The derivative of a link's value along the way.
        steps = change[self.ends].flip(1) - 2 * self.layer.bends[:, None] * change[self.ends]
        rates = ((start[self.ends] + times[:, None, None] * change[self.ends]) * steps).sum(dim=2)
        return weights @ (slopes * rates)

    def activation_scores(self, x: Tensor, baseline: Tensor, score: Score) -> Tensor:
        slope = self.probe.slope(self.probe.lift(x), score)[:, : self.width]
        return ((self.node_weights @ slope.T) * (self.averaging @ (x - baseline).T)).T

    @cached_property
    def active(self) -> Tensor:
        """Most edges of the default GNN have no weight."""
        return (self.layer.edge_weight != 0).index_fill_(0, self.layer.interacting, True).nonzero()[:, 0]

    @cached_property
    def _averaged(self) -> "_Averaging":
        return _Averaging(
            self.pairs[self.active], self.layer.edge_weight[self.active], self.layer.self_weight
        )

    @cached_property
    def _senders(self) -> Tensor:
        return self.pairs.flip(1)


def _factorised(weights: Tensor) -> tuple[Tensor, Tensor]:
    """As coordinates times a basis with orthonormal rows, which leaves out only rounding errors."""
    exact = weights.double()
    variances, directions = torch.linalg.eigh(exact.T @ exact)
    basis = directions[:, variances >= 1e-12 * variances[-1]].to(weights)
    return weights @ basis, basis.T


class _Averaging:
    """The layer's weighted sum, given what each edge's two ends send."""

    def __init__(self, pairs: Tensor, weights: Tensor, self_weights: Tensor) -> None:
        self.ends, self.weights, self._self_weights = pairs.T.contiguous(), weights, self_weights
        edges = torch.arange(len(pairs), device=pairs.device)
        self._sums = [SparseRows.of(end, edges, weights, len(self_weights)) for end in self.ends]

    def at_ends(self, values: Tensor) -> list[Tensor]:
        return [values.index_select(0, end) for end in self.ends]

    def __call__(self, own: Tensor, from_source: Tensor, from_target: Tensor) -> Tensor:
        at_source, at_target = self._sums
        heard = (at_target @ from_source).add_(at_source @ from_target)
        return heard.addcmul_(self._self_weights[:, None], own)


class _Passing(torch.autograd.Function):
    """The averaging with a mask per edge and sample. Autograd's own backward pass would scatter, which is slow."""

    @staticmethod
    def forward(context: Any, x: Tensor, masks: Tensor, averaged: _Averaging) -> Tensor:
        context.averaged, (x_source, x_target) = averaged, averaged.at_ends(x)
        context.save_for_backward(masks, x_source, x_target)
        return averaged(x, x_source * masks, x_target * masks)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, Tensor, None]:
        averaged, (masks, x_source, x_target) = context.averaged, context.saved_tensors
        at_source, at_target = averaged.at_ends(slope := slope.contiguous())
        on_masks = (at_source * x_target).addcmul_(at_target, x_source).mul_(averaged.weights[:, None])
        return averaged(slope, at_source.mul_(masks), at_target.mul_(masks)), on_masks, None
