"""The tutorials find what they say that they do."""

import pandas as pd
import pytest
from scipy.stats import chi2_contingency


@pytest.mark.parametrize("page", ["experiment", "results-table"])
def test_airway(tutorial, page):
    run = tutorial(page)
    name = run.table("comparisons")["class"].item()
    regulators, genes = (
        run.table(each).set_index("class").loc[name] for each in ("regulators", "differences")
    )
    assert (
        regulators.head(10).set_index("regulator")["direction"]["NR3C1"] == "up"
        and not run.manifest["warnings"]
    )
    assert genes.set_index("gene")["t"]["NR3C1"] < -3


def test_design(tutorial):
    first = tutorial("design").table("enrichment").iloc[0]
    assert (first["pathway"], first["direction"]) == ("HALLMARK_P53_PATHWAY", "down") and first["q"] < 0.05


def test_classes(tutorial):
    run = tutorial("classes")
    assert (
        "no measurable gain" in (run.path / "report.html").read_text("utf-8")
        and (run.path / "figures/main-tumour.svg").exists()
    )
    assert run.table("performance")["value"].min() > 0.92 and (run.table("pathways")["q"] < 0.05).any()
    # One patient's two samples each look like the other tissue.
    assert ["TCGA.CW.5591" in warning for warning in run.manifest["warnings"]] == [True, True]


def test_survival(tutorial):
    run = tutorial("survival")
    (row,) = run.table("performance").to_dict("records")
    assert row["value"] > 0.82 and row["added_low"] > 0 and not run.manifest["warnings"]
    assert run.table("genes").head(30).set_index("gene")["direction"]["WEE1"] == "up"


def test_patients(tutorial):
    folder = tutorial("patients").path.parent
    grades = pd.read_csv(folder / "grades.csv", index_col=0)
    assert (grades["G3"] / grades.sum(axis=1)).max() > 0.7 and chi2_contingency(grades).pvalue < 1e-6
    assert (folder / "pathway.svg").exists()


def test_second_cohort(tutorial):
    run = tutorial("second-cohort")
    assert run.table("cohort_performance").set_index("model")["value"][["mlp", "signature"]].min() > 0.85
    genes = run.table("replication").query("unit == 'gene' and rank < 2000")
    assert genes["replicates"].mean() > 0.9 > 0.6 > genes["chance"].mean()


def test_own_model(tutorial):
    run = tutorial("own-model")
    found = run.table("recovery").query("scope == 'global' and model == 'mine' and metric != 'ari'")
    assert len(found) == 4 and found["value"].min() > 0.85 and (run.path.parent / "prototype.svg").exists()
