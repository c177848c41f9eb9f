"""The same shortcuts for a GNN that also passes trained messages among a patient's outlying genes."""

from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor

from gxai.models.network import GeneNetwork
from gxai.models.outliers import Patches
from gxai.probes.own_graph import OwnGraph
from gxai.probes.probe import Score
from gxai.probes.quadrature import gauss_legendre
from gxai.probes.removal import Removal

_EDGE_STEPS, _HEAD_STEPS = 24, 16


class OwnOutliers(OwnGraph):
    """Every gene is direct. A removed edge carries what a gene that does not stand out would send, which is nothing."""

    is_linear, needs_draws = False, True

    def __init__(self, network: GeneNetwork) -> None:
        super().__init__(network)
        self.outliers, self._slots = network.outliers, self.ends
        self.active = torch.arange(self.n_edges, device=self.pairs.device)
        genes = torch.arange(len(self.node_weights), device=self.pairs.device)
        self.probe = replace(self.probe, direct=genes, row_values=8 * len(genes))

    def _finish(self, lifted: Tensor) -> Tensor:
        return self.head(self._hidden(lifted) + self.outliers(lifted[:, self.width :]) @ self.pooled_weights)

    def _passed(self, patches: Patches, kept: Tensor | float) -> Tensor:
        return self.outliers.pooled(patches, self.outliers.effects, kept) @ self.pooled_weights

    def removal(self, x: Tensor, baseline: Tensor) -> Removal:
        linear = super().removal(x, baseline)
        direct = torch.cat([linear.direct, self.outliers.patches(x[None]).edges]).unique()

        def finish(state: Tensor) -> Tensor:
            hidden, removed = state.tensor_split([self.width], dim=1)
            patches = self.outliers.patches(x.expand(len(state), -1))
            kept = 1 - removed[patches.owners, torch.searchsorted(direct, patches.edges)]
            links = removed[:, torch.searchsorted(direct, linear.direct)]
            return linear.finish(torch.cat([hidden + self._passed(patches, kept), links], dim=1))

        return replace(linear, direct=direct, finish=finish)

    def masked_hidden(self, change: Tensor, drawn: Tensor, edges: Tensor) -> Tensor:
        patches = self.outliers.patches(drawn + change.T)
        passed = self._passed(patches, edges[patches.edges, patches.owners])
        return super().masked_hidden(change, drawn, edges) + passed

    def conductance(
        self, start: Tensor, change: Tensor, slope: Tensor, score: Score, steps: Tensor
    ) -> Tensor:
        """The trained messages share what the sample loses without them, by Integrated Gradients over their edges."""
        credit = super().conductance(start, change, slope, score, steps)
        patches, hidden = self.outliers.patches(start + change), self._hidden(self.probe.lift(start + change))
        knots = [hidden + self._passed(patches, at / _EDGE_STEPS) for at in range(_EDGE_STEPS + 1)]
        times, weights = gauss_legendre(_HEAD_STEPS, start.device)
        for at, (before, after) in enumerate(pairwise(knots)):
            # A probability can turn far more sharply than the messages do, and the head is cheap.
            points = before.lerp(after, times[:, None, None]).requires_grad_()
            (slopes,) = torch.autograd.grad(score(self.head(points.flatten(0, 1))).sum(), points)
            kept = hidden.new_full(patches.edges.shape, (at + 0.5) / _EDGE_STEPS, requires_grad=True)
            (shares,) = torch.autograd.grad(
                self._passed(patches, kept), kept, torch.tensordot(weights, slopes, 1)
            )
            credit.index_put_((patches.owners, patches.edges), shares / _EDGE_STEPS, accumulate=True)
        return credit

    def activation_scores(self, x: Tensor, baseline: Tensor, score: Score) -> Tensor:
        direct = self.probe.slope(self.probe.lift(x), score)[:, self.width :]
        return super().activation_scores(x, baseline, score) + direct * (x - baseline)
