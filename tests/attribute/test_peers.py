"""PyG's explainers as methods."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch_geometric import explain as pyg

import gxai
from gxai.attribute import peers
from gxai.attribute.pyg_view import OneGraph
from gxai.probes.choice import probe_of
from gxai.simulate.planting import made_up

TASK = {"mode": "multiclass_classification", "task_level": "graph", "return_type": "raw"}


@pytest.fixture(scope="module")
def gat(simulation, halves):
    return gxai.GraphClassifier("gat", width=4, gene_sets=simulation.groups).fit(
        halves[0].frame, halves[0].labels
    )


@pytest.fixture(scope="module")
def cases(halves):
    return halves[1].frame[-3:]


def by_pyg(gat, row, algorithm, **masks):
    body = deepcopy(gat.network_[0])
    model = torch.nn.Sequential()
    model.body, model.head = body.model, gat.network_[1]
    model.forward = lambda x, edge_index: model.head(model.body(x, edge_index))
    return pyg.Explainer(model, algorithm, "model", TASK, edge_mask_type="object", **masks)(
        row[:, None], body.edge_index
    )


def test_attention_is_pygs_own(gat, cases):
    why = gxai.explain(gat, cases[:1], "attention")
    expected = (
        by_pyg(gat, gat.preprocess(cases)[0], pyg.AttentionExplainer()).edge_mask.view(2, -1).mean(dim=0)
    )
    assert np.allclose(why.edges.iloc[0], expected, atol=1e-6)
    gene = gat.genes_[0]
    assert why.genes[gene].item() == pytest.approx(why.edges[gene].mean(axis=1).item())


def test_the_masks_are_pygs_own(gat, cases, monkeypatch):
    monkeypatch.setattr(torch, "randn", lambda *size, **_: torch.zeros(size))
    settings = {
        "epochs": 8,
        "lr": 0.1,
        "node_feat_size": 3.0,
        "node_feat_ent": 0.1,
        "edge_size": 1e-4,
        "edge_ent": 0.5,
    }
    why = gxai.explain(gat, cases[:1], "pyg-gnnexplainer", towards="zero", **settings)
    expected = by_pyg(
        gat, gat.preprocess(cases)[0], pyg.GNNExplainer(**settings), node_mask_type="attributes"
    )
    assert (
        np.allclose(why.genes.iloc[0], expected.node_mask[:, 0], atol=1e-3)
        and why.genes.std(axis=1).item() > 0.01
    )
    assert np.allclose(why.edges.iloc[0], expected.edge_mask.view(2, -1).mean(dim=0), atol=1e-3)


def test_the_default_settings_are_no_straw_man(fitted, simulation, cases):
    def found(**options):
        why = gxai.explain(fitted["gnn"][0], cases, "pyg-gnnexplainer", reference="reference", **options)
        return (
            gxai.feature_agreement(why, simulation)
            .query("scope == 'local' and metric != 'auroc'")["value"]
            .mean()
        )

    assert found() > 0.85 > found(**peers.PyGGNNExplainer.stock)


def test_pygs_mask_reaches_the_trained_messages():
    background, network = made_up(50)
    cohort = gxai.simulate_cohort("module", kind="private", background=background, network=network)
    train, test = cohort.data.split()
    model = gxai.GNNClassifier(network=network).fit(train.frame, train.labels)
    assert model.network_.outliers is not None
    rows = model.preprocess(test.frame[test.labels == "case"])[:10]
    view = OneGraph(probe_of(model.network_, rows.shape[1]), torch.zeros(rows.shape[1]))
    logits = torch.cat([view(view.nodes(row), view.edge_index) for row in rows])
    assert torch.allclose(logits, model.network_(rows), atol=1e-3)
    pyg.algorithm.utils.set_masks(
        view, torch.zeros(view.edge_index.shape[1]), view.edge_index, apply_sigmoid=False
    )
    masked = torch.cat([view(view.nodes(row), view.edge_index) for row in rows])
    assert (logits.argmax(dim=1) == 0).sum() >= 8 and (masked.argmax(dim=1) == 0).sum() <= 2


def test_graphmask_trains_the_gates_that_it_reports(simulation, halves, cases, monkeypatch):
    """PyG makes new gates, unknown to its optimiser, where a layer's stated widths are not its messages'."""
    model = gxai.GraphClassifier("gcn", width=4, epochs=1, gene_sets=simulation.groups).fit(
        halves[0].frame, halves[0].labels
    )
    made, make = [], pyg.GraphMaskExplainer._set_masks
    monkeypatch.setattr(pyg.GraphMaskExplainer, "_set_masks", lambda *given: made.append(make(*given)))
    before = model.predict_proba(cases)
    assert gxai.explain(model, cases[:1], "graphmask", epochs=2).edges.nunique(axis=1).item() > 1
    assert len(made) == 1 and np.array_equal(model.predict_proba(cases), before)


def test_pgexplainer_learns_from_training_samples_alone_and_leaves_pyg_as_it_was(gat, cases):
    before = dict(pyg.PGExplainer.coeffs)
    together, alone = (
        gxai.explain(gat, rows, "pgexplainer", epochs=2, edge_size=0.3) for rows in (cases, cases[-1:])
    )
    assert np.allclose(together.edges[-1:], alone.edges) and pyg.PGExplainer.coeffs == before
    assert not np.allclose(alone.edges, gxai.explain(gat, cases[-1:], "pgexplainer", epochs=2, seed=1).edges)


@pytest.mark.parametrize(
    "algorithm",
    [
        pyg.GNNExplainer(3),
        pyg.PGExplainer(1),
        pyg.DummyExplainer(),
        pyg.AttentionExplainer(),
        pyg.CaptumExplainer("Saliency"),
        gxai.GNNExplainer(steps=3),
    ],
    ids=lambda each: type(each).__module__,
)
def test_any_algorithm_is_a_method(gat, cases, algorithm):
    first, second = (gxai.explain(gat, cases[:1], algorithm) for _ in range(2))
    assert first.edges.equals(second.edges) and first.edges.shape == (1, len(gat.graph_.pairs))
    assert first.genes.std(axis=1).item() > 0 < first.edges.std(axis=1).item()


@pytest.mark.parametrize(
    ("kind", "method", "options", "message"),
    [
        ("mlp", "pgexplainer", {}, "needs a gene graph"),
        ("gnn", "attention", {}, "layers with attention"),
        ("gnn", "graphmask", {}, "PyG's own layers"),
        ("gnn", "pyg-gnnexplainer", {"epoch": 3}, "no option 'epoch'"),
        ("gnn", "pyg-gnnexplainer", {"edge_size": -1}, "edge_size"),
        ("gnn", pyg.GNNExplainer, {}, "not its class"),
    ],
)
def test_refusals(fitted, cases, kind, method, options, message):
    with pytest.raises(gxai.InputError, match=message):
        gxai.explain(fitted[kind][0], cases, method, **options)


def test_a_run_can_have_a_peer(run_copy):
    result = run_copy.compare(["pyg-gnnexplainer"], epochs=5)
    assert {(row["model"], row["method"]) for row in result["methods"]} >= {("gnn", "pyg-gnnexplainer")}
    assert (
        gxai.load(run_copy.path).explain("S120", methods=["pyg-gnnexplainer"])["explanations"][0]["options"][
            "epochs"
        ]
        == 5
    )
    with pytest.raises(gxai.InputError, match="attention"):
        run_copy.compare(["attention"])
