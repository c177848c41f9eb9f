"""The GNN's trained path, on cases that only a graph can tell from the controls."""

from copy import deepcopy
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch_geometric.nn import MessagePassing, SimpleConv

import gxai
from gxai.models.fitted import internals
from gxai.probes.choice import plain_probe, probe_of

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
CASE = {"target": "case", "reference": "reference"}


def planted(kind, **options):
    genes = np.array([f"G{at}" for at in range(600)], object)
    frame = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (240, 600)), columns=genes).rename(
        "S{}".format
    )
    network = pd.DataFrame(genes[np.array(nx.connected_watts_strogatz_graph(600, 6, 0.1, seed=0).edges)])
    background = gxai.Dataset(frame, scale="log")
    return gxai.simulate_cohort("module", kind=kind, background=background, network=network, **options)


@pytest.fixture(scope="module")
def private():
    cohort = planted("private", size=10, shift=3.5)
    train, test = cohort.data.split(0.3)
    return cohort, gxai.GNNClassifier(network=cohort.network).fit(train.frame, train.labels), train, test


def auc(model, test):
    return roc_auc_score(test.labels == "case", model.predict_proba(test.frame)[:, 0])


def test_no_gene_differs_and_each_case_has_a_connected_truth(private):
    cohort = private[0]
    cases = cohort.data.labels == "case"
    moved = (cohort.data.frame - planted("private", size=10, shift=0).data.frame).round(3)
    assert (
        np.allclose(moved[cases].sum(), moved[~cases].sum(), atol=8)
        and (moved[cases] != 0).sum(axis=1).eq(10).all()
    )
    for sample in moved.index[cases]:
        truth = cohort.truth.subclasses[cohort.truth.samples[sample]]
        assert (
            set(truth.genes)
            == set(moved.columns[moved.loc[sample] != 0])
            == set(graph := nx.Graph(truth.edges))
        )
        assert nx.is_connected(graph)


def test_it_sees_what_only_the_graph_shows(private):
    cohort, model, train, test = private
    assert internals(model).decisions["message_share"] > 0.8 and auc(model, test) > 0.9
    assert sum(isinstance(each, MessagePassing) for each in model.network_.outliers.modules()) == 2
    relabelled = gxai.GNNClassifier(network=cohort.network, graph={"relabel": True})
    assert auc(relabelled.fit(train.frame, train.labels), test) < 0.65


def test_it_costs_nothing_where_means_differ():
    cohort = planted("fixed", size=20, shift=0.5)
    model = gxai.GNNClassifier(network=cohort.network).fit(cohort.data.frame, cohort.data.labels)
    assert model.network_.outliers is None
    for method in ("ig", "gnnexplainer"):
        assert gxai.explain(model, cohort.data.frame[:3], method).edges.abs().max(axis=None) < 0.01


@pytest.mark.parametrize("kind", [gxai.GNNRegressor, gxai.GNNSurvival])
def test_numbers_and_survival_share_it(private, kind):
    cohort, _, train, test = private
    risk = 2.0 * (train.labels == "case") + np.random.default_rng(0).normal(0, 0.5, len(train.labels))
    outcome = risk if kind is gxai.GNNRegressor else pd.DataFrame({"time": np.exp(-risk), "event": True})
    model = kind(network=cohort.network).fit(train.frame, outcome)
    assert roc_auc_score(test.labels == "case", model.predict(test.frame)) > 0.85


@pytest.mark.parametrize("method", ["ig", "gnnexplainer"])
def test_each_case_s_own_patch_is_found(private, method):
    cohort, model, _, test = private
    frame = test.frame[test.labels == "case"][:12]
    why, genes, edges = gxai.explain(model, frame, method, **CASE), [], []
    for sample in frame.index:
        own = set(cohort.truth.subclasses[cohort.truth.samples[sample]].genes)
        genes += [each in own for each in why.genes.loc[sample].nlargest(10).index]
        edges += [set(each) <= own for each in why.edges.loc[sample].nlargest(10).index]
    assert np.mean(genes) > 0.7 < np.mean(edges)
    gaps = gxai.prediction_gaps(model, frame[:4], why, unit="edge", n_points=30).mean()
    assert gaps["pgi"] > 0.5 > 0.1 > gaps["pgu"]


def test_gnnexplainer_comes_nearer_to_the_best_four_genes_than_ig_s_ranking(private):
    """Genes of a patch count only together, so the four with the largest shares need not keep the most."""
    cohort, model, _, test = private
    frame = test.frame[test.labels == "case"][:16]
    by_ig = gxai.explain(model, frame, "ig", **CASE)
    by_masks = gxai.explain(model, frame, "gnnexplainer", max_genes=4, **CASE)
    start, kept = torch.tensor(by_ig.baseline.to_numpy()[0]), []
    for sample, x in zip(frame.index, model.preprocess(frame), strict=True):
        every = combinations(cohort.truth.subclasses[cohort.truth.samples[sample]].genes, 4)
        chosen = [(), *(why.genes.loc[sample].nlargest(4).index for why in (by_ig, by_masks)), *every]
        inside = torch.tensor(np.array([by_ig.genes.columns.isin(genes) for genes in chosen]))
        odds = -model.network_(torch.where(inside, x, start)).diff().flatten().detach().numpy()
        kept.append(np.array([odds[1], odds[2], odds.max()]) - odds[0])
    ig, masks, best = np.sum(kept, axis=0)
    assert masks > 0.84 * best > ig


class Together(torch.nn.Module):
    """Genes 0 to 5 give 30, but only if all are on. The linked genes 6 and 7 give 3 each."""

    def __init__(self):
        super().__init__()
        self.conv = SimpleConv()

    def forward(self, x, edge_index):
        is_linked = torch.arange(40)[:, None] // 2 == 3
        return (30 * x[:6].prod() + 3 * self.conv(x * is_linked, edge_index)[6:8].sum())[None, None]


def test_gnnexplainer_finds_the_best_two_genes_where_any_rescaling_of_ig_keeps_nothing():
    frame = pd.DataFrame([[0.0] * 40, [1.0] * 40])
    path = torch.stack([torch.arange(39), torch.arange(1, 40)])
    model = gxai.wrap(
        Together(), frame, [0, 1], edge_index=torch.cat([path, path.flip(0)], 1), returns="logits"
    )
    by_ig = gxai.explain(model, frame[1:], "ig").genes.to_numpy()[0]
    assert by_ig[:6].min() > by_ig[6:].max()
    by_masks = gxai.explain(model, frame[1:], "gnnexplainer", max_genes=2).genes.to_numpy()[0]
    assert by_masks[[6, 7]].min() > 0.5


def test_edge_scores_add_up_to_what_is_lost_without_the_edges(private):
    _, model, _, test = private
    frame = test.frame[test.labels == "case"][:4]
    why = gxai.explain(model, frame, "ig", output="probability", **CASE)
    network = deepcopy(model.network_)
    network.outliers.strengths.zero_()
    lost = (
        model.predict_proba(frame)[:, 0]
        - network.logits(model.preprocess(frame)).softmax(dim=1)[:, 0].numpy()
    )
    assert lost.mean() > 0.5 and np.allclose(why.edges.sum(axis=1), lost, atol=0.02)


def test_leaving_the_other_genes_out_is_exact(private):
    """Against the formula on every gene and edge."""
    _, model, _, test = private
    network, x = model.network_.outliers, model.preprocess(test.frame[:3])
    z = ((x - network.centre) / network.spread)[..., None]
    z /= (z.abs().clamp(max=2).mean(dim=1, keepdim=True) / 0.781).clamp(min=1)
    weights = network.strengths * 2 * (-20 * network.discount * network.shared).sigmoid()
    ramp, size, effects = (z.abs() - 2).clamp(0, 1), 3 * (z / 6).asinh(), network.effects.expand(3, -1, -1)
    states = (
        ramp**2
        * (3 - 2 * ramp)
        * network.embed(torch.cat([size, size.abs(), effects.abs(), size * effects], 2))
    )
    links = torch.zeros(x.shape[1], x.shape[1]).index_put(tuple(network.pairs.T), weights)
    for layer in network.layers:
        states = layer.own(states) * layer.gate(((links + links.T) @ states).asinh())
    assert torch.allclose(network(x), (states.square().sum(dim=1) / 30).log1p(), atol=1e-4)


def test_the_shortcut_gives_the_network_s_own_logits_and_gradients(private):
    _, model, _, test = private
    x = model.preprocess(test.frame[:5])
    quick, plain = (make(model.network_, x.shape[1]) for make in (probe_of, plain_probe))
    assert torch.allclose(quick.logits(x), model.network_(x), atol=1e-4)
    assert torch.allclose(
        *(each.gradient(x, lambda logits: logits[:, 0]) for each in (quick, plain)), atol=1e-4
    )


def test_a_run_keeps_it_and_says_so(private, tmp_path):
    cohort, _, _, test = private
    options = {"models": ["gnn"], "methods": ["ig"], "holdout": 0.1, "reference": "reference"}
    run = gxai.analyse(cohort.data, tmp_path, network=cohort.network, truth=cohort.truth, **options)
    then = run.table("predictions").set_index("sample").loc[test.frame.index]
    assert np.allclose(
        run.classifier("gnn").predict_proba(test.frame).max(axis=1), then["probability"], atol=1e-4
    )
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "two layers of message passing" in page and "hardly uses its edges" not in page
    assert run.table("recovery").query("metric == 'fa' and scope == 'local'")["value"].item() > 0.7


def test_it_can_be_left_out(private):
    cohort, _, train, test = private
    model = gxai.GNNClassifier(network=cohort.network, message_passing=False).fit(train.frame, train.labels)
    assert model.network_.outliers is None and auc(model, test) < 0.7


@pytest.mark.parametrize(("kind", "has_messages"), [("private", True), ("fixed", False)])
def test_shuffles_try_it_only_if_the_run_has_it(kind, has_messages, tmp_path, monkeypatch):
    def stop(*_):
        raise InterruptedError

    cohort = planted(kind, size=10, shift=3.5)
    options = {"models": ["gnn"], "methods": ["ig"], "holdout": 0.3, "report": False}
    run = gxai.analyse(cohort.data, tmp_path, network=cohort.network, **options)
    monkeypatch.setattr("gxai.models.outlier_training.OutlierTrainer", stop)
    monkeypatch.setattr(
        "gxai.validate.nulls.evidence_of", lambda _: 1 / 0
    )  # after the first shuffle's training
    with pytest.raises(InterruptedError if has_messages else ZeroDivisionError):
        run.validate()


def test_a_rounding_error_changes_no_prediction():
    random = np.random.default_rng(0)
    labels = np.arange(400) % 5
    frame = pd.DataFrame(random.normal(8, 1, (400, 200)) + random.normal(0, 0.15, (5, 200))[labels]).rename(
        columns=str
    )
    first, second = (
        gxai.GNNClassifier().fit(each[:200], labels[:200]).predict_proba(frame[200:])
        for each in (frame, frame + random.normal(0, 5e-7, frame.shape))
    )
    assert np.abs(first - second).max() < 0.01 and 0.4 < (first.argmax(axis=1) == labels[200:]).mean() < 0.95


def test_the_model_is_not_flat_between_two_classes(fitted):
    model, frame = fitted["products"]
    path = torch.linspace(0, 1, 11)[:, None] * model.preprocess(frame[-1:])
    assert model.network_(path).diff().flatten().diff().abs().min() > 0


def test_a_gene_is_not_credited_with_its_correlated_neighbour_s_effect():
    random, labels = np.random.default_rng(0), pd.Series(["case", "reference"] * 100)
    frame = pd.DataFrame(random.normal(8, 1, (200, 100))).rename(columns="G{}".format)
    frame[["G0", "G1", "G2"]] += 2 * random.normal(size=(200, 1))
    frame.loc[labels == "case", ["G0", "G1"]] += 3
    network = pd.DataFrame({"source": ["G0", "G0"], "target": ["G1", "G2"]})
    model = gxai.GNNClassifier(network=network, scale="log").fit(frame, labels)
    both_move, one_moves = gxai.explain(model, frame[::2], **CASE).edges.mean()
    assert both_move > 5 * abs(one_moves)


def test_a_tiny_class_does_not_switch_the_messages_off(private):
    cohort, _, train, test = private
    labels = train.labels.mask(np.arange(len(train.labels)) < 2, "third")
    assert auc(gxai.GNNClassifier(network=cohort.network).fit(train.frame, labels), test) > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_links_do_not_count_for_a_few_patients_many_samples(seed):
    random, patients = np.random.default_rng(seed), np.repeat(np.arange(24), 10)
    frame = pd.DataFrame(random.normal(8, 1, (24, 200))[patients] + random.normal(0, 0.2, (240, 200)))
    model = gxai.GNNClassifier().fit(frame, patients % 2, groups=patients)
    assert internals(model).decisions["link_share"] == 0


def test_a_predicted_number_is_proportional_to_the_score():
    data = gxai.simulate_cohort("continuous").data
    model = gxai.GNNRegressor().fit(data.frame, data.outcome)
    farthest = model.preprocess(data.frame)[model.predict(data.frame).argmax()]
    steps = model.network_(torch.arange(4.0)[:, None] * farthest)[:, 0].diff()
    assert torch.allclose(steps, steps[0], rtol=0.01)
