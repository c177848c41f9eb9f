import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

import gxai
from gxai.analysis.problem import Problem
from gxai.analysis.settings import Settings
from gxai.core.gene_graph import graph_of
from gxai.evidence.evidence import Evidence
from gxai.evidence.prior import GraphPrior
from gxai.evidence.shrinkage import Mixture
from gxai.tasks.dataset import task_of
from gxai.validate.checks import _randomised
from gxai.validate.network_enrichment import is_enriched, network_gains

GENES = [f"g{at}" for at in range(1500)]


@pytest.fixture(scope="module")
def network():
    graph = nx.connected_watts_strogatz_graph(len(GENES), 10, 0.1, seed=0)
    return nx.to_pandas_edgelist(nx.relabel_nodes(graph, dict(enumerate(GENES))))


@pytest.fixture(scope="module")
def background():
    """Half of each gene's variance comes from five shared programmes."""
    random = np.random.default_rng(0)
    shared = random.normal(size=(200, 5)) @ random.normal(size=(5, len(GENES))) / 5**0.5
    return gxai.Dataset(
        pd.DataFrame(shared + random.normal(size=shared.shape), columns=GENES).rename(index=str)
    )


def planted(background, network, **design):
    return gxai.simulate_cohort("module", background=background, network=network, **{"shift": 0.4} | design)


def found(cohort, **settings):
    train, test = cohort.data.split()
    model = gxai.GNNClassifier(network=cohort.network, **settings).fit(train.frame, train.labels)
    scores = gxai.explain(model, test.frame[test.labels == "case"], target="case").genes.mean()
    return scores.nlargest(40).index.isin(cohort.truth.subclasses["case"].genes).mean()


def test_a_module_is_connected_and_moves_both_ways(background, network):
    cohort = planted(background, network)
    truth, is_case = cohort.truth.subclasses["case"], cohort.data.labels == "case"
    assert nx.is_connected(graph := nx.Graph(truth.edges)) and sorted(graph) == sorted(truth.genes)
    moves = (cohort.data.frame - background.frame) / background.frame.std(ddof=0)
    assert np.allclose(moves.loc[is_case, truth.genes].abs(), 0.4, atol=1e-4) and is_case.sum() == 100
    assert 10 < (moves[is_case].mean() > 0.1).sum() < 30
    assert np.allclose(moves[~is_case], 0, atol=1e-5) and np.allclose(
        moves.drop(columns=truth.genes), 0, atol=1e-5
    )


def test_the_graph_finds_what_single_genes_miss(background, network):
    cohort = planted(background, network)
    with_graph, without = found(cohort), found(cohort, graph={"missing": 1})
    assert with_graph >= 0.9 and with_graph > without + 0.1
    assert found(cohort, graph={"relabel": True}) == pytest.approx(without, abs=0.051)


@pytest.mark.parametrize(("scattered", "graph"), [(False, None), (True, None), (False, {"prior": False})])
def test_only_a_graph_that_holds_the_signal_is_enriched(background, network, scattered, graph):
    data = planted(background, network, scattered=scattered).data
    problem = Problem.of(
        data, Settings.of(None, None, graph=graph, holdout=0.4), network=network.assign(weight=1.0)
    )
    assert is_enriched(network_gains(problem, "gnn", problem.folds.tolist()))[0] == (
        not scattered and not graph
    )


def posterior_of(cohort):
    evidence = Evidence.of(cohort.data.frame.to_numpy(), task_of(cohort.data))
    return pd.DataFrame({"t": evidence.t[0], "posterior": evidence.posterior().t[0]}, GENES).abs()


def test_a_shift_of_a_factor_stays_and_chance_shifts_go(background, network):
    for kind, least in (("leading", 0.6), ("fixed", 0.75)):
        cohort = planted(background, network, kind=kind, shift=None)
        true, table = cohort.truth.subclasses["case"].genes, posterior_of(cohort)
        shares = {name: table[name].nlargest(len(true)).index.isin(true).mean() for name in table}
        assert shares["posterior"] > max(least, shares["t"])


def test_the_untouched_half_of_a_programme_is_no_finding(background, network):
    cohort = planted(background, network, kind="half-programme", shift=None)
    best = posterior_of(cohort)["posterior"].nlargest(80).index
    assert (
        set(cohort.truth.subclasses["case"].genes) <= set(best) and best.isin(cohort._bystanders).sum() <= 3
    )
    assert len(cohort._bystanders) == 40


@pytest.mark.parametrize(
    ("kind", "share_moved", "n_genes"), [("activity", 1, 40), ("quarter", 0.125, 40), ("programme", 0.5, 40)]
)
def test_each_kind_moves_what_it_says(background, network, kind, share_moved, n_genes):
    cohort = planted(background, network, kind=kind, shift=None)
    moved = (cohort.data.frame - background.frame).abs() > 1e-5
    assert sorted(moved.columns[moved.any()]) == sorted(cohort.truth.subclasses["case"].genes)
    assert moved.any().sum() == n_genes and moved.any(axis=1).mean() == share_moved


def test_each_patient_is_explained_by_its_own_route(background, network):
    cohort = planted(background, network, kind="two-routes", shift=1.2)
    train, test = cohort.data.split(0.25)
    model = gxai.GNNClassifier(network=network).fit(train.frame, train.labels)
    scores = gxai.explain(model, test.frame[test.labels == "case"], target="case").genes
    routes = {name: each.genes for name, each in cohort.truth.subclasses.items()}
    assert (
        not set(routes["route_1"]) & set(routes["route_2"])
        and model._internals.decisions["n_subclasses"] == 1
    )
    assert (
        np.mean(
            [
                row.nlargest(30).index.isin(routes[cohort.truth.samples[name]]).mean()
                for name, row in scores.iterrows()
            ]
        )
        > 0.83
    )


def test_lost_links_are_seen_and_named(tmp_path):
    random, genes = np.random.default_rng(0), GENES[:200]
    frame = pd.DataFrame(
        2 * random.normal(size=(200, 40)).repeat(5, axis=1) + random.normal(size=(200, 200)), columns=genes
    )
    links = nx.to_pandas_edgelist(nx.relabel_nodes(nx.caveman_graph(40, 5), dict(enumerate(genes))))
    cohort = gxai.simulate_cohort(
        "module",
        kind="lost-links",
        background=gxai.Dataset(frame.rename(index=str), scale="log"),
        network=links,
    )
    assert np.allclose(np.sort(cohort.data.frame, axis=0), np.sort(frame, axis=0))
    run = gxai.analyse(
        cohort.data,
        tmp_path,
        network=links,
        truth=cohort.truth,
        reference="reference",
        models=["gnn"],
        holdout=0.3,
        report=False,
    )
    assert run.table("performance")["value"].item() > 0.9
    assert run.table("recovery").query("metric == 'ea' and scope == 'given'")["value"].min() > 0.85
    edges = (
        run.table("edges")
        .query("method == 'ig' and subtype == 0")
        .set_index(["class", "source", "target"])["link"]
    )
    true = cohort.truth.subclasses["case"].edges
    assert set(edges["case"][true]) == {"lost"} and set(edges["reference"][true]) == {"gained"}
    assert (edges["case"].drop(true) == "").mean() > 0.97


def test_the_seed_does_not_decide_the_genes_and_hubs_gain_nothing(background, network):
    cohort = planted(background, network, shift=0.8)
    train, test = cohort.data.split()
    models = [
        gxai.GNNClassifier(network=network, random_state=seed).fit(train.frame, train.labels)
        for seed in (0, 1)
    ]
    first, second = (
        gxai.explain(each, test.frame[test.labels == "case"], target="case").genes.mean() for each in models
    )
    assert first.corr(second) > 0.99 and not len(models[0].network_.graph_layer.interacting)
    true, x = cohort.truth.subclasses["case"].genes, torch.zeros(1, len(GENES), requires_grad=True)
    slopes = pd.Series(torch.autograd.grad(models[0].network_(x).diff().sum(), x)[0][0], GENES)
    evidence = Evidence.of(train.frame.to_numpy(), task_of(train))
    effects = pd.Series(
        evidence.posterior(models[0].graph_).t[0] * evidence.se[0] / evidence.deviation**2, GENES
    )
    assert abs((slopes / train.frame.std())[true].corr(effects[true])) > 0.999
    noise = (
        gxai.explain(_randomised(models[0], 0), test.frame[test.labels == "case"], target="case")
        .genes.abs()
        .mean()
    )
    assert noise.nlargest(40).index.isin(true).mean() < 0.2


@pytest.mark.slow
def test_from_a_background_file_to_its_module(cli, background, network, tmp_path):
    background.frame.to_csv(tmp_path / "tumours.csv")
    network.to_csv(tmp_path / "links.tsv", sep="\t", index=False)
    given = "--background", tmp_path / "tumours.csv", "--network", tmp_path / "links.tsv"
    cli("simulate", "module", *given, "--size", 20, "--shift", 1, "--out", sim := tmp_path / "sim")
    files = "--network", sim / "network.tsv", "--truth", sim / "truth.json", "--out", tmp_path / "run"
    cli(
        "run",
        sim / "expression.h5ad",
        "--label-column",
        "class",
        "--model",
        "gnn",
        "--folds",
        2,
        "--no-report",
        *files,
    )
    run = gxai.load(tmp_path / "run")
    first = run.table("modules").query("method == 'ig' and `class` == 'case' and module == 1")
    truth = planted(background, network, size=20).truth
    assert set(first["gene"]) == set(truth.subclasses["case"].genes)
    case = next(sample for sample, label in truth.samples.items() if label == "case")
    by_ig, by_masks = run.explain(case)["explanations"]
    assert by_ig["modules"][0]["genes"] == list(first["gene"]) and by_masks["subgraph"]["share_kept"] > 0.8


@pytest.mark.parametrize("size", [0.0, 1.0, 50.0])
def test_the_prior_stays_finite_where_no_gene_or_every_gene_differs(size):
    z = size * (1 + np.linspace(0, 0.1, 300)[None])
    mixture, graph = (
        Mixture.of(z, np.ones_like(z), peak=0.95),
        graph_of(pd.RangeIndex(300), np.c_[:299, 1:300], "network"),
    )
    priors, gain = GraphPrior(mixture, graph).fitted()
    assert gain < 1 and mixture.posterior_mean(priors) == pytest.approx(z * (size > 1), rel=0.01, abs=0.8)
