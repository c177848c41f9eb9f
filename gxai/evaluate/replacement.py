"""The hidden layer while genes or edges are replaced by the baseline's, one after another.

Each replacement adds one row of the first layer's weights, so the whole sequence is a running sum.
"""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from gxai.models.first_layer import FirstLayer


def gene_steps(layer: FirstLayer, x: Tensor, baseline: Tensor, order: Tensor, stops: Tensor) -> Tensor:
    """How the hidden values change from each stop to the next. A stop is a number of genes replaced."""
    steps = _sum_rows(layer.gene_weights, order, (baseline - x)[order], stops)
    if len(layer.interacting):
        when = _stop_of(order, stops)[layer.product_pairs]
        halfway = torch.where(
            when[:, 0] <= when[:, 1], layer.products(baseline, x), layer.products(x, baseline)
        )
        first, second = halfway - layer.products(x), layer.products(baseline) - halfway
        steps.index_add_(0, when.amin(dim=1), first[:, None] * layer.product_weights)
        steps.index_add_(0, when.amax(dim=1), second[:, None] * layer.product_weights)
    return steps


def edge_steps(layer: FirstLayer, x: Tensor, baseline: Tensor, order: Tensor, stops: Tensor) -> Tensor:
    """The same for edges. A replaced edge carries the baseline's messages in both directions."""
    ends = layer.pairs.index_select(0, order)
    sent = (baseline - x).take(ends.flip(1)) * layer.graph.edge_weight.take(order)[:, None]
    steps = _sum_rows(layer.node_weights, ends.ravel(), sent.ravel(), 2 * stops)
    if len(layer.interacting):
        change = layer.products(baseline) - layer.products(x)
        steps.index_add_(
            0, _stop_of(order, stops)[layer.interacting], change[:, None] * layer.product_weights
        )
    return steps


def _sum_rows(table: Tensor, rows: Tensor, amounts: Tensor, stops: Tensor) -> Tensor:
    starts = torch.cat([stops.new_zeros(1), stops[:-1]])
    return embedding_bag(rows, table, starts, mode="sum", per_sample_weights=amounts)


def _stop_of(order: Tensor, stops: Tensor) -> Tensor:
    """For each unit, the first stop at which it has been replaced."""
    result = torch.empty_like(order)
    result[order] = torch.repeat_interleave(stops.diff(prepend=stops.new_zeros(1)))
    return result
