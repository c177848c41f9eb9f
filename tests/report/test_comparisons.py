"""The tables lead with the comparison that the report shows."""

from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import gxai
from gxai.report.sample_words import lead_of
from gxai.report.summary import summarise
from gxai.store import export

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")

SMALL = gxai.simulate_cohort(n_genes=100, n_active=2, subclass_size=20, reference_size=20, active_alpha=20.0)


def analyse(out, names, **options):
    labels = SMALL.data.labels.map(dict(zip(["reference", "case"], names, strict=True)))
    return gxai.analyse(
        replace(SMALL.data, labels=labels), out, gene_sets=SMALL.groups, report=False, **options
    )


def test_dexamethasone_raises_fkbp5(shared_data, tmp_path):
    folder = shared_data / "experiments" / "airway_dex"
    data = gxai.read(
        folder / "counts.tsv.gz",
        labels=folder / "samples.tsv",
        label_column="treatment",
        group_column="donor",
    )
    for reference, changes in ((None, [4, -4]), ("control", [4])):
        run = gxai.analyse(data, tmp_path, reference=reference, models=["none"], report=False, force=True)
        found = run.table("differences").query("gene == 'ENSG00000096060'")
        assert found["log2_fold_change"].tolist() == pytest.approx(changes, abs=0.2)


@pytest.mark.parametrize("models", [["none"], ["linear"]])
@pytest.mark.parametrize(
    ("names", "reference", "compared"),
    [
        (("control", "treated"), None, ["treated", "control"]),
        (("wt", "mutant"), None, ["mutant", "wt"]),
        (("a", "b"), None, ["b", "a"]),
        (("a", "b"), "a", ["b"]),
        (("control", "treated"), "treated", ["control"]),
    ],
)
def test_every_table_leads_with_what_is_shown(tmp_path, monkeypatch, models, names, reference, compared):
    run = analyse(tmp_path, names, reference=reference, models=models)
    assert [each["class"] for each in summarise(run)["comparisons"]] == compared[:1]
    for path in tmp_path.glob("tables/*.tsv"):
        if "class" in (table := run.table(path.stem)) and "sample" not in table and len(table):
            assert table["class"].iloc[0] == compared[0], path.name
    assert all(
        run.table(name)["class"].unique().tolist() == compared for name in ("differences", "enrichment")
    )
    scores, means = run.to_anndata(), SMALL.data.frame.groupby(SMALL.data.labels).mean()
    rise = np.log2(means.loc["case"] / means.loc["reference"]) * (1 if compared[0] == names[1] else -1)
    assert (
        scores.uns["compared"] == compared
        and np.corrcoef(scores.varm["log2_fold_change"][:, 0], rise)[0, 1] > 0.7
    )
    if models == ["linear"]:
        best = run.table("genes")["gene"].iloc[0]
        assert (
            scores.uns["classes"][0] == compared[0]
            and scores.var_names[scores.varm["linear_ig"][:, 0].argmax()] == best
        )
    monkeypatch.setattr(export, "_MOST_SHEET_ROWS", 50)
    assert openpyxl.load_workbook(*run.export(formats=["xlsx"]))["differences"]["A2"].value == compared[0]


def test_among_more_classes_the_reference_comes_last(tmp_path):
    labels = pd.Series(np.repeat(["a", "b", "c"], [20, 10, 10]), SMALL.data.frame.index)
    run = gxai.analyse(
        replace(SMALL.data, labels=labels), tmp_path, reference="a", models=["linear"], report=False
    )
    assert [each["class"] for each in summarise(run)["comparisons"]] == ["b", "c", "a"]
    assert all(
        run.table(name)["class"].unique().tolist() == ["b", "c", "a"] for name in ("differences", "classes")
    )


def test_the_reference_keeps_its_markers_its_t_and_its_place_in_a_signature(tmp_path):
    run = analyse(tmp_path / "run", ("a", "b"), reference="a", models=["linear"], holdout=0.4)
    run.validate(n_repeats=3)
    t = run.table("genes").query("subtype == 0").pivot(index="gene", columns="class", values="t")
    assert t["a"].tolist() == (-t["b"]).tolist()
    run.signature(size=5)
    other = gxai.simulate_cohort(
        n_genes=100, n_active=2, subclass_size=30, reference_size=30, active_alpha=20.0
    )
    match = {"reference": "a", "case": "b"}
    run.apply(other.data, "second", match=match)
    applied = run.apply(other.data, "second", match=match, signature=True)["performance"]
    assert min(each["value"] for each in applied) > 0.8
    sample = SMALL.data.labels.index[SMALL.data.labels == "reference"][0]
    own = lead_of(run.explain(sample, html=tmp_path / "page.html"))["own_class"]
    assert own["class"] == "a" and own["n_markers"] > 3
    assert gxai.plot.main_figure(run, "a").axes
