"""What must not be found: links of a gene that is off, modules on a meaningless graph, and folds on the map."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy
from sklearn.neighbors import NearestNeighbors

import gxai
from gxai.analysis.embedding import map_of_explanations
from gxai.evidence.links import LinkChanges
from gxai.models.link_features import LinkFeatures
from gxai.tasks.classification import Classification

PAIRS = np.arange(300).reshape(-1, 2)
SCALES = {
    "log2 counts": lambda counts: np.log2(counts + 2),
    "log2 TPM": lambda counts: np.log2(counts / 30 + 1),
    "log10": lambda counts: np.log10(counts + 1),
    "an array": lambda counts: np.log2(counts + np.random.default_rng(0).lognormal(2, 0.2, counts.shape)),
    "z-scores": lambda counts: ((logs := np.log2(counts + 1)) - logs.mean(axis=0)) / logs.std(axis=0),
}


def paired_counts(size, left, share=1.0, level=80):
    """In the cases, pairs 0 to 9 have a gene at `left` of its level, and pairs 10 to 19 really lose their link."""
    random, is_case = np.random.default_rng(0), np.arange(2 * size) % 2 == 1
    logs = np.repeat(random.normal(0, 0.5, (2 * size, 150)), 2, axis=1)
    logs += random.normal(0, 0.2, logs.shape)
    logs[is_case, 20:40:2] = random.permutation(logs[is_case, 20:40:2])
    means = level * np.exp(logs)
    means[is_case & (random.random(2 * size) < share), :20:2] *= left
    return random.poisson(means), Classification(pd.Series(is_case.astype(int)))


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("size", [80, 600])
@pytest.mark.parametrize(("left", "share"), [(0, 1), (0.004, 1), (0.03, 1), (0, 0.4)])
def test_a_gene_that_is_switched_off_loses_no_link(scale, size, left, share):
    counts, task = paired_counts(size, left, share)
    changes = LinkChanges.of(SCALES[scale](counts), PAIRS, task).changes(0.05)
    assert not changes[:, :10].any()
    assert (changes[0, 10:20] == 1).all() and (changes[1, 10:20] == -1).all()


def test_counting_noise_in_a_gene_that_is_only_lower_loses_no_link():
    counts, task = paired_counts(600, 0.25, level=12)
    assert not LinkChanges.of(np.log2(counts + 2), PAIRS, task).changes(0.05)[:, :10].any()


def test_a_gene_that_halves_can_still_lose_a_link():
    counts, task = paired_counts(80, 1)
    counts[1::2, 20:40:2] //= 2
    assert (LinkChanges.of(np.log2(counts + 2), PAIRS, task).changes(0.05)[1, 10:20] == -1).all()


def test_the_gnn_makes_no_feature_of_such_a_link():
    counts, task = paired_counts(80, 0.004)
    edges = LinkFeatures.of(SCALES["z-scores"](counts).astype(np.float32), PAIRS, task).edges
    assert set(edges[edges < 20]) == set(range(10, 20))


GENES = np.array([f"G{at}" for at in range(1500)], object)
PLANTED = GENES[1000:1025]


def cohort():
    """A third of the genes differ strongly, hubs most of all, and so do the planted ones."""
    random, labels = np.random.default_rng(0), np.arange(40) % 2
    shifts = np.r_[np.linspace(4, 2, 500), np.zeros(1000)] * random.choice([-1, 1], 1500)
    shifts[1000:1025] = 4
    frame = pd.DataFrame(8 + random.normal(size=(40, 1500)) + np.outer(labels, shifts), columns=GENES)
    frame = frame.rename("S{}".format)
    return gxai.Dataset(frame, pd.Series(np.where(labels, "case", "control"), frame.index))


def knowledge(kind, planted):
    """But for the hubs and the planted genes' links, it has nothing to do with the cohort."""
    random = np.random.default_rng(1)
    if kind == "gene_sets":
        sets = {f"set {at}": random.choice(GENES, 100, replace=False) for at in range(20)}
        return gxai.GeneSets(sets | ({"planted": PLANTED} if planted else {}))
    ends = np.array(nx.barabasi_albert_graph(1500, 4, seed=1).edges)
    ends = np.r_[:50, 50 + random.permutation(1450)][ends]  # the first genes stay the hubs
    if planted:
        ends = np.vstack([ends, 1000 + np.array(nx.gnp_random_graph(25, 0.5, seed=1).edges)])
    return pd.DataFrame(GENES[ends], columns=["source", "target"])


def called(run):
    modules = run.table("modules")
    assert modules["module"].nunique() > 2
    return modules[modules["q"] < 0.05]


@pytest.mark.parametrize("kind", ["network", "gene_sets"])
@pytest.mark.parametrize("models", [[], ["gnn"]])
def test_of_modules_whose_genes_all_differ_only_the_planted_one_is_called(tmp_path, kind, models):
    options = {"methods": ["ig"], "holdout": 0.3} if models else {}
    given = {kind: knowledge(kind, True)}
    found = called(gxai.analyse(cohort(), out=tmp_path, models=models, report=False, **given, **options))
    shares = found["gene"].isin(PLANTED).groupby([found["model"], found["class"], found["module"]]).sum()
    assert len(shares) and shares.min() >= 15


def test_genes_that_are_correlated_only_because_they_differ_are_no_module(tmp_path):
    run = gxai.analyse(cohort(), out=tmp_path, models=["gnn"], methods=["ig"], holdout=0.3, report=False)
    assert len(run.table("modules")) and run.table("modules")["q"].min() > 0.05


@pytest.mark.parametrize("planted", [False, True])
def test_a_table_of_results_has_the_same_test(tmp_path, planted):
    frame = cohort().frame
    t = (frame[1::2].mean() - frame[::2].mean()) / np.sqrt(0.1)
    results = pd.DataFrame({"logFC": t * np.sqrt(0.1), "t": t, "P.Value": 2 * scipy.stats.norm.sf(t.abs())})
    results.rename_axis("gene").to_csv(tmp_path / "results.csv")
    network = knowledge("network", planted)
    found = called(gxai.interpret(tmp_path / "results.csv", out=tmp_path / "run", network=network))
    assert found["module"].nunique() == planted and found["gene"].isin(PLANTED).sum() >= 15 * planted


def test_the_map_shows_subtypes_and_not_folds():
    random, at = np.random.default_rng(0), np.arange(200)
    folds, classes, subtypes = at % 5, at // 100, at // 50
    values = 2 + random.normal(size=(200, 300)) + random.normal(size=(4, 300))[subtypes]
    weights = 1 + random.normal(size=(5, 300))
    points = map_of_explanations(values * weights[folds], classes, folds[None], 0)
    nearest = NearestNeighbors(n_neighbors=5).fit(pd.DataFrame(points)).kneighbors()[1]
    assert 0.1 < (folds[nearest] == folds[:, None]).mean() < 0.3
    assert (subtypes[nearest] == subtypes[:, None]).mean() > 0.95
