"""GNNExplainer (Ying et al., 2019) on a gene graph."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from gxai.attribute.masks import learn_masks
from gxai.attribute.method import Batch, Method, Scores, check_counts
from gxai.core.errors import InputError
from gxai.core.ranking import best_first
from gxai.models.first_layer import FirstLayer


@dataclass(frozen=True)
class GNNExplainer(Method):
    """Small masks on genes and edges that keep the target's cross-entropy low.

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
    neutral = 0.5

    steps: int = 30
    sparsity: float = 1.0
    max_edges: int | None = None
    max_genes: int | None = None

    def __post_init__(self) -> None:
        check_counts(steps=self.steps or 0, max_edges=self.max_edges, max_genes=self.max_genes)
        if not 0 < self.sparsity < np.inf:
            raise InputError(f"`sparsity` must be above 0, not {self.sparsity!r}.")

    def compute(self, batch: Batch) -> Scores:
        layer, inputs = batch.layer, batch.inputs.T.contiguous()
        draws = np.stack([_cycle(batch.baseline.size, self.steps, each) for each in batch.generators], axis=1)

        def logits(step: int, masks: list[Tensor]) -> Tensor:
            return masked_logits(layer, inputs, batch.baseline.take(draws[step]), *masks)

        genes, edges = learn_masks(
            logits,
            [len(inputs), len(layer.pairs)],
            len(batch.inputs),
            batch.target,
            self.steps,
            self.sparsity,
        )
        genes = _keep_best(genes.T, self.max_genes, batch.generators)
        edges = _keep_best(edges.T, self.max_edges, batch.generators)
        kept = masked_logits(layer, inputs, batch.baseline.mean.expand_as(batch.inputs), genes.T, edges.T)
        return Scores(genes, edges, {"masked_probability": kept.softmax(dim=1)[:, batch.target]})


def masked_logits(layer: FirstLayer, inputs: Tensor, drawn: Tensor, genes: Tensor, edges: Tensor) -> Tensor:
    """The model's output under the masks. `drawn` has samples as rows, and the others as columns."""
    change = genes * (inputs - drawn.T)
    source, target = layer.pairs.T.contiguous()
    passed = edges * layer.graph.edge_weight[:, None]
    nodes = layer.graph.self_weight[:, None] * change
    nodes = nodes.index_add_(0, target, passed * change.index_select(0, source))
    nodes = nodes.index_add_(0, source, passed * change.index_select(0, target))
    hidden = layer.hidden(drawn) + nodes.T @ layer.node_weights
    if len(layer.interacting):
        products = layer.products(drawn + change.T) - layer.products(drawn)
        hidden = hidden + (edges[layer.interacting].T * products) @ layer.product_weights
    return layer.head(hidden)


def _cycle(size: int, count: int, random: np.random.Generator) -> np.ndarray:
    """Draws that repeat a member only after all have had a turn."""
    return np.resize(random.permutation(size), count)


def _keep_best(masks: Tensor, limit: int | None, generators: list[np.random.Generator]) -> Tensor:
    if limit is not None:
        for mask, random in zip(masks, generators, strict=True):
            mask[best_first(mask.numpy(), random.permutation(len(mask)))[limit:]] = 0
    return masks
