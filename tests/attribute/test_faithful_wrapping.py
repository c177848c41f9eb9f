"""The model that is explained must be the user's own."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import SVC
from torch import nn
from torch_geometric import EdgeIndex
from torch_geometric.explain import Explainer
from torch_geometric.nn import GATConv, GCNConv, SAGEConv, SGConv

import gxai

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(RANDOM.normal(size=(90, 8))).rename(columns="G{}".format)
PATH = torch.tensor([range(7), range(1, 8)])


def complete(wrapped, network, frame):
    why = gxai.explain(wrapped, frame, output="logit", target=wrapped.classes_[0])
    change = network(torch.tensor(frame.to_numpy(np.float32))) - network(
        torch.tensor(why.baseline.to_numpy())
    )
    return why.genes.sum(axis=1).to_numpy() == pytest.approx(
        change[:, 0].detach().numpy(), rel=0.02, abs=1e-4
    )


def test_a_wrapped_gnn_keeps_its_graph_layer(fitted):
    model, frame = fitted["gnn"]
    rows = pd.DataFrame(model.preprocess(frame), columns=model.genes_)
    assert complete(gxai.wrap(model.network_, rows), model.network_, rows[:3])


def test_a_network_that_does_more_than_its_structure_shows():
    network = nn.Sequential(nn.Linear(8, 4), nn.Tanh(), nn.Linear(4, 2))
    network.__class__ = type(
        "Doubling", (nn.Sequential,), {"forward": lambda self, x: nn.Sequential.forward(self, 2 * x)}
    )
    assert complete(gxai.wrap(network, FRAME), network, FRAME[:3])


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = GATConv(1, 2, edge_dim=3)

    def forward(self, x, edge_index, edge_attr=None):
        return self.layer(x, edge_index, edge_attr).sum(dim=0)


def test_edge_features_reach_the_model():
    model, features = Attention().eval(), 5 * torch.randn(7, 3)
    with pytest.raises(gxai.InputError, match="edge_attr="):
        gxai.wrap(model, FRAME, edge_index=PATH)
    own = (
        model(torch.tensor(FRAME[:1].T.to_numpy(np.float32)), PATH, features).softmax(dim=0).detach().numpy()
    )
    assert gxai.wrap(model, FRAME, edge_index=PATH, edge_attr=features, returns="logits").predict_proba(
        FRAME[:1]
    )[0] == pytest.approx(own)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_classifier_agrees_with_its_own_predict_or_is_refused():
    labels = (FRAME["G0"] + 2 * RANDOM.normal(size=90) > 1).to_numpy()
    svc = SVC(probability=True, random_state=0).fit(FRAME, labels)
    assert (svc.predict_proba(FRAME).argmax(axis=1) != svc.predict(FRAME)).any()
    assert (gxai.wrap(svc, FRAME, labels).predict(FRAME) == svc.predict(FRAME)).all()
    with pytest.raises(gxai.InputError, match="moved threshold"):
        gxai.wrap(
            FixedThresholdClassifier(LogisticRegression(), threshold=0.2).fit(FRAME, labels), FRAME, labels
        )


class Repeated(nn.Module):
    def __init__(self, layer, times):
        super().__init__()
        self.layer, self.times = layer, times

    def forward(self, x, edge_index):
        for _ in range(self.times):
            x = self.layer(x, edge_index)
        return x


def edge_mask(model, node, x=None, edges=PATH):
    task = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
    explainer = Explainer(model, gxai.GNNExplainer(steps=3), "model", task, edge_mask_type="object")
    return explainer(torch.randn(8, 2) if x is None else x, edges, index=node).edge_mask


@pytest.mark.parametrize(
    ("layer", "times", "node", "reached"),
    [
        (SGConv(2, 2, K=3), 1, 7, [4, 5, 6]),
        (SGConv(2, 2, K=3, cached=True), 1, 7, [4, 5, 6]),
        (GCNConv(2, 2), 4, 7, [3, 4, 5, 6]),
        (GCNConv(2, 2, flow="target_to_source"), 2, 0, [0, 1]),
    ],
)
def test_the_mask_reaches_as_far_as_the_messages(layer, times, node, reached):
    assert edge_mask(Repeated(layer, times), node).nonzero().ravel().tolist() == reached


def test_a_layer_that_bypasses_propagate_is_refused():
    with pytest.raises(gxai.InputError, match="propagate"):
        edge_mask(Repeated(lambda x, edges: x.index_add(0, edges[1], x[edges[0]]), 1), 7)


def star(loops):
    """Node 0 and its four leaves, with these self-loops, sorted."""
    pairs = [(0, leaf) for leaf in range(1, 5)] + [(node, node) for node in loops]
    return torch.tensor(sorted({*pairs, *(pair[::-1] for pair in pairs)})).T.contiguous()


@pytest.mark.parametrize("kind", [GCNConv, GATConv, SAGEConv])
@pytest.mark.parametrize("loops", [range(5), [0, 2], []])
def test_the_only_edge_with_a_message_is_credited_whatever_the_self_loops(kind, loops):
    torch.manual_seed(0)
    model, x, edges = Repeated(kind(2, 2, bias=False), 1), torch.zeros(5, 2), star(loops)
    x[3] = 1
    mask = edge_mask(model, 0, x, edges)
    assert edges[:, mask == mask.max()].T.tolist() == [[0, 3], [3, 0]]


def test_a_layer_that_could_skip_its_messages_is_masked_too():
    torch.manual_seed(0)
    model, x, edges = Repeated(SAGEConv(2, 2), 1), torch.randn(5, 2), star([]).flip(0)
    sorted_edges = EdgeIndex(edges, sparse_size=(5, 5), sort_order="col")
    assert torch.allclose(edge_mask(model, 0, x, sorted_edges), edge_mask(model, 0, x, edges))


class Convolved(nn.Module):
    def __init__(self, pooled=False, **options):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.second, self.pooled = GCNConv(1, 4, **options), GCNConv(4, 2, **options), pooled

    def forward(self, x, edge_index):
        x = self.first(x, edge_index).tanh()
        if self.pooled:  # the last two nodes, numbered anew
            x, edge_index = x[-2:], PATH[:, :1]
        return self.second(x, edge_index).tanh().sum(dim=0)


def edge_scores(model, method, edges=PATH):
    wrapped = gxai.wrap(model, FRAME, edge_index=edges, returns="logits")
    return gxai.explain(wrapped, FRAME[:1], method).edges


@pytest.mark.parametrize("method", ["ig", "gnnexplainer"])
def test_decomposed_layers_and_given_self_loops_change_no_edge_score(method):
    plain, looped = edge_scores(Convolved(), method), torch.cat([torch.arange(8).repeat(2, 1), PATH], dim=1)
    for found in (
        edge_scores(Convolved(decomposed_layers=2), method),
        edge_scores(Convolved(), method, looped),
    ):
        pd.testing.assert_frame_equal(found, plain, atol=1e-4)


def test_messages_after_pooling_are_not_credited_to_other_genes():
    scores = edge_scores(Convolved(pooled=True), "ig").iloc[0]
    assert list(scores.index[scores != 0]) == [("G5", "G6"), ("G6", "G7")]
