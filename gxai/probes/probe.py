"""A model split into a linear map and the rest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import torch
from torch import Tensor

from gxai.core.memory import blocks
from gxai.models.sparse import SparseRows
from gxai.probes.removal import Removal

Score = Callable[[Tensor], Tensor]  # logits to one number per row


class GraphProbe(Protocol):
    """What can be asked of a model's edges. A removed edge carries the baseline's messages, both ways."""

    is_linear: bool
    needs_draws: bool  # whether the mean of a population may be unlike any of its samples, to this model
    n_edges: int
    pairs: Tensor  # edges x 2 genes

    @property
    def active(self) -> Tensor:
        """The positions of the edges that may carry anything. The others need no mask."""

    def removal(self, x: Tensor, baseline: Tensor) -> Removal:
        """The removal of one sample's edges."""

    def masked_logits(self, change: Tensor, drawn: Tensor, edges: Tensor) -> Tensor:
        """Logits at drawn + change, with each edge's messages moved towards drawn's as its mask falls.

        `drawn` has samples as rows; `change` and `edges`, which are the active ones, have them as columns.
        """

    def conductance(
        self, start: Tensor, change: Tensor, slope: Tensor, score: Score, steps: Tensor
    ) -> Tensor:
        """Each edge's credit for the change in its messages on the way from `start` to `start + change`.

        `slope` is the mean gradient in the lifted values on that way, found with `steps` points per sample.
        """

    def activation_scores(self, x: Tensor, baseline: Tensor, score: Score) -> Tensor:
        """For each gene, the gradient at its last activations times their change from the baseline's."""


@dataclass(frozen=True, eq=False)
class Probe:
    """logits = finish(lift(x)), where lift(x) is x @ weights, followed by the `direct` genes as they are.

    Most networks start with a linear map to a few dozen values. Work done on those is mapped back to tens of
    thousands of genes with one product. For any other model, `weights` has no columns and every gene is direct.
    """

    weights: Tensor
    direct: Tensor
    finish: Callable[[Tensor], Tensor]
    row_values: int  # the memory that `finish` needs per row
    graph: GraphProbe | None = None
    network: torch.nn.Module | None = None  # whose layers `finish` calls
    n_kinds: int = 1  # of feature; a row has each gene's in turn

    @property
    def device(self) -> torch.device:
        return self.weights.device

    @cached_property
    def _rows(self) -> Tensor:
        return self.weights.contiguous()

    def lift(self, x: Tensor) -> Tensor:
        return torch.cat([x @ self.weights, x[..., self.direct]], dim=-1)

    def pull(self, slope: Tensor) -> Tensor:
        """Rows of gradients in the lifted values, as gradients in the genes."""
        hidden, direct = slope.tensor_split([self.weights.shape[1]], dim=1)
        return (hidden @ self.weights.T).index_add_(1, self.direct, direct)

    def logits(self, x: Tensor) -> Tensor:
        parts = blocks(len(x), self.row_values)
        return torch.cat([self.finish(self.lift(x[rows].to(self.device))) for rows in parts])

    def slope(self, lifted: Tensor, score: Score) -> Tensor:
        """The score's gradient at each row of lifted values."""
        result = torch.empty_like(lifted)
        for rows in blocks(len(lifted), self.row_values):
            with torch.enable_grad():
                points = lifted[rows].detach().requires_grad_()
                (result[rows],) = torch.autograd.grad(score(self.finish(points)).sum(), points)
        return result

    def gradient(self, x: Tensor, score: Score) -> Tensor:
        """The score's gradient at each row of genes."""
        return self.pull(self.slope(self.lift(x), score))

    def removal(self, x: Tensor, baseline: Tensor, shares: SparseRows | None = None) -> Removal:
        """The removal of one sample's genes, or of units that each hold the given shares of genes."""
        start, change, n_hidden = self.lift(x), baseline - x, self.weights.shape[1]
        scale = torch.cat([change.new_ones(n_hidden), change[self.direct]])
        genes = Removal(
            self._rows,
            torch.arange(len(x), device=self.device)[:, None],
            change[:, None],
            self.direct,
            lambda state: self.finish(torch.addcmul(start, state, scale)),
            self.row_values,
        )
        if self.n_kinds > 1:  # a gene takes all of its features with it
            genes = _grouped(genes, _each_gene(len(x), self.n_kinds, self.device))
        return genes if shares is None else _grouped(genes, shares)


def _each_gene(n_features: int, n_kinds: int, device: torch.device) -> SparseRows:
    features = torch.arange(n_features, device=device)
    return SparseRows(features, torch.ones(n_features, device=device), features[::n_kinds])


def _grouped(genes: Removal, shares: SparseRows) -> Removal:
    n_hidden, slots = genes.table.shape[1], genes.slots[shares.columns]
    found = slots >= 0
    direct, owners = shares.rows()[found].unique(return_inverse=True)
    to_genes = SparseRows.of(slots[found], owners, shares.values[found], len(genes.direct))
    table = replace(shares, values=shares.values * genes.amounts[shares.columns, 0]) @ genes.table

    def finish(state: Tensor) -> Tensor:
        if len(genes.direct):
            state = torch.cat([state[:, :n_hidden], (to_genes @ state[:, n_hidden:].T).T], dim=1)
        return genes.finish(state)

    rows = torch.arange(len(table), device=table.device)[:, None]
    return Removal(table, rows, table.new_ones(len(table), 1), direct, finish, genes.row_values)
