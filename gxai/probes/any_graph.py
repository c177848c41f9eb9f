"""The edges of any PyG model, reached through hooks on its messages."""

from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from gxai.core.errors import InputError
from gxai.probes.messages import Change, along, changed_messages, edge_keys
from gxai.probes.probe import Score
from gxai.probes.quadrature import gauss_legendre
from gxai.probes.removal import Removal


class AnyGraph:
    """The general path: whole passes through the network, one sample at a time."""

    is_linear = False

    def __init__(self, network: nn.Module, edge_index: Tensor, n_genes: int) -> None:
        self.network, self.n_genes = network, n_genes
        self.layers = [module for module in network.modules() if isinstance(module, MessagePassing)]
        self._keys = edge_keys(edge_index[:, edge_index[0] != edge_index[1]], n_genes).unique()
        self.n_edges = len(self._keys)
        self.pairs = torch.stack([self._keys // n_genes, self._keys % n_genes], dim=1)

    def _run(self, x: Tensor, change: Change) -> Tensor:
        """One sample's logits, with every round's messages changed."""
        with changed_messages(self.layers, self._keys, self.n_genes, change) as rounds:
            logits = self.network(x[None])
        if not rounds:
            raise InputError("The model has no PyG message passing to explain. Wrap it without `edge_index`.")
        return logits

    def _messages(self, x: Tensor) -> list[Tensor]:
        sent: list[Tensor] = []

        def keep(_: int, messages: Tensor, __: Tensor) -> Tensor:
            sent.append(messages.detach())
            return messages

        self._run(x, keep)
        return sent

    def _masked(self, x: Tensor, others: list[Tensor], kept: Tensor) -> Tensor:
        kept = torch.cat([kept, kept.new_ones(1)])
        return self._run(x, lambda at, sent, edges: others[at].lerp(sent, along(kept[edges], sent)))

    def removal(self, x: Tensor, baseline: Tensor) -> Removal:
        others, edges = self._messages(baseline), torch.arange(self.n_edges, device=x.device)

        def finish(states: Tensor) -> Tensor:
            return torch.cat([self._masked(x, others, 1 - removed) for removed in states])

        nowhere = torch.zeros_like(edges)[:, None]
        return Removal(x.new_empty(1, 0), nowhere, nowhere.float(), edges, finish, 4 * self.n_edges)

    def masked_logits(self, change: Tensor, drawn: Tensor, edges: Tensor) -> Tensor:
        samples = zip(drawn, change.T, edges.T, strict=True)
        return torch.cat(
            [self._masked(start + way, self._messages(start), kept) for start, way, kept in samples]
        )

    def conductance(
        self, start: Tensor, change: Tensor, slope: Tensor, score: Score, steps: Tensor
    ) -> Tensor:
        credit = change.new_zeros(len(change), self.n_edges)
        for row, way in enumerate(change):
            times, weights = gauss_legendre(int(steps[row]), start.device)
            earlier = self._messages(start)
            for time, end in zip(times, weights.cumsum(dim=0), strict=True):
                later = self._messages(start + end * way)
                moves = [after - before for after, before in zip(later, earlier, strict=True)]
                credit[row] += self._credit(start + time * way, moves, score)
                earlier = later
        return credit

    def _credit(self, x: Tensor, moves: list[Tensor], score: Score) -> Tensor:
        """For each edge, the gradient in its messages times their moves."""
        shares = x.new_zeros(self.n_edges + 1).requires_grad_()
        logits = self._run(x, lambda at, sent, edges: sent + along(shares[edges], sent) * moves[at])
        return torch.autograd.grad(score(logits).sum(), shares)[0][:-1]

    def activation_scores(self, x: Tensor, baseline: Tensor, score: Score) -> Tensor:
        seen: list[Tensor] = []

        def keep(_: nn.Module, __: Any, output: Tensor) -> Tensor:
            if output.shape[0] == self.n_genes:  # not after pooling
                seen.append(output)
            return output.clone()  # which the model may change in place

        with ExitStack() as hooks:
            for layer in self.layers:
                hooks.enter_context(layer.register_forward_hook(keep))
            self.network(baseline[None])
            if not seen:
                raise InputError(
                    "No message-passing layer of the model gives a row per gene, as Grad-CAM needs."
                )
            start, result = seen[-1], torch.empty_like(x)
            for row in range(len(x)):
                seen.clear()
                output = score(self.network(x[row, None].clone().requires_grad_())).sum()
                (slope,) = torch.autograd.grad(output, seen[-1])
                result[row] = (slope * (seen[-1].detach() - start)).reshape(self.n_genes, -1).sum(dim=1)
        return result
