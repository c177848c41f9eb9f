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
FOLDERS = sorted(path.name for path in SAVED_RUNS.iterdir() if path.is_dir())


def test_every_earlier_format_has_a_run():
    assert {f"format-{version}" for version in range(1, FORMAT_VERSION)} <= set(FOLDERS)


@pytest.mark.parametrize("name", FOLDERS)
def test_its_tables_keep_their_rows(name):
    run = gxai.load(SAVED_RUNS / name)
    paths = list(run.path.glob("tables/*.tsv"))
    assert paths
    for path in paths:
        assert len(run.table(path.stem)) == len(path.read_bytes().splitlines()) - 1


@pytest.mark.parametrize("name", sorted(path.stem for path in SAVED_RUNS.glob("*.json")))
def test_it_explains_a_sample_as_it_did(name, tmp_path):
    saved = SAVED_RUNS / name
    run = gxai.load(shutil.copytree(saved, tmp_path / "run"))
    result = run.explain("S40", html=tmp_path / "page.html")
    assert ("latent factors" in (tmp_path / "page.html").read_text("utf-8")) == (name == "format-3")
    found = {f"{each['model']} {each['method']}": each for each in result["explanations"]}
    for ranking, (probability, gene) in json.loads(saved.with_suffix(".json").read_bytes()).items():
        assert found[ranking]["probability"] == pytest.approx(probability, abs=1e-3)
        assert (
            gene in [each["gene"] for each in found[ranking]["genes"][:5]] and found[ranking]["resemblance"]
        )
    assert result["concepts"] and len(set(run.to_anndata().layers) - {None}) == len(found)
    assert "within batch" in run.report().read_text("utf-8")


@pytest.mark.parametrize("kind", ["classes", "survival"])
def test_the_second_release_s_runs_predict_and_explain_what_they_did(kind, tmp_path):
    saved = SAVED_RUNS / f"format-2-{kind}"
    run = gxai.load(shutil.copytree(saved, tmp_path / "run"))
    then, column = run.table("predictions"), "value" if kind == "survival" else "probability"
    for model, fit in run._read(lambda each: dict(each.analysis.fits)).items():
        now = fit.problem.task.predictions(fit.predicted)[column]
        assert now == pytest.approx(then.loc[then["model"] == model, column].to_numpy(), abs=1e-4)
    sample = run.table("subtypes").query("model == 'gnn' and method == 'ig'")["sample"].iloc[0]
    kept, lead = (
        run.to_anndata()[sample],
        run.explain(sample, models=["gnn"], methods=["ig"])["explanations"][0],
    )
    scores = pd.Series(np.ravel(kept.layers["gnn_ig"]), kept.var_names)
    assert scores.idxmax() in [each["gene"] for each in lead["genes"][:3]]
    page = run.report().read_text("utf-8")
    assert all(
        word in page
        for word in (
            ["hospital", "count censored patients"] if kind == "survival" else ["second", "signature"]
        )
    )


def test_retired_models_are_not_described_as_today_s_nor_trained_again(tmp_path):
    run = gxai.load(shutil.copytree(SAVED_RUNS / "format-2", tmp_path / "run"))
    assert run.manifest["options"]["retired"] == ["gnn", "linear"] and run.table("differences").empty
    assert gxai.load(SAVED_RUNS / "format-3").manifest["options"]["retired"] == ["gnn"]
    page = run.report().read_text("utf-8")
    assert "no longer offer" in page and "default settings" not in page and "moderated variances" not in page
    assert "no tests of expression" in page and "0 genes were tested" not in page
    with pytest.raises(gxai.InputError, match="Run the analysis again"):
        run.validate()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", FOLDERS)
def test_it_is_read_as_it_lies_and_saved_wholly_in_today_s_format(name, tmp_path):
    before = contents(folder := shutil.copytree(SAVED_RUNS / name, tmp_path / "run"))
    run = gxai.load(folder)
    tables = {path.stem: run.table(path.stem) for path in folder.glob("tables/*.tsv")}
    models = run.manifest["options"]["models"]

    def explained():
        return models and run.explain(tables["predictions"]["sample"][0], methods=["ig"])

    then = explained()
    assert run.export(tmp_path / "export") and contents(folder) == before
    assert "Methods" in run.report().read_text("utf-8")
    assert json.loads((folder / "manifest.json").read_bytes())["format_version"] == FORMAT_VERSION
    assert explained() == then and all(run.table(each).equals(tables[each]) for each in tables)
    if models:
        assert "saliency" in {row["method"] for row in run.compare(["saliency"])["methods"]}
    assert not list(folder.rglob("*.yours-*"))
