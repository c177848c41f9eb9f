"""Every sample is tested, and each patient counts once."""

import json

import numpy as np
import pandas as pd
import pytest

import gxai
from gxai.models.clusters import find_clusters
from gxai.tasks.classification import Classification

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")


def cohort(labels, patients=None):
    labels = pd.Series(list(labels)).rename(index=str)
    values = np.random.default_rng(0).normal(size=(len(labels), 60)) + 3 * np.outer(
        labels == "a", np.arange(60) < 10
    )
    groups = None if patients is None else pd.Series(patients, labels.index)
    return gxai.Dataset(pd.DataFrame(values, labels.index).rename(columns="g{}".format), labels, groups)


def analysed(data, folder, **options):
    return gxai.analyse(data, folder, models=["linear"], report=False, **options)


@pytest.mark.slow
def test_a_small_cohort_is_dealt_several_times_and_validates(tmp_path):
    run = analysed(cohort("ab" * 8, np.arange(16) // 2), tmp_path, validate=True)
    assert [run.manifest["options"][name] for name in ("folds", "rounds")] == [5, 3]
    assert run.table("predictions")["split"].tolist() == ["test"] * 16 and not run.manifest["warnings"]
    assert run.table("performance")["p"].item() < 0.05
    assert "each of 3 models" in run.explain("0")["explanations"][0]["baseline"]
    assert run.table("genes").query("q < 0.1")["gene"].isin([f"g{at}" for at in range(10)]).mean() > 0.85


def test_one_split_is_kept_where_it_is_asked_for(tmp_path):
    for name, options in {"share": {"holdout": 0.4}, "paper": {"recipe": "paper-tcga"}}.items():
        assert (
            analysed(cohort("ab" * 10), tmp_path / name, **options).table("performance")["n_test"].item() == 8
        )
    with pytest.raises(gxai.InputError, match="in place of --folds"):
        analysed(cohort("ab" * 10), tmp_path / "both", holdout=0.4, folds=2)


def test_two_donors_are_too_few_to_tell(tmp_path):
    (warning,) = analysed(cohort("ab" * 20, np.arange(40) // 20), tmp_path).manifest["warnings"]
    assert "too few samples or donors to tell (2)" in warning and "1.00" in warning


def test_accuracy_counts_patients():
    copies = np.r_[np.arange(12), [0] * 20]
    task = Classification(pd.Series(list("ab") * 6)[copies].reset_index(drop=True), pd.Series(copies))
    only_the_copies_are_wrong = np.eye(2)[task.codes ^ (copies == 0)]
    assert task.performance(only_the_copies_are_wrong)["balanced_accuracy"] == pytest.approx(11 / 12)


@pytest.mark.parametrize(("n_apart", "n_patients", "n_found"), [(20, 60, 2), (5, 60, 0), (20, 3, 0)])
def test_a_subtype_needs_patients_in_both_halves(n_apart, n_patients, n_found):
    rows = np.random.default_rng(0).normal(size=(60, 8)) + 6 * (np.arange(60) < n_apart)[:, None]
    assert find_clusters(rows, 0).max() == 2
    assert find_clusters(rows, 0, np.arange(60) * n_patients // 60).max() == n_found


@pytest.mark.slow
def test_one_command_bounds_the_sets_and_validates(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("gxai.cli.options.JOBS", 1)
    data = cohort("ab" * 35)
    data.frame.assign(kind=data.labels).to_csv(tmp_path / "table.csv", index_label="sample")
    lines = ("\t".join([f"of {size}", "", *data.frame.columns[:size]]) for size in (6, 12, 50))
    (tmp_path / "sets.gmt").write_text("\n".join(lines))
    sets = "--pathways", tmp_path / "sets.gmt", "--min-set-size", 10, "--max-set-size", 20
    options = "--label-column", "kind", "--model", "linear", "--validate", "--no-report", "--json"
    printed = json.loads(
        cli("run", tmp_path / "table.csv", *sets, *options, "--out", tmp_path / "run").stdout
    )
    assert printed["validation"]["performance"][0]["p"] < 0.05
    assert set(gxai.load(tmp_path / "run").table("pathways")["pathway"]) == {"of 12"}
