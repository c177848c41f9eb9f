"""GNNExplainer (Ying et al., 2019) on a gene graph."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from torch import Tensor

from gxai.attribute.masks import cross_entropy, learn_masks, prune_masks
from gxai.attribute.method import Batch, Method, Scores
from gxai.attribute.outputs import log_odds
from gxai.attribute.subgraph import best_subgraph
from gxai.core.errors import check_counts, check_size, known_names
from gxai.core.ranking import best_first

USUAL_GENES, USUAL_EDGES = 30, 60


@dataclass(frozen=True)
class GeneGraphExplainer(Method):
    """The small, connected subgraph that keeps the prediction best (Ying et al., 2019).

    Each step draws a training sample z from the baseline's population. A masked gene moves towards
    it, x' = z + (x - z) * mask, and a masked edge moves towards carrying z's message. The subgraph's
    genes and edges score above 0.5. The others are ranked below that, or score 0 where a limit is given.

    Options:
        steps: optimiser steps.
        sparsity: divides the usual size of 30 genes and 60 edges; for soft masks, the size penalty.
        max_edges: K_M, the most edges that the subgraph may have.
        max_genes: K_F, the same for genes.
        masks: "subgraph", or "soft" for masks that stop short of 0 and 1 and need not be connected.
    """

    name = "gnnexplainer"
    needs_graph = True
    signed = False
    yields_edges = True
    random = True
    neutral = 0.5

    steps: int = 12
    sparsity: float = 1.0
    max_edges: int | None = None
    max_genes: int | None = None
    masks: str = "subgraph"

    def check(self) -> None:
        check_counts(steps=self.steps or 0, max_edges=self.max_edges, max_genes=self.max_genes)
        check_size(sparsity=self.sparsity or 0)
        known_names("kind of masks", self.masks, ("subgraph", "soft"))

    def compute(self, batch: Batch) -> Scores:
        assert batch.probe.graph is not None
        draws = np.stack([batch.baseline.draws(self.steps, each) for each in batch.generators], axis=1)
        sizes = batch.inputs.shape[1], batch.probe.graph.n_edges
        starts = [batch.inputs.new_zeros(size, len(batch.inputs)) for size in sizes]
        return (self._soft if self.masks == "soft" else self._subgraph)(batch, draws, starts)

    def _soft(self, batch: Batch, draws: np.ndarray, starts: list[Tensor]) -> Scores:
        genes, edges = learn_masks(
            lambda step, masks: cross_entropy(
                _logits(batch, batch.baseline.take(draws[step]), *masks), batch.target
            ),
            starts,
            self.steps,
            self.sparsity,
        )
        _keep_best(genes.T, self.max_genes, batch.generators)
        _keep_best(edges.T, self.max_edges, batch.generators)
        return Scores(genes.T, edges.T, _kept(batch, genes, edges))

    def _subgraph(self, batch: Batch, draws: np.ndarray, starts: list[Tensor]) -> Scores:
        assert batch.probe.graph is not None
        limits = self.max_genes, self.max_edges
        usual = ceil(USUAL_GENES / self.sparsity), ceil(USUAL_EDGES / self.sparsity)
        budgets = [limit or size for limit, size in zip(limits, usual, strict=True)]

        def gain(step: int, masks: list[Tensor]) -> Tensor:
            # Every other draw is the last one mirrored in the baseline, which cancels most of their noise.
            drawn = batch.baseline.take(draws[step // 2])
            drawn = 2 * batch.baseline.mean - drawn if step % 2 else drawn
            return log_odds(_logits(batch, drawn, *masks), batch.target)

        found = prune_masks(gain, [each.fill_(1) for each in starts], budgets, self.steps)
        inside, pairs = [torch.zeros_like(each) for each in starts], batch.probe.graph.pairs.cpu().numpy()
        for sample, merits in enumerate(
            zip(*(merit.T.contiguous().cpu().numpy() for _, merit in found), strict=True)
        ):
            for marks, chosen in zip(
                inside, best_subgraph(merits[0], merits[1], pairs, *budgets), strict=True
            ):
                marks[chosen, sample] = 1
        genes, edges = (
            mask.add_(marks).mul_(marks / 2 if limit else 0.5).T
            for (mask, _), marks, limit in zip(found, inside, limits, strict=True)
        )
        sizes = {"n_genes": inside[0].sum(dim=0).long(), "n_edges": inside[1].sum(dim=0).long()}
        return Scores(genes, edges, _kept(batch, *inside) | sizes)


def _logits(batch: Batch, drawn: Tensor, genes: Tensor, edges: Tensor) -> Tensor:
    assert batch.probe.graph is not None
    return batch.probe.graph.masked_logits(genes * (batch.inputs - drawn).T.contiguous(), drawn, edges)


def _kept(batch: Batch, genes: Tensor, edges: Tensor) -> dict[str, Tensor]:
    """With all else at the baseline: the probability, and the share of its rise from the baseline's in log-odds."""
    mean = batch.baseline.mean.expand_as(batch.inputs)
    masked = _logits(batch, mean, genes, edges)
    start, whole = (log_odds(batch.probe.logits(each), batch.target) for each in (mean[:1], batch.inputs))
    share = (log_odds(masked, batch.target) - start) / (whole - start).where(whole > start, torch.nan)
    return {"masked_probability": masked.softmax(dim=1)[:, batch.target], "share_kept": share}


def _keep_best(masks: Tensor, limit: int | None, generators: list[np.random.Generator]) -> None:
    if limit is not None:
        for mask, random in zip(masks, generators, strict=True):
            mask[best_first(mask.cpu().numpy(), random.permutation(len(mask)))[limit:]] = 0
