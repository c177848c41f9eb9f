"""Run folders saved by released versions. They never change; beside each is what it said of one sample."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gxai
from gxai.store.manifest import FORMAT_VERSION

SAVED_RUNS = Path(__file__).parents[1] / "saved_runs"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_opens_whole_and_explains_a_sample(version, tmp_path):
    saved = SAVED_RUNS / f"format-{version}"
    run = gxai.load(shutil.copytree(saved, tmp_path / "run"))
    for path in saved.glob("tables/*.tsv"):
        assert len(run.table(path.stem)) == len(path.read_bytes().splitlines()) - 1
    result = run.explain("S40")
    found = {f"{each['model']} {each['method']}": each for each in result["explanations"]}
    for name, (probability, gene) in json.loads(saved.with_suffix(".json").read_bytes()).items():
        assert found[name]["probability"] == pytest.approx(probability, abs=1e-3)
        assert gene in [each["gene"] for each in found[name]["genes"][:5]] and found[name]["resemblance"]
    assert result["concepts"] and len(run.to_anndata().layers) == len(found)
    assert "within batch" in run.report().read_text("utf-8")


@pytest.mark.parametrize("kind", ["classes", "survival"])
def test_the_second_release_s_runs_open_whole_and_predict_what_they_did(kind, tmp_path):
    """What they explain is pinned by tests/released."""
    saved = SAVED_RUNS / f"format-2-{kind}"
    run = gxai.load(shutil.copytree(saved, tmp_path / "run"))
    for path in saved.glob("tables/*.tsv"):
        assert len(run.table(path.stem)) == len(path.read_bytes().splitlines()) - 1
    then, column = run.table("predictions"), "value" if kind == "survival" else "probability"
    for model, fit in run._read(lambda each: dict(each.analysis.fits)).items():
        now = fit.problem.task.predictions(fit.predicted)[column]
        assert now == pytest.approx(then.loc[then["model"] == model, column].to_numpy(), abs=1e-4)
    page = run.report().read_text("utf-8")
    assert all(word in page for word in (["hospital"] if kind == "survival" else ["second", "signature"]))


def test_a_gnn_that_can_no_longer_be_trained_keeps_its_q_and_says_what_they_allow_for(tmp_path):
    run = gxai.load(shutil.copytree(SAVED_RUNS / "format-2", tmp_path / "run"))
    before = run.table("genes").query("model == 'gnn'")["q"].to_numpy()
    samples = run.table("predictions")["sample"].unique()
    site = pd.DataFrame({"site": np.resize(["x", "y", "z"], len(samples))}, samples)
    run.validate(covariates=site, n_shuffles=19, n_repeats=3, jobs=1)
    np.testing.assert_array_equal(run.table("genes").query("model == 'gnn'")["q"], before)
    page = run.report().read_text("utf-8")
    assert "which do not allow for" in page and "(within site)" in page and "(within batch)" in page


@pytest.mark.parametrize("kind", ["experiment", "results"])
def test_a_run_with_no_models_opens_whole(kind, tmp_path):
    saved = SAVED_RUNS / f"format-3-{kind}"
    run = gxai.load(shutil.copytree(saved, tmp_path / "run"))
    for path in saved.glob("tables/*.tsv"):
        assert len(run.table(path.stem)) == len(path.read_bytes().splitlines()) - 1
    assert run.manifest["kind"] == kind and "G35" in run.report().read_text("utf-8") and run.export()


@pytest.mark.parametrize("name", ["format-1", "format-2-survival"])
def test_an_older_run_is_a_cohort_s_and_says_so_once_it_is_changed(name, tmp_path):
    run = gxai.load(shutil.copytree(SAVED_RUNS / name, tmp_path / "run"))
    assert (
        run.manifest["kind"] == "cohort" and run.table("comparisons").empty and len(run.table("enrichment"))
    )
    run.compare(["gradient-input"])
    written = json.loads((run.path / "manifest.json").read_bytes())
    assert (written["format_version"], written["kind"]) == (FORMAT_VERSION, "cohort")
