"""PyG's architectures, trained end to end on one shared graph."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch_geometric import nn as pyg
from torch_geometric.data import Batch, Data

import gxai
from gxai.core.messages import tracked_by
from gxai.models.fitted import internals
from gxai.models.graph_model import GraphModel

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
ARCHITECTURES = ["gcn", "gat", "sage", "gin", "cheb"]
LAYERS = {
    "gcn": lambda: pyg.GCNConv(2, 4),
    "gcn, against the flow": lambda: pyg.GCNConv(2, 4, flow="target_to_source"),
    "sage": lambda: pyg.SAGEConv(2, 4),
    "sage, by the maximum": lambda: pyg.SAGEConv(2, 4, aggr="max"),
    "gin": lambda: pyg.GINConv(nn.Linear(2, 4)),
    "cheb": lambda: pyg.ChebConv(2, 4, K=3),
    "gat": lambda: pyg.GATConv(2, 2, heads=2),
    "gatv2": lambda: pyg.GATv2Conv(2, 4, heads=3, concat=False),
    "graph": lambda: pyg.GraphConv(2, 4, aggr="mean"),
    "sg": lambda: pyg.SGConv(2, 4, K=2),
    "tag": lambda: pyg.TAGConv(2, 4),
    "transformer": lambda: pyg.TransformerConv(2, 4),
}


class OneLayer(nn.Module):
    def __init__(self, conv):
        super().__init__()
        self.conv, self.last = conv, nn.Linear(4 * 9, 3)

    def forward(self, x, edge_index, batch):
        return self.last(self.conv(x, edge_index).tanh().view(-1, 4 * 9))


@pytest.mark.parametrize("layer", LAYERS)
def test_the_shared_graph_gives_pyg_s_own_outputs_and_gradients(layer):
    """The graph is directed, and has repeated edges, loops and a gene with no edge."""
    torch.manual_seed(0)
    model, edges, x = (
        OneLayer(LAYERS[layer]()),
        torch.randint(8, (2, 30)),
        torch.randn(5, 18, requires_grad=True),
    )
    shared = GraphModel(model, edges, 9)
    shared.check(x)
    copies = Batch.from_data_list([Data(row.view(9, 2), edges) for row in x])
    ours, theirs = shared(x), model(copies.x, copies.edge_index, copies.batch)
    assert shared.is_batched and torch.allclose(ours, theirs, atol=1e-5)
    slopes = (torch.autograd.grad(each.square().sum(), [x, *model.parameters()]) for each in (ours, theirs))
    assert all(torch.allclose(first, second, atol=1e-4) for first, second in zip(*slopes, strict=True))
    assert "propagate" not in vars(model.conv)


def test_learned_edge_weights_are_never_stale():
    class Weighted(OneLayer):
        def forward(self, x, edge_index):
            return self.last(self.conv(x, edge_index, self.weights).view(1, -1))

    model, edges, x = Weighted(pyg.GCNConv(2, 4)), torch.randint(9, (2, 30)), torch.randn(2, 18)
    model.weights = nn.Parameter(torch.ones(30), requires_grad=False)
    (shared := GraphModel(model, edges, 9)).check(x)
    model.weights.uniform_(0, 5)
    assert torch.allclose(shared(x)[0], model(x[0].view(9, 2), edges), atol=1e-5)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_learns_and_is_explained_by_the_planted_genes(simulation, halves, architecture):
    train, test = halves
    model = gxai.GraphClassifier(architecture, gene_sets=simulation.groups).fit(train.frame, train.labels)
    assert model.score(test.frame, test.labels) > 0.95
    true = simulation.truth.subclasses["subclass_1"].genes
    for method in ("ig", "gnnexplainer"):
        why = gxai.explain(model, test.frame[test.labels == "case"][:10], method, reference="reference")
        assert why.genes.mean().nlargest(len(true)).index.isin(true).mean() > 0.85
        assert all({*edge} <= {*true} for edge in why.edges.mean().nlargest(20).index)


def test_every_layer_is_trained_and_progress_is_shown(halves):
    train, shown = halves[0], []
    with tracked_by(lambda items, description: shown.append(description) or items):
        moved, still = (
            gxai.GraphClassifier(layers=3, width=4, learning_rate=rate).fit(train.frame, train.labels)
            for rate in (0.01, 1e-12)
        )
    convs = [each.network_[0].model.convs for each in (moved, still)]
    assert [each.lin.weight.shape for each in convs[0]] == [(4, 1), (4, 4), (4, 4)] and len(shown) == 2
    assert all((a.lin.weight - b.lin.weight).abs().max() > 0.01 for a, b in zip(*convs, strict=True))


def test_numbers_and_survival():
    for kind, preset, least in (
        (gxai.GraphRegressor, "continuous", 0.2),
        (gxai.GraphSurvival, "survival", 0.6),
    ):
        cohort = gxai.simulate_cohort(preset, shift=1.5)
        train, test = cohort.data.split()
        model = kind("sage", width=8, network=cohort.network).fit(train.frame, train.outcome)
        assert model.score(test.frame, test.outcome) > least


def test_noise_stops_it_early_and_a_seed_repeats_it():
    frame = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (80, 60))).rename(index=str, columns=str)
    labels = pd.Series(np.arange(80) % 2, frame.index)
    first, second = (gxai.GraphClassifier().fit(each, labels) for each in (frame, frame))
    assert internals(first).decisions["epochs"] < 5
    assert np.allclose(first.predict_proba(frame), second.predict_proba(frame), atol=1e-3)


def test_deeplift_adds_up_on_it(halves):
    model = gxai.GraphClassifier(width=4).fit(halves[0].frame, halves[0].labels)
    by_ig, by_deeplift = (
        gxai.explain(model, halves[1].frame[:2], each) for each in ("ig", "captum-deeplift")
    )
    assert np.allclose(by_ig.genes.sum(axis=1), by_deeplift.genes.sum(axis=1), rtol=0.02)


def ending_in(last):
    class Ending(nn.Module):
        def __init__(self, n_genes, n_outputs):
            super().__init__()
            self.conv, self.readout = pyg.GINEConv(nn.Linear(1, 1), edge_dim=1), nn.Linear(n_genes, n_outputs)

        def forward(self, x, edge_index, edge_attr):
            return last(self.readout(self.conv(x, edge_index, edge_attr).view(-1, self.readout.in_features)))

    return {"architecture": Ending, "epochs": 1}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (ending_in(nn.Softmax(1)), "ends in a softmax"),
        (ending_in(torch.sigmoid), "ends in a sigmoid"),
        (ending_in(lambda logits: logits + torch.rand_like(logits)), "asked again"),
        ({"architecture": "gnc"}, "architecture"),
        ({"layers": 0}, "layers"),
        ({"batch_size": 1}, "4 or more"),
        ({"width": 10**6}, "at most"),
        ({"architecture": nn.Linear(2, 2)}, "built already"),
        ({"architecture": lambda: None}, "n_genes, n_outputs"),
    ],
)
def test_bad_settings_are_named(halves, options, cause):
    with pytest.raises(gxai.InputError, match=cause):
        gxai.GraphClassifier(**options).fit(halves[0].frame, halves[0].labels)


class Masked(nn.Module):
    def __init__(self, n_genes, n_outputs):
        super().__init__()
        self.mask = nn.Parameter(torch.arange(n_genes)[:, None] % 2.0, requires_grad=False)
        self.conv, self.norm = pyg.GCNConv(1, 2, cached=True), nn.BatchNorm1d(2)
        self.last = nn.Linear(2 * n_genes, n_outputs)

    def forward(self, data):
        x = (data.x.view(-1, *self.mask.shape) * self.mask).view(-1, 1)
        states = self.norm(self.conv(x, data.edge_index, data.edge_weight + 0))
        return self.last(states.view(data.num_graphs, -1))


def test_frozen_weights_stay_and_a_cached_layer_serves_every_sample(simulation, halves):
    train, test = halves
    model = gxai.GraphClassifier(Masked, gene_sets=simulation.groups, epochs=2).fit(train.frame, train.labels)
    assert (
        model.network_[0].model.mask.unique().tolist() == [0, 1]
        and model.score(test.frame, test.labels) > 0.95
    )
