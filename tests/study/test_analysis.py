import re
from dataclasses import replace
from textwrap import dedent

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gxai
from gxai.models import classifier, learners
from gxai.models.registry import MODELS, Model


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
def test_test_samples_change_nothing_that_is_fitted(simulation, halves, tmp_path):
    spoilt = simulation.data.frame.copy()
    tested = halves[1].frame.index
    spoilt.loc[tested] = spoilt.loc[tested[::-1]].to_numpy()[:, ::-1] * 3.5
    spoilt.loc[tested[:20]] = simulation.data.frame.loc[tested[:20]]
    for name, frame in (("clean", simulation.data.frame), ("spoilt", spoilt)):
        data = gxai.Dataset(frame, simulation.data.labels)
        gxai.analyse(
            data, tmp_path / name, models=["mlp", "gnn", "linear"], methods=["ig"], holdout=0.4, report=False
        )
    assert files_in(tmp_path / "clean" / "models") == files_in(tmp_path / "spoilt" / "models")


def test_the_truth_changes_only_the_scoring(finished_run, simulation, tmp_path):
    blind = gxai.analyse(
        simulation.data,
        tmp_path / "run",
        reference="reference",
        gene_sets=simulation.groups,
        holdout=0.4,
        report=False,
    )
    for name in ("genes", "edges", "pathways", "subtypes"):
        pd.testing.assert_frame_equal(blind.table(name), finished_run.table(name))
    assert blind.table("recovery").empty


def test_planted_groups_are_recovered(finished_run, simulation):
    recovery = finished_run.table("recovery").query("scope == 'global' and metric != 'ari'")
    assert len(recovery) == 5 and (recovery["value"] > 0.95).all()
    assert np.allclose(recovery["chance"], 0.2)
    best = finished_run.table("pathways").query("`class` == 'case'").groupby(["model", "method"]).head(6)
    assert set(best["pathway"]) == set(simulation.truth.subclasses["subclass_1"].groups)
    assert (best["direction"] == "up").mean() == 0.5
    assert (finished_run.table("subtypes")["subtype"] == 0).all()


def test_the_prototype_file_holds_the_tables_best_edges(finished_run):
    graph = nx.read_graphml(finished_run.path / "prototypes" / "gnn.ig.case.graphml")
    best = finished_run.table("edges").query("method == 'ig' and `class` == 'case'").iloc[0]
    assert graph.edges[best["source"], best["target"]]["score"] == pytest.approx(best["score"])
    assert graph.nodes[best["source"]]["direction"] in ("up", "down")


@pytest.mark.slow
def test_subtypes_get_findings_of_their_own(tmp_path):
    simulation = gxai.simulate_cohort(
        "simu-b", seed=50, n_genes=1000, subclass_size=60, reference_size=60, active_alpha=14.0
    )
    run = gxai.analyse(
        simulation.data,
        tmp_path,
        reference="reference",
        gene_sets=simulation.groups,
        truth=simulation.truth,
        methods=["ig"],
        folds=3,
        report=False,
    )
    assert (run.table("recovery").query("metric == 'ari'")["value"] > 0.95).all()
    for name in ("genes", "edges", "pathways"):
        assert run.table(name).groupby("class")["subtype"].nunique().to_dict() == {"case": 4, "reference": 1}


def test_a_loaded_classifier_is_the_fitted_one(finished_run, fitted):
    for name in ("mlp", "gnn"):
        model, frame = fitted[name]
        assert np.allclose(finished_run.classifier(name).predict_proba(frame), model.predict_proba(frame))
    saved, fresh = (
        gxai.explain(each, frame[:2], "gnnexplainer") for each in (finished_run.classifier("gnn"), model)
    )
    assert np.allclose(saved.edges, fresh.edges, atol=1e-5)


@pytest.mark.slow
def test_a_class_that_is_never_right_is_a_warning(simulation, tmp_path):
    labels = simulation.data.labels.copy()
    labels.iloc[[0, 1, -1]] = "stray"
    with pytest.warns(gxai.GxaiWarning, match="no test sample of class 'stray'"):
        run = gxai.analyse(replace(simulation.data, labels=labels), tmp_path, models=["mlp"])
    assert set(run.table("genes")["class"]) == {"case", "reference"}


def test_a_failed_run_leaves_the_earlier_one_intact(run_copy, simulation, monkeypatch):
    def fail(*_):
        raise MemoryError

    before = files_in(run_copy.path)
    monkeypatch.setattr("gxai.study.analyse.write_report", fail)
    with pytest.raises(MemoryError):
        gxai.analyse(simulation.data, run_copy.path, models=["linear"], force=True)
    assert files_in(run_copy.path) == before


def test_force_replaces_a_run_and_nothing_else(run_copy, simulation, tmp_path):
    (run_copy.path / "notes.txt").write_text("mine")
    with pytest.raises(gxai.InputError, match="--force"):
        gxai.analyse(simulation.data, run_copy.path)
    gxai.analyse(simulation.data, run_copy.path, models=["linear"], force=True)
    assert [path.name for path in (run_copy.path / "models").iterdir()] == ["linear"]
    assert (run_copy.path / "notes.txt").read_text() == "mine"
    with pytest.raises(gxai.InputError, match="not a gxai run"):
        gxai.analyse(simulation.data, tmp_path, force=True)


def test_a_damaged_run_says_so(run_copy):
    (run_copy.path / "models" / "mlp" / "0" / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(gxai.InputError, match="damaged"):
        run_copy.classifier("mlp")


@pytest.mark.slow
def test_a_model_is_one_class_and_one_line(simulation, tmp_path, monkeypatch, request):
    """The example of docs/developing.md."""
    page = (request.config.rootpath / "docs" / "developing.md").read_text("utf-8")
    names = vars(classifier) | vars(learners)
    exec(dedent(re.search(r"```python\n( +class Centroid.*?)```", page, re.S)[1]), names)
    monkeypatch.setattr(classifier, "CentroidClassifier", names["CentroidClassifier"], raising=False)
    monkeypatch.setitem(
        MODELS, "centroid", Model("nearest centroid", "centroid", "gxai.models.classifier:Centroid")
    )
    run = gxai.analyse(simulation.data, tmp_path, models=["centroid"])
    assert run.explain("S120")["predicted"] == "case" and "nearest centroid" in run.report().read_text(
        "utf-8"
    )
