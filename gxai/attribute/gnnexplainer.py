"""GNNExplainer (Ying et al., 2019) on a gene graph."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from gxai.attribute.masks import cross_entropy, learn_masks
from gxai.attribute.method import Batch, Method, Scores, check_counts, check_size
from gxai.core.ranking import best_first


@dataclass(frozen=True)
class GeneGraphExplainer(Method):
    """Small masks on genes and edges that keep the target's cross-entropy low (Ying et al., 2019).

    Each step draws a training sample z from the baseline's population. A masked gene moves towards
    it, x' = z + (x - z) * mask, and a masked edge moves towards carrying z's message.

    Options:
        steps: optimiser steps.
        sparsity: the size penalty, relative to how much the masks move the model's output.
        max_edges: K_M. Beyond this many edges, scores are set to 0.
        max_genes: K_F, the same for genes.
    """

    name = "gnnexplainer"
    needs_graph = True
    signed = False
    yields_edges = True
    random = True
    neutral = 0.5

    steps: int = 30
    sparsity: float = 1.0
    max_edges: int | None = None
    max_genes: int | None = None

    def check(self) -> None:
        check_counts(steps=self.steps or 0, max_edges=self.max_edges, max_genes=self.max_genes)
        check_size(sparsity=self.sparsity or 0)

    def compute(self, batch: Batch) -> Scores:
        graph, inputs = batch.probe.graph, batch.inputs
        assert graph is not None
        draws = np.stack([batch.baseline.draws(self.steps, each) for each in batch.generators], axis=1)

        def masked(drawn: Tensor, genes: Tensor, edges: Tensor) -> Tensor:
            return graph.masked_logits(genes * (inputs - drawn).T.contiguous(), drawn, edges)

        genes, edges = learn_masks(
            lambda step, masks: cross_entropy(masked(batch.baseline.take(draws[step]), *masks), batch.target),
            [inputs.new_zeros(size, len(inputs)) for size in (inputs.shape[1], graph.n_edges)],
            self.steps,
            self.sparsity,
        )
        _keep_best(genes.T, self.max_genes, batch.generators)
        _keep_best(edges.T, self.max_edges, batch.generators)
        kept = masked(batch.baseline.mean.expand_as(inputs), genes, edges)
        return Scores(genes.T, edges.T, {"masked_probability": kept.softmax(dim=1)[:, batch.target]})


def _keep_best(masks: Tensor, limit: int | None, generators: list[np.random.Generator]) -> None:
    if limit is not None:
        for mask, random in zip(masks, generators, strict=True):
            mask[best_first(mask.cpu().numpy(), random.permutation(len(mask)))[limit:]] = 0
