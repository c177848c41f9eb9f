import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gxai
from gxai.analysis.problem import Problem
from gxai.analysis.results import Analysis
from gxai.analysis.settings import Settings
from gxai.store.draft import changing
from gxai.validate import jobs
from gxai.validate.repeats import controls_table, verdict

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")


def test_planted_findings_are_called_and_few_others(validated_run, simulation):
    planted = simulation.truth.subclasses["subclass_1"]
    for name, column, true in (
        ("pathways", "pathway", planted.groups),
        ("genes", "gene", planted.genes),
        ("edges", "source", planted.genes),
    ):
        for _, rows in validated_run.table(name).query("`class` == 'case'").groupby(["model", "method"]):
            called, is_true = rows["q"] < 0.05, rows[column].isin(true)
            # With 24 test samples, an edge's mask is too noisy to be sure of a call.
            least = {"ig": 0.5, "gnnexplainer": 0}[rows["method"].iloc[0]] if name == "edges" else 0.8
            assert called[~is_true].sum() <= 0.1 * called.sum() and called[is_true].mean() >= least
            assert rows["stability"][is_true].mean() > 0.15 and rows["stability"][~is_true].max() < 0.4


def test_stability_stands_beside_what_noise_gets(validated_run):
    genes = validated_run.table("genes").query("model == 'mlp' and `class` == 'case'")
    by_chance = genes["stability_by_chance"]
    assert (
        by_chance.is_monotonic_decreasing
        and by_chance.iloc[0] > 0.3
        and by_chance.mean() == pytest.approx(0.05, abs=0.02)
    )


def test_validation_only_adds_to_the_tables(validated_run, finished_run):
    for name in ("genes", "edges", "pathways", "performance"):
        before = finished_run.table(name).drop(columns=["p", "q"], errors="ignore")
        pd.testing.assert_frame_equal(validated_run.table(name)[before.columns], before)
    with pytest.raises(gxai.InputError, match="gxai validate"):
        finished_run.table("controls")


def test_t_is_that_of_the_differences(validated_run):
    both = validated_run.table("genes").merge(validated_run.table("differences"), on=["class", "gene"])
    assert len(both) == 900 and np.allclose(both["t_x"], both["t_y"])


def test_the_checks_tell_the_model_from_noise(validated_run):
    checks = validated_run.table("checks").groupby("against")["correlation"]
    assert checks.max()["random-weights"] < 0.2 and checks.min()["other-seed"] > 0.7
    half = validated_run.table("removal").query("n_removed == 150")
    assert len(half) == 2 and (half["top"] < 0.7).all() and (half["random"] > 0.9).all()


def test_the_command_resumes_and_gives_a_verdict(cli, validated_run, tmp_path):
    folder = shutil.copytree(validated_run.path, tmp_path / "run")
    lost, cut, *kept = sorted((folder / "jobs").iterdir())
    lost.unlink()
    cut.write_bytes(b"cut")
    result = cli("validate", folder, "--n-repeats", 3, "--jobs", 1)
    assert f"{len(kept)} of {len(kept) + 2} jobs were finished earlier" in result.stderr
    assert "no measurable gain" in result.stdout and "helped" not in result.stdout
    assert (folder / "tables/edges.tsv").read_bytes() == (
        validated_run.path / "tables/edges.tsv"
    ).read_bytes()


@pytest.mark.slow
def test_a_slow_method_is_named_before_the_work(cli, validated_run, tmp_path):
    with changing(folder := shutil.copytree(validated_run.path, tmp_path / "run")) as draft:
        methods = validated_run.table("methods")
        methods["seconds"] = np.where(methods["method"] == "gnnexplainer", 60, 0.001)
        draft.save(Analysis(draft.saved.analysis.problem, {"methods": methods}))
    n_tested = validated_run.table("performance")["n_test"].iloc[0]
    said = cli("validate", folder, "--n-repeats", 3, "--jobs", 1).stderr
    assert f"gnnexplainer alone may take {23 * n_tested:,} minutes" in said and "ig alone" not in said


@pytest.fixture(scope="module")
def batched(tmp_path_factory):
    """No biology: the classes differ only because most cases were in one batch."""
    random = np.random.default_rng(0)
    labels = pd.Series(["case", "control"] * 60)
    batch = (labels == "case") ^ (random.random(120) < 0.1)
    frame = pd.DataFrame(random.normal(size=(120, 200)) + np.outer(batch, np.arange(200) < 20) * 2)
    data = gxai.Dataset(
        frame, labels, covariates=pd.DataFrame({"Batch": batch, "age": random.normal(size=120)})
    )
    return gxai.analyse(
        data, tmp_path_factory.mktemp("batched"), models=["linear"], holdout=0.4, adjust="none"
    )


@pytest.mark.slow
def test_shuffling_within_a_batch_takes_its_findings_away(cli, batched):
    naive = batched.validate(n_repeats=3)
    assert naive["findings"][0]["genes"]["n_called"] >= 5 and naive["verdict"] is None
    arguments = ("--covariate", "batch", "--n-repeats", 3, "--jobs", 1, "--json")
    careful = json.loads(cli("validate", batched.path, *arguments).stdout)
    assert all(finding["genes"]["n_called"] == 0 for finding in careful["findings"])
    assert "no better than chance" in careful["warnings"][0]
    assert any("cannot be told from 'Batch'" in warning for warning in careful["warnings"])
    assert "no better than chance" in batched.explain("0")["warnings"][0]
    assert "Did you mean 'Batch'" in cli("validate", batched.path, "--covariate", "bach", status=2).stderr


@pytest.mark.slow
def test_a_later_validation_keeps_covariates_and_other_methods(batched, tmp_path):
    run = gxai.load(shutil.copytree(batched.path, tmp_path / "run"))
    run.validate(covariates=["Batch"], n_repeats=3)
    before = run.table("genes")
    run.compare(["ig", "saliency"], unit="gene")
    assert run.validate(methods=["saliency"], n_repeats=3)["options"]["covariates"] == ["Batch"]
    assert run.table("genes")[: len(before)].equals(before) and run.table("genes")["q"].min() > 0.05
    page = (run.path / "report.html").read_text("utf-8")
    assert "No model does better than chance" in page and "without allowing for Batch" in page


@pytest.mark.slow
def test_workers_change_nothing(batched, tmp_path):
    from distributed import LocalCluster

    def tables(name, **options):
        run = gxai.load(shutil.copytree(batched.path, tmp_path / name, ignore=shutil.ignore_patterns("jobs")))
        run.validate(covariates=(), n_repeats=3, **options)
        return {path.name: path.read_bytes() for path in (run.path / "tables").iterdir()}

    (batched.path / "report.html").unlink()
    alone = tables("alone")
    assert tables("two", jobs=2) == alone
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        assert tables("dask", scheduler=cluster.scheduler_address) == alone


def test_an_interrupted_validation_keeps_its_jobs_and_the_tables(run_copy, monkeypatch):
    before, work = run_copy.table("pathways"), jobs._work

    def interrupted(at, *arguments):
        if at == 2:
            raise KeyboardInterrupt
        return work(at, *arguments)

    monkeypatch.setattr(jobs, "_work", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run_copy.validate()
    assert len(list((run_copy.path / "jobs").iterdir())) == 2 and run_copy.table("pathways").equals(before)


def test_folds_call_just_the_planted_pathways(simulation, tmp_path):
    data = replace(simulation.data, groups=pd.Series(np.arange(120) % 60, simulation.data.frame.index))
    run = gxai.analyse(data, tmp_path, folds=3, report=False, models=["linear"], pathways=simulation.groups)
    run.validate(n_repeats=3)
    called = run.table("pathways").query("q < 0.05")["pathway"]
    assert set(called) == set(simulation.truth.subclasses["subclass_1"].groups)


@pytest.mark.parametrize(
    ("recipe", "rewired", "no_edges", "gain", "words"),
    [
        ("default", 0.5, 0.5, 0, "helped"),
        ("default", 0.8, 0.5, 0, "helped"),
        ("paper", 0.8, 0.5, 99, "no measurable gain"),
        ("default", 0.8, 0.95, 30, "did harm"),
    ],
)
def test_the_graph_must_beat_its_controls(simulation, recipe, rewired, no_edges, gain, words):
    random, problem = np.random.default_rng(0), Problem.of(simulation.data, Settings.of(None, None, recipe))
    means = {"score": 0.8, "rewired": rewired, "no-edges": no_edges, "mlp": 0.5, "linear": 0.5}
    table = controls_table(
        problem, [{name: random.normal(mean, 0.02) for name, mean in means.items()} for _ in range(10)]
    )
    found = verdict(table, {"real": gain, "relabelled": 1, "shuffled": 20}, problem)
    assert words in found["verdict"] and found["graph_helped"] == (words == "helped")
    assert found["signal_gathers"] == (gain == 99) and ("no evidence" in found["verdict"]) == (gain == 30)


@pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
def test_a_covariate_that_is_the_class_is_refused(tmp_path):
    data = gxai.simulate_cohort("simu-a", n_genes=100, n_active=2, subclass_size=20, reference_size=20).data
    run = gxai.analyse(data, tmp_path, models=["linear"], methods=["ig"], holdout=0.4, report=False)
    with pytest.raises(gxai.InputError, match="cannot be shuffled within the levels of 'plate'"):
        run.validate(covariates=data.labels.to_frame("plate"))
