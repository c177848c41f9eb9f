import random

import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric import nn as gnn
from torch_geometric.explain import Explainer

import gxai

PATH = torch.tensor([[0, 1, 2, 3, 4], [1, 2, 3, 4, 5]])
EDGES = torch.cat([PATH, PATH.flip(0)], dim=1)
X = torch.randn(6, 3, generator=torch.Generator().manual_seed(0))


class Model(nn.Module):
    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers or [gnn.SimpleConv()])

    def forward(self, x, edge_index, **others):
        return self.function(x, edge_index, *self.layers, **others)


def explain(
    model, level="graph", x=X, edges=EDGES, mode="multiclass", returns="raw", nodes="attributes", **given
):
    task = {"mode": f"{mode}_classification", "task_level": level, "return_type": returns}
    kind = "phenomenon" if "target" in given else "model"
    return Explainer(model, gxai.GNNExplainer(), kind, task, nodes, "object")(x, edges, **given)


def summed(x, edges, conv):
    return conv(x, edges).sum(dim=0, keepdim=True)


def are_same(one, other):
    return one.edge_mask.any() and all(
        torch.allclose(one[name], other[name], atol=1e-4) for name in ("node_mask", "edge_mask")
    )


@pytest.mark.parametrize("nodes", ["attributes", "object", "common_attributes"])
def test_what_the_output_does_not_depend_on_gets_nothing(nodes):
    why = explain(Model(lambda x, edges, conv: conv(x, edges)[:1, 1]), mode="binary", nodes=nodes)
    expected = {"attributes": [[1, 1]], "object": [[1, 0]], "common_attributes": [[0, 1]]}
    assert why.node_mask.nonzero().tolist() == expected[nodes]
    assert why.edge_mask.nonzero().ravel().tolist() == [0, 5]


def test_a_constant_feature_that_is_read_keeps_its_mask():
    assert explain(Model(summed), x=torch.ones(6, 3) * torch.arange(3)).node_mask.all()


def test_a_node_without_edges_has_none_that_count():
    why = explain(Model(lambda x, edges, conv: x + conv(x, edges)), "node", edges=PATH[:, 1:], index=0)
    assert not why.edge_mask.any() and why.node_mask.any(dim=1).tolist() == [True] + [False] * 5


@pytest.mark.parametrize(
    "spoil",
    [
        lambda h: nn.functional.dropout(h, 0.02),
        lambda h: h + 0.1 * torch.randn_like(h),
        lambda h: h * (1 + (random.random() < 0.1)),
        lambda h: h * (1 + (np.random.random() < 0.1)),
        lambda h: h * np.random.default_rng().random(),
    ],
)
def test_a_random_model_is_refused(spoil):
    for seed in (torch.manual_seed, random.seed, np.random.seed):
        seed(0)
    with pytest.raises(gxai.InputError, match="is random"):
        explain(Model(lambda *given: spoil(summed(*given))))


def test_draws_that_change_nothing_are_no_fault():
    assert are_same(explain(Model(lambda *given: summed(*given) + 0 * torch.rand(1))), explain(Model(summed)))


@pytest.mark.parametrize("ratio", [0.5, 0.99])
@pytest.mark.parametrize("kind", [gnn.TopKPooling, gnn.SAGPooling])
def test_edges_are_followed_through_pooling(kind, ratio):
    """Pooling ranks the nodes from last to first, and only the best one's state is read."""

    def function(x, edges, pool, conv):
        x, edges, *_ = pool(x, edges, attn=torch.arange(1.0, 7)[:, None] / 6)
        return conv(x, edges)[:1]

    pool = kind(1, ratio)
    for name, weights in pool.named_parameters():
        weights.data.fill_("lin_rel" not in name)
    why = explain(Model(function, pool, gnn.GCNConv(3, 2)))
    assert why.edge_mask.nonzero().ravel().tolist() == [4, 9]
    assert why.node_mask.any(dim=1).tolist() == [False] * 4 + [True] * 2


def test_pooling_that_merges_nodes_is_refused():
    def function(x, edges, pool, conv):
        return summed(*pool(x, edges, edges.new_zeros(len(x)))[:2], conv)

    with pytest.raises(gxai.InputError, match="After pooling"):
        explain(Model(function, gnn.EdgePooling(3), gnn.SimpleConv()))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda h: (h, h), {"target": torch.tensor([0])}, "returns a tuple"),
        (lambda h: h[:, :1], {}, "does not suit multiclass"),
        (lambda h: h, {"index": 1}, "one of the model's 1 outputs"),
        (lambda h: h, {"x": X.long()}, "Whole numbers"),
        (lambda h: (h.sum() + 99).sigmoid(), {"mode": "binary", "returns": "probs"}, "no slope"),
    ],
)
def test_a_refusal_names_its_cause(change, options, message):
    with pytest.raises(gxai.InputError, match=message):
        explain(Model(lambda *given: change(summed(*given))), **options)


@pytest.mark.parametrize("returns", ["raw", "probs"])
@pytest.mark.parametrize("shape", [(), (1,), (1, 1)])
def test_one_logit_for_a_graph(shape, returns):
    def one(*given):
        logit = summed(*given)[0, 0].reshape(shape)
        return logit.sigmoid() if returns == "probs" else logit

    two = Model(lambda *given: summed(*given)[:, [0, 0]] * torch.tensor([0, 1]))
    assert are_same(explain(Model(one), mode="binary", returns=returns), explain(two))


def test_classes_without_a_row():
    assert are_same(explain(Model(lambda *given: summed(*given)[0])), explain(Model(summed)))


@pytest.mark.parametrize("index", [-1, torch.tensor(5), torch.arange(6) == 5])
@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
def test_any_way_to_give_edges_and_index(index, dtype):
    model = gnn.GraphSAGE(3, 4, 2, 2, act="tanh")
    found, plain = explain(model, "node", edges=EDGES.to(dtype), index=index), explain(model, "node", index=5)
    assert are_same(found, plain)
    assert gxai.motif_prototype([found]).edges == gxai.motif_prototype([plain]).edges


@pytest.mark.parametrize("index", [0, 1, -1])
def test_one_graph_of_a_batch(index):
    model = Model(lambda x, edges, conv, batch: gnn.global_add_pool(conv(x, edges), batch))
    edges, batch = torch.cat([EDGES, EDGES + 6], dim=1), torch.arange(12) // 6
    why = explain(model, x=torch.cat([X, -X]), edges=edges, batch=batch, index=index)
    assert torch.equal(why.node_mask.any(dim=1), batch == index % 2)
    assert torch.equal(why.edge_mask > 0, batch[edges[0]] == index % 2)
