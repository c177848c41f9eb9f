"""The edges of any PyG model, reached through its messages.

An edge is known by its two ends. PyG's own masks go by position, which is lost when a layer adds or drops edges.
"""

from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from math import ceil
from typing import Any

import torch
from torch import Tensor, nn

from gxai.core.errors import InputError
from gxai.core.memory import blocks
from gxai.models.foreign import ForeignNetwork
from gxai.models.graph_model import GraphModel
from gxai.models.propagation import Sent, Terms, difference, is_same, positions_of
from gxai.probes.probe import Score
from gxai.probes.removal import Removal

_GENE_STEPS_PER_PIECE, _PIECES_AT_ONCE = 6, 4


class AnyGraph:
    """The general path: whole passes through the network."""

    is_linear = False

    def __init__(self, network: ForeignNetwork) -> None:
        body, *others = network
        assert isinstance(body, GraphModel)
        self.network, self.body, self.head = network, body, nn.Sequential(*others)
        self.pairs, self.n_edges = body.pairs, len(body.pairs)
        self.active = torch.arange(self.n_edges, device=self.pairs.device)
        self.needs_draws = network.configuration["kind"] != "standard"
        self._baseline: tuple[Tensor, list[Sent]] | None = None
        self._known: dict[int, tuple[Tensor, Tensor]] = {}

    def _slots(self, number: int, sent: Sent) -> Tensor | None:
        """Each message's edge, or `n_edges` if it has none. None after pooling, when the same numbers mean other nodes."""
        if sent.n_nodes is not None and sent.n_nodes < self.body.n_genes:
            return None
        if number not in self._known or not is_same(self._known[number][0], sent.edge_index):
            slots = positions_of(sent.edge_index, self.pairs, self.body.n_genes)
            self._known[number] = sent.edge_index, slots
        return self._known[number][1]

    def _messages(self, x: Tensor) -> list[Sent]:
        rounds: list[Sent] = []

        def keep(_: int, sent: Sent) -> Terms:
            rounds.append(sent)
            return [(None, sent)]

        with torch.no_grad():
            self.body.one(x, keep)
        if not rounds:
            raise InputError("The model has no PyG message passing to explain. Wrap it without `edge_index`.")
        return rounds

    def _of_baseline(self, x: Tensor) -> list[Sent]:
        if self._baseline is None or not torch.equal(self._baseline[0], x):
            self._baseline = x.clone(), self._messages(x)
        return self._baseline[1]

    def _moved(self, x: Tensor, shares: Tensor, to: list[Sent], away: list[Sent] | None = None) -> Tensor:
        """One sample's outputs, with a share of (`to` less `away`) added to each edge's messages. By default `away` is its own."""
        shares = torch.cat([shares, shares.new_zeros(1)])

        def change(number: int, sent: Sent) -> Terms:
            slots, others = self._slots(number, sent), [each[number] for each in (to, away or to)]
            if slots is None or not all(is_same(sent.edge_index, each.edge_index) for each in others):
                return [(None, sent)]
            own = shares.index_select(0, slots)
            if away is not None:
                return [(None, sent), *difference(others[0], others[1], own)]
            if sent.weights is not others[0].weights:
                return [(1 - own, sent), (own, others[0])]
            # The first term may serve all samples.
            return [(None, others[0]), *difference(sent, others[0], 1 - own)]

        return self.body.one(x, change)

    def removal(self, x: Tensor, baseline: Tensor) -> Removal:
        work = partial(self._moved, to=self._of_baseline(baseline))
        edges = torch.arange(self.n_edges, device=x.device)
        nowhere = torch.zeros_like(edges)[:, None]

        def finish(states: Tensor) -> Tensor:
            return self.head(self.body.each(work, x.expand(len(states), -1), states))

        return Removal(x.new_empty(1, 0), nowhere, nowhere.float(), edges, finish, self.body.row_values)

    def masked_logits(self, change: Tensor, drawn: Tensor, edges: Tensor) -> Tensor:
        inputs, removed = (drawn + change.T).contiguous(), (1 - edges.T).contiguous()
        if not drawn.stride(0):  # one row for all
            shared = partial(self._moved, to=self._of_baseline(drawn[0]))
            return self.head(self.body.each(shared, inputs, removed))

        def work(x: Tensor, shares: Tensor, start: Tensor) -> Tensor:
            return self._moved(x, shares, self._messages(start))

        return self.head(self.body.each(work, inputs, removed, drawn))

    def conductance(
        self, start: Tensor, change: Tensor, slope: Tensor, score: Score, steps: Tensor
    ) -> Tensor:
        """Over pieces of the way: the gradient in an edge's messages at the middle, times their move from end to end."""
        credit = change.new_zeros(len(change), self.n_edges)
        for n_steps in steps.unique().tolist():
            n_pieces = ceil(n_steps / _GENE_STEPS_PER_PIECE)
            rows, ends = (steps == n_steps).nonzero()[:, 0], torch.linspace(0, 1, n_pieces + 1).tolist()
            for part in blocks(n_pieces, 1, _PIECES_AT_ONCE):
                work = partial(self._pieces, start, ends[part.start : part.stop + 1])
                for some in (rows[each] for each in blocks(len(rows), self.body.row_values)):
                    shares = torch.zeros_like(credit[some], requires_grad=True)
                    total = score(self.head(self.body.each(work, change[some], shares).flatten(0, 1))).sum()
                    if total.requires_grad:
                        credit[some] += torch.autograd.grad(total, shares)[0]
        return credit

    def _pieces(self, start: Tensor, ends: list[float], way: Tensor, shares: Tensor) -> Tensor:
        knots = [(time, self._messages(start + time * way)) for time in ends]
        return torch.stack(
            [
                self._moved(start + (t + u) / 2 * way, shares, later, earlier)
                for (t, earlier), (u, later) in pairwise(knots)
            ]
        )

    def activation_scores(self, x: Tensor, baseline: Tensor, score: Score) -> Tensor:
        seen: list[Tensor] = []
        n_genes = self.body.n_genes

        def keep(_: nn.Module, __: Any, output: Tensor) -> Tensor:
            if output.shape[0] == n_genes:  # not after pooling
                seen.append(output)
            return output.clone()  # which the model may change in place

        with ExitStack() as hooks:
            for layer in self.body.layers:
                hooks.enter_context(layer.register_forward_hook(keep))
            self.network(baseline[None])
            if not seen:
                raise InputError(
                    "No message-passing layer of the model gives a row per gene, as Grad-CAM needs."
                )
            start, result = seen[-1], x.new_empty(len(x), n_genes)
            for row in range(len(x)):
                seen.clear()
                output = score(self.network(x[row, None].clone().requires_grad_())).sum()
                (slope,) = torch.autograd.grad(output, seen[-1])
                result[row] = (slope * (seen[-1].detach() - start)).reshape(n_genes, -1).sum(dim=1)
        return result
