"""The gradients that are written out by hand, against autograd's."""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from gxai.models.descent import _gradients
from gxai.models.graph_layer import GraphLayer
from gxai.probes.own_graph import OwnGraph, _Passing


def test_training():
    torch.manual_seed(0)
    blocks = [(nn.Linear(size, 6), nn.BatchNorm1d(6)) for size in (4, 6)]
    body = nn.Sequential(*(each for block in blocks for each in (*block, nn.ReLU())))
    x, heads = (
        torch.randn(20, 4),
        [(nn.Linear(6, n), torch.arange(20) % n, torch.rand(20), n / 4) for n in (2, 5)],
    )
    loss = sum(
        share * cross_entropy(head(body(x)), codes, reduction="none") @ weights / weights.sum()
        for head, codes, weights, share in heads
    )
    expected = torch.autograd.grad(
        loss, [*body.parameters(), *(p for head, *_ in heads for p in head.parameters())]
    )
    goals = [(head, nn.functional.one_hot(codes).T.float(), *others) for head, codes, *others in heads]
    with torch.no_grad():
        torch.testing.assert_close(_gradients(blocks, goals, x, slice(None)), list(expected))


def test_masked_messages():
    torch.manual_seed(0)
    pairs, network = torch.from_numpy(np.argwhere(np.tri(6, k=-1).T)[::2]), nn.Module()
    layer = GraphLayer(pairs, torch.randn(len(pairs)), torch.randn(6))
    network.graph_layer, network.readout, network.head = layer, nn.Linear(6, 3), nn.Identity()
    x, masks = (torch.rand(size, 4, requires_grad=True) for size in (6, len(pairs)))
    source, target = layer.edge_index
    messages = x[source] * (masks * layer.edge_weight[:, None]).repeat(2, 1)
    plain, slope = (layer.self_weight[:, None] * x).index_add(0, target, messages), torch.randn(6, 4)
    ours = _Passing.apply(x, masks, OwnGraph(network))
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(each, (x, masks), slope) for each in (ours, plain)))
