from copy import deepcopy

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn
from torch_geometric.explain import Explainer, Explanation
from torch_geometric.nn.models import GAT, GCN, GIN, GraphSAGE

import gxai
from gxai.attribute.registry import METHODS

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 8)), columns=list("abcdefgh"))
LABELS = np.where(FRAME["a"] - FRAME["b"] > 0, "yes", "no")
PATH = torch.tensor([[0, 1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6]])
EDGES = torch.cat([PATH, PATH.flip(0)], dim=1)
LAYERS = pytest.mark.parametrize("kind", [GCN, GraphSAGE, GIN, GAT])


class Pooled(nn.Module):
    def __init__(self, kind, n_features=1):
        super().__init__()
        torch.manual_seed(1)
        self.body, self.last = kind(n_features, 6, 2, act="tanh", dropout=0.5), nn.Linear(48, 2)

    def forward(self, x, edge_index, batch=None):
        return self.last(self.body(x, edge_index).reshape(1, -1))


class Bent(nn.Module):
    def forward(self, x):
        return (x[:, 0] - x[:, 1]).sigmoid()


def test_a_scikit_learn_model_takes_the_perturbation_methods():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(FRAME, LABELS)
    model = gxai.wrap(pipeline, FRAME, LABELS)
    why = gxai.explain(model, FRAME.iloc[:2, ::-1], "kernelshap", target="yes")
    exact = (FRAME[:2] - FRAME[LABELS == "no"].mean()) * pipeline[1].coef_[0] / pipeline[0].scale_
    assert np.allclose(why.genes, exact, atol=1e-4)
    assert np.allclose(model.predict_proba(FRAME), pipeline.predict_proba(FRAME), atol=1e-5)
    with pytest.raises(gxai.InputError, match=r"needs gradients.*'occlusion'"):
        gxai.explain(model, FRAME, "saliency")
    with pytest.raises(gxai.InputError, match=r"gxai\.wrap"):
        gxai.explain(pipeline, FRAME)


def test_a_forest_is_explained_by_its_true_genes():
    model = gxai.wrap(RandomForestClassifier(20, random_state=0).fit(FRAME.to_numpy(), LABELS), FRAME, LABELS)
    why = gxai.explain(model, FRAME[:10], "lime")
    gaps = gxai.prediction_gaps(model, FRAME[:10], why).mean()
    assert set(why.genes.mean().nlargest(2).index) == {"a", "b"} and gaps["pgi"] > gaps["pgr"] > gaps["pgu"]


def test_one_output_is_the_second_class_and_its_kind_must_be_clear():
    with pytest.raises(gxai.InputError, match="returns="):
        gxai.wrap(Bent(), FRAME)
    model = gxai.wrap(Bent(), FRAME, LABELS, returns="probabilities")
    assert (model.predict(FRAME) == LABELS).all()
    assert np.allclose(
        gxai.explain(model, FRAME[:1], "smoothgrad", target="yes").genes, [1, -1, *[0] * 6], atol=1e-3
    )
    with pytest.warns(gxai.GxaiWarning, match="in that order"):
        gxai.wrap(Bent(), FRAME, LABELS, classes=["yes", "no"], returns="probabilities")
    with pytest.raises(gxai.InputError, match="fails on the frame's 8 genes"):
        gxai.wrap(nn.Linear(5, 2), FRAME)


@LAYERS
def test_every_method_explains_a_pyg_model_and_leaves_it_alone(kind):
    network = Pooled(kind)
    before, model = deepcopy(network), gxai.wrap(network, FRAME, edge_index=EDGES)
    for method in METHODS:
        options = {"n_draws": 40} if method in ("rise", "lime") else {}
        why = gxai.explain(model, FRAME[:1], method, **options)
        assert why.genes.abs().max(axis=None) > 0 and (why.edges is not None) == METHODS[method].yields_edges
    assert network.training and all(each.requires_grad and each.grad is None for each in network.parameters())
    assert all(map(torch.equal, network.state_dict().values(), before.state_dict().values()))
    assert not any(conv._message_forward_hooks for conv in network.body.convs)


@pytest.mark.parametrize("method", ["ig", "gnnexplainer", "gradcam"])
def test_the_general_graph_path_equals_the_shortcut(fitted, halves, method):
    own, frame = fitted["gnn"][0], fitted["gnn"][1][-1:]

    class Layer(type(own.network_.graph_layer)):
        def forward(self, nodes):
            return super().forward(nodes.T).T

    class OneGraph(nn.Module):
        def __init__(self):
            super().__init__()
            self.inner = deepcopy(own.network_)
            self.inner.graph_layer.__class__ = Layer

        def forward(self, x, edge_index):
            return self.inner.head(self.inner.readout(self.inner.graph_layer(x).T))

    def preprocessed(frame):
        return pd.DataFrame(own.preprocess(frame), frame.index, own.genes_)

    train = halves[0]
    edge_index = own.network_.graph_layer.edge_index
    wrapped = gxai.wrap(OneGraph(), preprocessed(train.frame), train.labels, edge_index=edge_index)
    cases = (own, frame), (wrapped, preprocessed(frame))
    options = {"gnnexplainer": {"masks": "soft"}, "ig": {"steps": 128}}.get(method, {})  # alike on both paths
    fast, plain = (gxai.explain(*case, method, **options) for case in cases)
    assert np.allclose(fast.genes, plain.genes, atol=1e-4)
    if fast.edges is not None:
        assert np.allclose(fast.edges, plain.edges, atol=0.01 * fast.edges.max(axis=None))
        gaps = [gxai.prediction_gaps(*case, fast, unit="edge", n_points=20) for case in cases]
        assert np.allclose(*gaps, atol=1e-5) and gaps[0]["pgi"].item() > 0


class Links(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.body = kind(3, 6, 2, act="tanh")

    def forward(self, x, edge_index, edge_label_index):
        return self.body(x, edge_index)[edge_label_index].prod(dim=0).sum(dim=1)


@LAYERS
@pytest.mark.parametrize("level", ["node", "edge", "graph"])
def test_the_pyg_algorithm_keeps_to_what_the_output_depends_on(kind, level):
    torch.manual_seed(0)
    x, mode = torch.randn(8, 3), "binary_classification" if level == "edge" else "multiclass_classification"
    model, arguments, n_reached = {
        "node": (kind(3, 6, 2, 2, act="tanh"), {"index": 0}, 2),
        "edge": (Links(kind), {"index": 1, "edge_label_index": torch.tensor([[5, 0], [6, 1]])}, 3),
        "graph": (Pooled(kind, 3), {}, 6),
    }[level]
    config = {"mode": mode, "task_level": level, "return_type": "raw"}
    explainer = Explainer(model, gxai.GNNExplainer(), "model", config, "attributes", "object")
    found, again = (explainer(x, EDGES, **arguments) for _ in range(2))
    there, back = found.edge_mask.view(2, -1)
    assert torch.equal(there, back) and (there > 0).tolist() == [at < n_reached for at in range(6)]
    assert torch.equal(found.node_mask, again.node_mask) and found.node_mask[0].all()
    assert level == "graph" or not found.node_mask[5:].any()
    assert all(getattr(module, "_edge_mask", None) is None for module in model.modules())


@LAYERS
def test_the_pyg_algorithm_finds_the_one_neighbour_that_matters(kind):
    """Stars of four leaves, whose centre's class is whether one leaf is marked."""
    torch.manual_seed(0)
    centres = torch.arange(0, 200, 5)
    spokes = torch.stack([centres.repeat_interleave(4), (centres[:, None] + torch.arange(1, 5)).ravel()])
    edges, x, y = torch.cat([spokes, spokes.flip(0)], dim=1), torch.eye(2)[[0] * 200], centres % 2
    x[centres[y == 1] + 3] = torch.tensor([0.0, 1.0])
    model = kind(2, 8, 1, 2, act="tanh")
    optimiser = torch.optim.Adam(model.parameters(), 0.05)
    for _ in range(60):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(x, edges)[centres], y).backward()
        optimiser.step()
    config = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
    explainer = Explainer(model, gxai.GNNExplainer(), "model", config, edge_mask_type="object")
    found = [explainer(x, edges, index=node) for node in (5, 15, 25)]
    assert set(edges[:, found[0].edge_mask.argmax()].tolist()) == {5, 8}
    prototype = gxai.motif_prototype(found)
    assert nx.is_isomorphic(prototype, nx.star_graph(4))
    assert max(score for *_, score in prototype.edges(data="score")) == pytest.approx(
        found[0].edge_mask.max()
    )


def test_a_prototype_aligns_neighbourhoods_whatever_their_numbering():
    random, found = np.random.default_rng(0), []
    for _ in range(9):
        graph = nx.compose(nx.gnm_random_graph(12, 14, seed=random), nx.house_graph())
        masks = [
            random.uniform(0.7, 1) if edge in nx.house_graph().edges else random.uniform(0, 0.4)
            for edge in graph.edges
        ]
        names = random.permutation(12)
        edge_index = torch.tensor(names[np.array(graph.edges).T])
        found.append(Explanation(edge_index=edge_index, edge_mask=torch.tensor(masks), index=int(names[4])))
    strong = [ends for *ends, support in gxai.motif_prototype(found).edges(data="support") if support > 0.5]
    assert nx.is_isomorphic(nx.Graph(strong), nx.house_graph())
