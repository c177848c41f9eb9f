"""A wrapped PyG model is called as it was written, and its graph is explained as it was given."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch_geometric import nn as pyg
from torch_geometric.data import Data

import gxai
from gxai.attribute.registry import METHODS
from gxai.models import propagation

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
RANDOM = np.random.default_rng(0)
FRAME, OTHER = (pd.DataFrame(RANDOM.normal(size=(30, 6)), columns=list("abcdef")) for _ in range(2))
PATH = torch.stack([torch.arange(5), torch.arange(1, 6)])
EDGES, WEIGHTS = torch.cat([PATH, PATH.flip(0)], dim=1), torch.linspace(0.5, 4, 5).repeat(2)


class Base(nn.Module):
    def __init__(self, conv=None):
        super().__init__()
        torch.manual_seed(0)
        self.conv, self.last = conv or pyg.GraphConv(1, 4), nn.Linear(24, 2)

    def forward(self, x, edge_index, edge_weight=None):
        given = () if edge_weight is None else (edge_weight,)
        return self.last(self.conv(x, edge_index, *given).tanh().view(-1, 24))


def called(forward):
    return type("Model", (Base,), {"forward": forward})()


SIGNATURES = {
    "data.edge_weight": lambda self, data: Base.forward(self, data.x, data.edge_index, data.edge_weight),
    "data.edge_attr": lambda self, data: Base.forward(self, data.x, data.edge_index, data.edge_attr),
    "edge_attr": lambda self, x, edge_index, edge_attr, batch: Base.forward(self, x, edge_index, edge_attr),
    "other names": lambda self, h, adj, batch_index, w: Base.forward(self, h, adj, w),
    "edge_weight last": lambda self, x, edge_index, batch=None, edge_weight=None: Base.forward(
        self, x, edge_index, edge_weight
    ),
}


@pytest.mark.parametrize("name", ["edge_weight", "edge_attr"])
@pytest.mark.parametrize("signature", SIGNATURES)
def test_edges_values_reach_the_model_under_any_name(signature, name):
    model = gxai.wrap(called(SIGNATURES[signature]), FRAME, edge_index=EDGES.int(), **{name: WEIGHTS})
    own = Base()(torch.tensor(FRAME.to_numpy()[0]).float()[:, None], EDGES, WEIGHTS).softmax(dim=1)
    assert np.allclose(model.predict_proba(FRAME[:1]), own.detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("forward", "options", "cause"),
    [
        (lambda self, x, edge_index: (Base.forward(self, x, edge_index), x), {}, "returns a tuple"),
        (lambda self, x, edge_index: Base.forward(self, x, edge_index).sigmoid(), {}, "returns="),
        (lambda self, x, edge_index, age: x, {}, "needs 'age'"),
        (lambda self, x, edge_index: x, {"edge_weight": WEIGHTS}, "takes no `edge_weight`"),
        (Base.forward, {"edge_weight": WEIGHTS[:5]}, "each of the 10 edges"),
        (lambda self, x, edge_index: x @ torch.ones(2, 2), {}, "several features"),
    ],
)
def test_a_call_that_cannot_work_names_its_cause(forward, options, cause):
    with pytest.raises(gxai.InputError, match=cause):
        gxai.wrap(called(forward), FRAME, edge_index=EDGES, **options)


@pytest.mark.parametrize("conv", [pyg.GCNConv, pyg.SAGEConv, pyg.GATConv])
@pytest.mark.parametrize("method", ["ig", "gnnexplainer"])
def test_sparse_products_explain_as_pyg_s_own_messages_do_one_sample_at_a_time(conv, method, monkeypatch):
    model = gxai.wrap(Base(conv(1, 4)), FRAME, edge_index=EDGES)
    assert model.network_[0].is_batched

    def explained():
        why = gxai.explain(model, FRAME[:3], method, **({"masks": "soft"} if method != "ig" else {}))
        return np.hstack([why.genes, why.edges, gxai.prediction_gaps(model, FRAME[:3], why, unit="edge")])

    quick, model.network_[0].is_batched = explained(), False
    monkeypatch.setattr(propagation, "_LINEAR", set())
    assert np.allclose(quick, explained(), atol=1e-4)


def test_a_directed_model_keeps_its_directions():
    """Gene a hears b, and only that counts."""
    network = called(lambda self, x, edge_index: self.conv(x, edge_index)[:1])
    network.conv = pyg.SimpleConv()
    model = gxai.wrap(network, FRAME, edge_index=torch.tensor([[1, 0, 3], [0, 1, 2]]), returns="logits")
    why = gxai.explain(model, FRAME[:1], target=1)
    moved = FRAME["b"][0] - FRAME["b"].mean()
    assert why.edges.iloc[0].to_dict() == pytest.approx(
        {("a", "b"): 0, ("b", "a"): moved, ("d", "c"): 0}, abs=1e-5
    )
    assert model.graph_.to_networkx().is_directed()
    assert gxai.explain(gxai.wrap(Base(), FRAME, edge_index=EDGES), FRAME[:1]).edges.shape == (1, 5)
    unequal = gxai.wrap(Base(), FRAME, edge_index=EDGES, edge_weight=torch.arange(10.0))
    assert len(unequal.graph_.pairs) == 10


class Pooling(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.pool, self.second = pyg.GraphConv(1, 4), pyg.TopKPooling(4), pyg.GraphConv(4, 2)

    def forward(self, data: Data):
        x, edges, _, batch, *_ = self.pool(
            self.first(data.x, data.edge_index), data.edge_index, None, data.batch
        )
        return pyg.global_add_pool(self.second(x, edges), batch)


@pytest.mark.parametrize("method", ["ig", "gnnexplainer", "gradcam"])
def test_a_model_that_pools_is_explained(method):
    model = gxai.wrap(Pooling(), FRAME, edge_index=EDGES)
    why = gxai.explain(model, FRAME[:2], method, **({"steps": 8} if method != "gradcam" else {}))
    assert np.isfinite(why.genes).all(axis=None) and why.genes.any(axis=None)
    if why.edges is not None:
        assert np.isfinite(gxai.prediction_gaps(model, FRAME[:2], why, unit="edge")).all(axis=None)


class OfKinds(nn.Module):
    """3 times the expression that a hears from b, less the methylation of e. The third kind is never read."""

    def __init__(self):
        super().__init__()
        self.conv = pyg.SimpleConv()

    def forward(self, x, edge_index):
        return 3 * self.conv(x, edge_index)[0, 0] - x[4, 1]


KINDS = {"expression": FRAME, "methylation": OTHER.iloc[::-1, ::-1], "copies": FRAME.abs()}


@pytest.mark.parametrize("method", ["ig", "occlusion", "kernelshap"])
@pytest.mark.parametrize("as_given", [dict, lambda frames: pd.concat(frames, axis=1).swaplevel(axis=1)])
def test_several_features_for_each_gene(method, as_given):
    model = gxai.wrap(OfKinds(), as_given(KINDS), edge_index=EDGES, returns="logits")
    why = gxai.explain(model, as_given(KINDS), method, target=1)
    own = np.column_stack([3 * (FRAME["b"] - FRAME["b"].mean()), OTHER["e"].mean() - OTHER["e"]])
    assert (
        np.allclose(why.genes[["b", "e"]], own, atol=1e-3)
        and why.genes[list("acdf")].abs().max(axis=None) < 1e-3
    )
    if method == "ig":
        assert np.allclose(why.kinds[["expression", "methylation"]], own, atol=1e-3)


def test_gnnexplainer_masks_the_kinds_and_every_method_works():
    model = gxai.wrap(OfKinds(), KINDS, edge_index=EDGES, returns="logits")
    high = {kind: each.loc[[FRAME["b"].idxmax()]] for kind, each in KINDS.items()}
    why = gxai.explain(model, high, "gnnexplainer", target=1)
    expression, methylation, copies = why.kinds.iloc[0]
    assert expression > 0.75 > 0.5 > methylation > copies == 0
    gaps = gxai.prediction_gaps(model, high, why).iloc[0]
    assert gaps["pgi"] > gaps["pgu"]
    for method in METHODS:
        assert list(gxai.explain(model, high, method).genes) == list(FRAME)
    with pytest.raises(gxai.InputError, match="'methylation' lacks the genes 'f'"):
        gxai.explain(model, KINDS | {"methylation": OTHER.iloc[:, :5]})


def test_messages_to_other_nodes_count_for_no_edge_of_the_genes():
    members = torch.tensor([[1, 2, 3], [0, 1, 1]])
    network = called(lambda self, x, edge_index: self.conv((x, x.new_zeros(2, 1)), members).view(1, 2))
    network.conv = pyg.SimpleConv()
    why = gxai.explain(gxai.wrap(network, FRAME, edge_index=EDGES), FRAME[:2])
    assert why.genes["b"].abs().min() > 0 and not why.edges.any(axis=None)


def test_values_that_a_model_looks_for_in_vain_are_named():
    with pytest.warns(gxai.GxaiWarning, match="values for its edges"):
        gxai.wrap(called(SIGNATURES["data.edge_weight"]), FRAME, edge_index=EDGES)
