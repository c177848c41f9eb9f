"""Numbers, survival and adjustment, from a simulation's files to the report."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter

import gxai
from gxai.analysis.fit import fit_model
from gxai.analysis.problem import Problem
from gxai.analysis.risk import RiskGroups
from gxai.analysis.settings import Settings
from gxai.attribute.registry import METHODS
from gxai.validate.nulls import shuffled, strata_of

FLAGS = {
    "continuous": ["--outcome-column", "value"],
    "survival": ["--time-column", "time", "--event-column", "event"],
}


def small(preset, **design):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(5, size=(120, 150))).rename(index="S{}".format, columns="G{}".format)
    sets = {f"set{at}": frame.columns[at : at + 20] for at in range(0, 140, 20)}
    background = gxai.Dataset(frame, scale="log")
    return gxai.simulate_cohort(
        preset, background=background, gene_sets=sets, **{"size": 10, "shift": 2.0} | design
    )


@pytest.fixture(scope="module", params=FLAGS)
def run(request, made_once):
    def make(folder):
        cohort = small(request.param)
        gxai.analyse(
            cohort.data,
            folder,
            gene_sets=cohort.groups,
            truth=cohort.truth,
            folds=2,
            models=["gnn", "linear"],
        )

    return made_once(f"outcome-{request.param}", make)


def test_the_tables_have_one_contrast_and_the_planted_genes(run):
    performance, predictions = run.table("performance"), run.table("predictions")
    assert performance["balanced_accuracy"].isna().all() and predictions["probability"].isna().all()
    assert (performance["low"] > {"r2": 0.4, "c_index": 0.6}[performance["metric"][0]]).all()
    assert set(predictions["split"]) == {"test"} and predictions["value"].notna().all()
    assert set(run.table("genes")["class"]) == set(run.table("modules")["class"]) == {"high"}
    assert run.table("recovery").query("metric == 'fa' and scope == 'global'")["value"].min() >= 0.9
    gaps = run.table("metrics").query("unit == 'gene' and scope == 'local'").groupby("metric")["value"].mean()
    assert gaps["pgi"] > 1.5 * gaps["pgr"] > gaps["pgu"]
    assert ("at risk" in (run.path / "report.html").read_text("utf-8")) == (
        performance["metric"][0] == "c_index"
    )


def test_a_direction_says_whether_the_gene_rises_with_the_outcome(run):
    cells, best = run.to_anndata(), run.table("genes").query("model == 'linear' and subtype == 0").head(10)
    rises = cells.to_df()[best["gene"]].corrwith(cells.obs["linear_value"]) > 0
    assert rises.tolist() == (best["direction"] == "up").tolist() and 0 < rises.sum() < 10


def test_a_sample_is_explained_on_its_own_side(run, cli, tmp_path):
    predicted = run.table("predictions").query("model == 'gnn'").set_index("sample")["value"]
    for sample, side in ((predicted.idxmax(), "high"), (predicted.idxmin(), "low")):
        found = run.explain(sample, models=["gnn"], html=tmp_path / "page.html", force=True)
        assert found["value"] == pytest.approx(predicted[sample], rel=1e-4)
        assert all(each["target"] == side and each["pgi"] > each["pgr"] for each in found["explanations"])
    assert "genes that lower the" in cli("explain", run.path, "--sample", sample).stdout


@pytest.mark.slow
def test_every_method_and_command_works(run, cli, tmp_path):
    other = gxai.load(shutil.copytree(run.path, tmp_path / "run"))
    (other.path / "report.html").unlink()
    planted = set(json.loads((run.path / "data/truth.json").read_text())["subclasses"]["case"]["genes"])
    sample = run.table("predictions").sort_values("value")["sample"].iloc[-1]
    for entry in other.explain(sample, models=["gnn"], methods=list(METHODS), top=5)["explanations"]:
        assert entry["method"] == "vargrad" or len(planted & {each["gene"] for each in entry["genes"]}) >= 3
    assert len(other.concepts(n_concepts=2)["concepts"]) and len(other.export()) > 4
    assert {"first", "second"} <= set(other.interactions())
    assert (
        "shuffled labels"
        in cli("validate", other.path, "--method", "ig", "--n-repeats", 3, "--jobs", 1).stdout
    )
    called = other.table("pathways").query("q < 0.05 and model == 'gnn'")["pathway"]
    assert (
        called.tolist()
        == json.loads((run.path / "data/truth.json").read_text())["subclasses"]["case"]["groups"]
    )
    assert other.table("controls")["balanced_accuracy"].isna().all()


@pytest.mark.parametrize("preset", FLAGS)
def test_the_presets_need_no_files(cli, tmp_path, preset):
    cli("simulate", preset, "--out", tmp_path)
    inputs = tmp_path / "expression.h5ad", "--labels", tmp_path / "samples.tsv", *FLAGS[preset]
    printed = cli(
        "run", *inputs, "--model", "linear", "--holdout", 0.4, "--no-report", "--out", tmp_path / "run"
    )
    assert {"continuous": "R squared", "survival": "Harrell's C"}[preset] in printed.stdout


def test_adjusting_takes_a_batch_out_of_the_findings(tmp_path):
    cohort = gxai.simulate_cohort("confounded", shift=0.45)
    true, found = cohort.truth.subclasses["case"].genes, {}
    for adjust in ("none", "Batch"):
        run = gxai.analyse(
            cohort.data,
            tmp_path,
            adjust=[adjust],
            models=["mlp"],
            folds=2,
            report=adjust != "none",
            force=True,
        )
        found[adjust] = run.table("genes").query("`class` == 'case'")["gene"].head(40).isin(true).sum()
    assert found["Batch"] >= max(15, found["none"] + 5)
    (row,) = run.table("performance").to_dict("records")
    assert row["covariates_alone"] == pytest.approx(0.8, abs=0.06) and row["value"] >= row["covariates_alone"]
    assert "genes alone reach" in (run.path / "report.html").read_text("utf-8")
    with pytest.warns(gxai.GxaiWarning, match="trained on this patient"):
        assert run.explain("S001", data=cohort.data.frame)["predicted"]  # which needs no batch


@pytest.fixture
def aged():
    """Age drives the outcome, and some genes follow age. No gene says more."""
    data, random = small("continuous", shift=0.0).data, np.random.default_rng(1)
    age = pd.Series(random.integers(30, 90, 120), data.frame.index)
    frame = data.frame + np.outer(age - 60, np.arange(150) < 20) / 15
    covariates = pd.DataFrame({"age": age.mask(np.arange(120) < 5), "site": ["a", "b", None] * 40})
    return replace(data, frame=frame, outcome=data.outcome + age / 8, covariates=covariates)


def test_genes_that_only_follow_a_covariate_add_nothing(aged, tmp_path):
    with pytest.warns(gxai.GxaiWarning, match="The genes add nothing measurable"):
        run = gxai.analyse(aged, tmp_path, adjust=["age", "site"], models=["linear"])
    (row,) = run.table("performance").to_dict("records")
    assert row["genes_alone"] > 0.5 and row["value"] == pytest.approx(row["covariates_alone"], abs=0.05)
    assert "The genes add nothing measurable to age and site" in (run.path / "report.html").read_text("utf-8")


def test_the_values_drawn_are_adjusted_as_the_scores_are(aged, tmp_path):
    age = aged.covariates["age"].fillna(60)
    data = replace(aged, frame=aged.frame.add(age / 15, axis=0), covariates=age.to_frame())
    with pytest.warns(gxai.GxaiWarning):
        run = gxai.analyse(data, tmp_path, adjust=["age"], models=["linear"], report=False)
    values = run.table("values").droplevel(0)
    assert data.frame[values.columns].corrwith(age).min() > 0.3
    assert values.corrwith(age).abs().max() < 0.01


def test_the_null_keeps_the_covariates_effect(aged):
    problem = Problem.of(aged, Settings.of(None, None, adjust=["age"], numeric=["age"]))
    null = shuffled(problem, strata_of(problem, pd.DataFrame(index=aged.frame.index)), 0).outcome
    assert null.corr(aged.covariates["age"]) > 0.65 and (null != aged.outcome).mean() > 0.7


def test_a_test_samples_outcome_and_covariates_reach_no_training(aged):
    problem = Problem.of(aged, Settings.of(None, None, adjust=["age"], numeric=["age"], holdout=0.4))
    tested = problem.unseen[0]
    other = replace(
        aged,
        outcome=aged.outcome + 9 * tested,
        covariates=aged.covariates.assign(age=aged.covariates["age"] + 40 * tested),
    )
    fits = [
        fit_model(Problem.of(each, problem.settings, given_folds=problem.folds), "gnn")
        for each in (aged, other)
    ]
    assert np.array_equal(fits[0].predicted[~tested], fits[1].predicted[~tested])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (lambda data: data.labels, "cannot be told from 'x'"),
        (lambda data: data.frame.index, "--group-column"),
        (lambda data: [*range(119), ">89"], "also '>89'"),
    ],
)
def test_what_cannot_be_adjusted_for_is_refused(tmp_path, values, message):
    data = small("module").data
    with pytest.raises(gxai.InputError, match=message):
        gxai.analyse(
            replace(data, covariates=pd.DataFrame({"x": values(data)}, data.frame.index)),
            tmp_path,
            adjust=["x"],
        )


def test_ages_as_labels_suggest_the_outcome_column(aged, tmp_path):
    data = gxai.Dataset(aged.frame, aged.covariates["age"].fillna(50))
    with pytest.raises(gxai.InputError, match="--outcome-column"):
        gxai.analyse(data, tmp_path)


def test_risk_groups_have_kaplan_and_meiers_curves():
    random = np.random.default_rng(0)
    patients = pd.DataFrame(
        {
            "time": random.integers(1, 30, 90),
            "event": random.integers(0, 2, 90),
            "value": random.normal(size=90),
        }
    )
    thirds = RiskGroups(patients.astype(float), "time", "")
    own, seen = patients.nlargest(30, "value"), thirds.observed("high")
    theirs = KaplanMeierFitter().fit(own["time"], own["event"])
    expected = [theirs.predict(seen["time"]), *theirs.confidence_interval_.loc[: seen["time"]].iloc[-1]]
    assert [seen[name] for name in ("survival", "low", "high")] == pytest.approx(expected)
