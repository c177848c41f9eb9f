import json

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from torch_geometric.explain import DummyExplainer

import gxai
from gxai.trials import trial
from gxai.trials.sources import Source, problem_of

SMALL = {"n_genes": 100, "subclass_size": 40, "reference_size": 40, "active_alpha": 16.0}
ONE = {"models": "mlp", "methods": "ig", "seeds": 1, "n_samples": 4} | SMALL
RIVALS = {"random", "degree", "endpoints", "z-times-t", "z", "t"}


def value(results, method, metric, unit="gene", scope="local", model=None):
    rows = results.query("method == @method and metric == @metric and unit == @unit and scope == @scope")
    return rows[(rows["model"] == model) | (model is None)]["value"].mean()


@pytest.fixture(scope="module")
def quick(cli, once):
    """The manual's main command, at a small size."""

    def make(out):
        small = "subclass_size=50,reference_size=50"
        printed = cli(
            *(
                "benchmark",
                f"simu-a:decoys=1,active_alpha=16,{small}",
                f"rewired:n_active=2,{small}",
                "private",
            ),
            *("--model", "gnn", "gcn", "gat", "mlp", "--method", "ig", "gnnexplainer", "attention"),
            "pyg-gnnexplainer:epochs=10,lr=0.3,node_feat_ent=0,edge_ent=0,edge_size=1e-4",
            *("pgexplainer:epochs=1,lr=0.01,edge_ent=0,n_training=3", "graphmask:epochs=1,lr=0.01"),
            *("--n-genes", 100, "--seeds", 1, "--n-samples", 2, "--jobs", 1, "--out", out),
        )
        (out / "printed.txt").write_text(printed.output, "utf-8")

    return once("benchmark", make)


def test_everything_is_crossed_and_what_cannot_work_is_skipped(quick):
    results = pd.read_csv(quick / "results.tsv", sep="\t")
    assert list(results) == ["data", "model", "method", "seed", "unit", "scope", "metric", "value"]
    assert results["value"].notna().all() and not results.duplicated(list(results)[:-1]).any()
    found = results["method"].str.partition(":")[0].groupby([results["data"], results["model"]]).agg(set)
    on_graph = RIVALS | {"none", "ig", "gnnexplainer", "pyg-gnnexplainer", "pgexplainer"}
    expected = {
        "gnn": on_graph,
        "gcn": on_graph | {"graphmask"},
        "gat": on_graph | {"graphmask", "attention"},
    }
    expected["mlp"] = RIVALS - {"endpoints"} | {"none", "ig"}
    assert len(found) == 12 and all(methods == expected[model] for (_, model), methods in found.items())
    measures = {
        "fa",
        "ea",
        "auroc",
        "pgi",
        "pgu",
        "pgr",
        "fidelity_plus",
        "fidelity_minus",
        "seed_agreement",
        "seconds",
    }
    assert set(results.query("method == 'gnnexplainer'")["metric"]) == measures
    for name in ("printed.txt", "report.html"):
        assert all(
            words in (quick / name).read_text("utf-8")
            for words in ("Skipped attention on mlp", "no better than chance")
        )
    assert all((quick / f"figure.{ending}").stat().st_size > 10_000 for ending in ("svg", "pdf", "png"))


def test_the_measures_tell_good_from_bad(quick):
    results = pd.read_csv(quick / "results.tsv", sep="\t").query("data.str.startswith('simu-a')")
    for model in ("gnn", "gcn", "gat"):
        for metric, unit in (
            ("fa", "gene"),
            ("ea", "edge"),
            ("auroc", "gene"),
            ("pgi", "gene"),
            ("fidelity_plus", "gene"),
        ):
            ours, chance = (
                value(results, method, metric, unit, model=model) for method in ("gnnexplainer", "random")
            )
            assert ours > chance + 0.25
    assert value(results, "z-times-t", "fa") > 0.8 and value(results, "ig", "seed_agreement") == 1
    assert value(results, "random", "seed_agreement", "edge") < 0.15


def test_a_peer_is_tuned_on_another_seed_and_gets_its_best_setting(quick):
    tried = pd.read_csv(quick / "tuning.tsv", sep="\t")
    assert set(tried["seed"]) == {1000} and not tried["options"].str.contains("epochs").any()
    for _, own in tried.groupby(["data", "model", "method"]):
        for unit, metric in (("gene", "fa"), ("edge", "ea")):
            scores = own[metric] if own["method"].iloc[0].startswith("pyg-") else own["fa"] + own["ea"]
            assert len(own) > 1 and scores[
                own["chosen"].str.contains(unit, na=False)
            ].item() == pytest.approx(scores.max())


def test_the_rows_are_the_public_measures():
    seen = {}

    def mine(model, frame):
        seen.update(model=model, frame=frame)
        return gxai.explain(model, frame, reference="reference").genes.to_numpy()

    results = gxai.benchmark("simu-a", **ONE | {"methods": ["ig", mine], "seeds": [7]})
    cohort, (model, frame) = gxai.simulate_cohort("simu-a", seed=7, **SMALL), seen.values()
    why = gxai.explain(model, frame, reference="reference", seed=7)
    assert (
        not problem_of(cohort, seed=7)
        .inputs.index[problem_of(cohort, seed=7).folds < 0]
        .isin(frame.index)
        .any()
    )
    x, start = model.preprocess(frame), torch.tensor(why.baseline.to_numpy())
    is_best = torch.tensor((why.genes.rank(axis=1, ascending=False) <= 20).to_numpy())
    whole, without, alone = (
        model.network_(each).softmax(dim=1)[:, 0].mean()
        for each in (x, x.where(~is_best, start), x.where(is_best, start))
    )
    expected = {
        "fa": gxai.feature_agreement(why, cohort)["value"][0],
        "fidelity_plus": float(whole - without),
        "fidelity_minus": float(whole - alone),
        **gxai.prediction_gaps(model, frame, why).mean(),
    }
    assert value(results, "none", "size") == 20
    for method in ("ig", "mine"):
        assert {name: value(results, method, name) for name in expected} == pytest.approx(expected, abs=1e-5)


def test_it_saves_each_row_resumes_and_never_keeps_a_changed_one(tmp_path, monkeypatch):
    def broken(model, frame):
        raise KeyboardInterrupt

    def scaled(by):
        return lambda model, frame: by * gxai.explain(model, frame).genes

    with pytest.raises(KeyboardInterrupt):
        gxai.benchmark("simu-a", tmp_path, **ONE | {"methods": {"ig": "ig", "mine": broken}})
    assert set((saved := pd.read_csv(tmp_path / "results.tsv", sep="\t"))["method"]) == {"none", "ig"}
    first, second = (
        gxai.benchmark("simu-a", tmp_path, **ONE | {"methods": {"ig": "ig", "mine": scaled(by)}})
        for by in (1, -1)
    )
    assert value(second, "ig", "seconds", "sample") == pytest.approx(value(saved, "ig", "seconds", "sample"))
    assert value(first, "mine", "fa") > 0.8 > 0.2 > value(second, "mine", "fa")
    assert value(gxai.benchmark("simu-a", tmp_path, **ONE | {"active_alpha": 5.0}), "ig", "fa") < 0.7
    monkeypatch.setattr(trial, "fit_model", None)
    assert gxai.benchmark("simu-a", tmp_path, **ONE | {"methods": {"ig": "ig", "mine": scaled(-1)}}).equals(
        second
    )


def test_the_summary_has_students_interval(cli, tmp_path):
    printed = cli(
        "benchmark",
        "SIMU-A:n-genes=100",
        "--subclass-size",
        30,
        "--reference-size",
        30,
        "--model",
        "MLP",
        "--jobs",
        1,
        "--out",
        tmp_path,
        "--json",
    )
    values = pd.read_csv(tmp_path / "results.tsv", sep="\t").query(
        "method == 'ig' and metric == 'fa' and scope == 'local'"
    )["value"]
    row = next(
        each
        for each in json.loads(printed.stdout)["summary"]
        if (each["method"], each["metric"]) == ("ig", "fa")
    )
    assert len(set(values)) == 3 and row["high"] == pytest.approx(
        values.mean() + 4.3027 * values.sem(), abs=1e-4
    )


def test_workers_and_dask_give_the_same_rows():
    from distributed import LocalCluster

    def rows(**where):
        methods = {"mine": lambda model, frame: frame.rank(axis=1), "ig": "ig"}
        return gxai.benchmark("simu-a", **ONE | {"methods": methods}, **where).query("metric != 'seconds'")

    loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(
        n_workers=1, threads_per_worker=2, processes=False, protocol="tcp", **loopback
    ) as cluster:
        assert rows(scheduler=cluster.scheduler_address).equals(alone := rows())
    assert rows(jobs=2).equals(alone)


def test_your_own_models_and_algorithms_on_a_saved_simulation(cohort):
    methods = ["occlusion", "pgexplainer:epochs=1", DummyExplainer()]
    results = gxai.benchmark(
        cohort, models={"gnn": "gnn", "mine": LogisticRegression()}, methods=methods, seeds=1, n_samples=2
    )
    assert (
        value(results, "occlusion", "fa", model="mine")
        > 0.7
        > 0.35
        > value(results, "DummyExplainer", "ea", "edge")
    )
    assert any("tuning would use its one truth" in each for each in results.attrs["notes"])


@pytest.mark.parametrize("preset", ["survival", "continuous"])
def test_other_outcomes(preset):
    results = gxai.benchmark(
        f"{preset}:n_genes=200,shift=2", models="linear", methods="ig", seeds=1, n_samples=5
    )
    assert min(value(results, method, "fa", scope="global") for method in ("ig", "z-times-t", "t")) > 0.6


def test_each_seed_has_its_own_truth():
    first, second = (Source.of("private", {"n_genes": 100}).drawn(seed) for seed in (0, 1000))
    assert first.truth.subclasses != second.truth.subclasses and not np.allclose(
        first.data.frame, second.data.frame
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["simu-z"], "no simulation 'simu-z'"),
        (["simu-a:genes=3"], "no parameter of simu-a"),
        (["simu-a:n_genes"], "NAME=VALUE"),
        (["simu-a:n_genes=many"], "n_genes"),
        (["simu-a:n_genes=200.5"], "n_genes"),
        (["simu-a", "--shift", 2], "None of these simulations has"),
        (["simu-a", "--method", "ig:step=2"], "no option 'step'"),
        (["simu-a", "--method", "gnnexplaner"], "Did you mean 'gnnexplainer'"),
        (["simu-a", "--model", "gcm"], "no model"),
        (["simu-a", "--seeds", 0], "seeds"),
        (["simu-a", "--seeds", 10**9], "1,000 seeds"),
        (["gnn"], "at least one simulation"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(cli, tmp_path, arguments, message):
    assert message in cli("benchmark", *arguments, "--out", tmp_path / "out", status=2).output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["results.tsv", "benchmark.json"])
def test_another_folder_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(gxai.InputError, match="something else"):
        gxai.benchmark("simu-a", tmp_path, **ONE)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["{}"]
