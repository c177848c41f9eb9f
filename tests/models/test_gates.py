import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

import gxai
from gxai.aggregate.modules import modules_table
from gxai.analysis.settings import Settings
from gxai.analysis.study import Study
from gxai.models.fitted import internals
from gxai.models.gates import gates_of
from gxai.probes.pathway_units import PathwayUnits
from gxai.validate.gathering import gathering, gathers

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
    return gxai.simulate_cohort("module", background=background, network=network, shift=0.4, **design)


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
    assert with_graph >= 0.9 and with_graph > without + 0.1 > found(cohort, recipe="smoothing") + 0.1
    assert found(cohort, graph={"relabel": True}) == pytest.approx(without, abs=0.051)


@pytest.mark.parametrize(("scattered", "graph"), [(False, None), (True, None), (False, {"prior": False})])
def test_signal_gathers_only_on_a_graph_that_holds_it(background, network, scattered, graph):
    data = planted(background, network, scattered=scattered).data
    study = Study.of(
        data, Settings.of(None, None, graph=graph, holdout=0.4), network=network.assign(weight=1.0)
    )
    assert gathers(gathering(study, "gnn", study.folds.tolist()))[0] == (not scattered and not graph)


def test_factors_stay_where_the_classes_differ_along_them(background, network):
    frame = background.frame
    programme = np.linalg.svd(frame - frame.mean(), full_matrices=False)[0][:, 0]
    for labels, stay in ((programme > 0, True), (planted(background, network).data.labels, False)):
        model = gxai.GNNClassifier(network=network).fit(frame, labels)
        assert (internals(model).preprocessor.factors is None) == stay


def test_modules_are_connected_ranked_and_named():
    scores = dict(zip("abcdefgh", [9, 8, 7, 6, 5, 4, 3, -1], strict=True))
    genes = pd.DataFrame({"gene": list(scores), "score": list(scores.values()), "direction": "up"})
    links = [("b", "c", 1), ("c", "d", 1), ("e", "f", 2), ("d", "e", -1), ("g", "h", 1)]
    units = PathwayUnits(gxai.GeneSets({"fits": [*"bcd", *GENES[:3]]}), pd.Index([*scores, *GENES]))
    table = modules_table(genes, pd.DataFrame(links, columns=["source", "target", "score"]), units)
    assert table.groupby(["module", "name"])["gene"].sum().to_dict() == {
        (1, "fits"): "bcd",
        (2, "e, f"): "ef",
    }


def test_from_a_background_file_to_its_module(cli, background, network, tmp_path):
    background.frame.to_csv(tmp_path / "tumours.csv")
    network.to_csv(tmp_path / "links.tsv", sep="\t", index=False)
    given = "--background", tmp_path / "tumours.csv", "--network", tmp_path / "links.tsv"
    cli("simulate", "module", *given, "--size", 20, "--shift", 1, "--out", sim := tmp_path / "sim")
    files = "--network", sim / "network.tsv", "--truth", sim / "truth.json", "--out", tmp_path / "run"
    cli("run", sim / "expression.h5ad", "--label-column", "class", "--model", "gnn", "--no-report", *files)
    run = gxai.load(tmp_path / "run")
    first = run.table("modules").query("method == 'ig' and `class` == 'case' and module == 1")
    truth = planted(background, network, size=20).truth
    assert set(first["gene"]) == set(truth.subclasses["case"].genes)
    case = next(sample for sample, label in truth.samples.items() if label == "case")
    by_ig, by_masks = run.explain(case)["explanations"]
    assert by_ig["modules"][0]["genes"] == list(first["gene"]) and by_masks["subgraph"]["share_kept"] > 0.8


@pytest.mark.parametrize("size", [0.0, 1.0, 50.0])
def test_gates_stay_finite_where_no_gene_or_every_gene_differs(size):
    z = size * (1 + torch.linspace(0, 0.1, 300)[:, None])
    pairs = torch.stack([torch.arange(299), torch.arange(1, 300)], dim=1)
    gates = gates_of(z, pairs, torch.ones(299), most_noise=1.5)
    assert gates.open.isfinite().all() and 0 <= gates.trust <= 1
