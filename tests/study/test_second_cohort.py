"""`gxai apply` and `gxai signature`."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import trim_mean

import gxai

SETS = {f"set{at}": [f"G{each}" for each in range(at, at + 10)] for at in range(0, 100, 10)}


def patients(seed, kinds="abc" * 30):
    """Each class raises ten genes of its own. G100 is a copy of G0."""
    random, labels = np.random.default_rng(seed), np.array(list(kinds))
    values = 8 + random.normal(size=(len(labels), 120))
    for at, kind in enumerate("abc"):
        values[labels == kind, 10 * at : 10 * at + 10] += 2
    values[:, 100] = values[:, 0] + random.normal(0, 0.05, len(labels))
    frame = pd.DataFrame(values).rename(index="S{}".format, columns="G{}".format)
    return gxai.Dataset(frame, pd.Series(labels, frame.index))


def at_levels(data, spread):
    levels = np.random.default_rng(7).normal(0, spread, len(data.frame))
    return replace(data, frame=data.frame.add(levels - levels.mean(), axis=0))


def on_another_platform(data):
    random = np.random.default_rng(0)
    frame = (data.frame * random.uniform(0.3, 1, 120) + random.normal(0, 3, 120)).iloc[:, ::2]
    return replace(data, frame=frame.rename(columns=str.lower))


@pytest.fixture
def run(made_once, tmp_path):
    first = made_once(
        "first",
        lambda out: gxai.analyse(
            patients(0), out, gene_sets=SETS, models=["gnn"], methods=["ig"], folds=3, report=False
        ),
    )
    return gxai.load(shutil.copytree(first.path, tmp_path / "run"))


@pytest.mark.slow
def test_another_platform_with_half_of_the_genes(run, cli, tmp_path):
    second = on_another_platform(patients(1))
    second.frame.T.to_csv(tmp_path / "x.csv")
    second.labels.str.upper().rename("kind").to_csv(tmp_path / "y.csv")
    printed = cli(
        "apply", run.path, tmp_path / "x.csv", "--labels", tmp_path / "y.csv", "--name", "arrays"
    ).stdout
    (row,) = run.table("cohort_performance").to_dict("records")
    assert row["low"] > 0.85 and row["evidence_present"] == pytest.approx(0.5, abs=0.1) and not row["doubts"]
    assert "another scale" in printed and row["held_out_shared"] <= row["held_out"]
    tested = run.table("replication").query("`class` == 'b'").set_index(["unit", "name"])["replicates"]
    assert (
        tested["gene"][["G10", "G18"]].all()
        and tested["pathway"]["set10"]
        and not tested["gene"][["G50", "G60"]].any()
    )
    assert set(run.table("cohort_genes").query("`class` == 'b'")["gene"][:5]) == set(SETS["set10"][::2])
    assert "arrays" in run.report().read_text("utf-8")


def test_its_labels_only_judge(run):
    second = patients(1)
    shuffled = replace(
        second, labels=second.labels.sample(frac=1, random_state=0).set_axis(second.labels.index)
    )
    found = [run.apply(each, "second") for each in (second, second.frame, shuffled)]
    assert len({json.dumps([row["probability"] for row in each["predictions"]]) for each in found}) == 1
    assert found[0]["performance"][0]["value"] > 0.95 and found[1]["performance"][0]["value"] is None
    assert len(run.table("cohort_performance")) == 1 and not run.table("replication")["replicates"].any()


def test_one_class_alone_is_used_as_it_is_or_refused_if_the_platform_could_hide_it(run):
    (row,) = run.apply(patients(1, "a" * 40), "same")["performance"]
    assert row["value"] > 0.9 and not row["doubts"]
    with pytest.raises(gxai.InputError, match="mix of classes cannot be told"):
        run.apply(on_another_platform(patients(1, "a" * 40)), "other")


def test_one_sample_needs_the_same_platform(run):
    frame = patients(1).frame[:1]
    assert run.apply(frame, "one")["predictions"][0]["probability"] == pytest.approx(
        run.explain("S0", data=frame)["probability"]
    )
    with pytest.raises(gxai.InputError, match="10 samples or more"):
        run.apply(on_another_platform(patients(1)).frame[:1], "one")


def test_without_labels_the_runs_genes_tell_the_axes_apart(run, tmp_path):
    patients(1, "abc" * 50).frame.to_csv(tmp_path / "more_samples_than_genes.csv")
    assert [
        row["predicted"]
        for row in run.apply(tmp_path / "more_samples_than_genes.csv", "x")["predictions"][:3]
    ] == list("abc")


def test_a_stranger_is_flagged(run):
    frame = patients(1).frame
    frame.loc["S5"] += np.random.default_rng(0).normal(0, 3, 120)
    with pytest.warns(gxai.GxaiWarning, match="look like nothing"):
        assert [row["sample"] for row in run.apply(frame, "x")["predictions"] if row["unfamiliar"]] == ["S5"]


def test_a_stranger_has_no_part_in_the_cohorts_genes(run):
    frame = patients(1).frame
    frame.loc["S5"] += np.random.default_rng(0).normal(0, 3, 120)
    with pytest.warns(gxai.GxaiWarning, match="look like nothing"):
        run.apply(frame, "with")
    run.apply(frame.drop(index="S5"), "without")
    scores = run.table("cohort_genes").pivot(index=["class", "gene"], columns="cohort", values="score")
    assert scores["with"].to_numpy() == pytest.approx(scores["without"].to_numpy(), abs=1e-4)


def test_genes_are_matched_across_kinds_of_id_and_too_few_are_refused(run):
    frame, ids = patients(1).frame, {f"ENSG{at:011}": f"G{at}" for at in range(120)}
    renamed = frame.set_axis([f"{each}.3" for each in ids], axis=1)
    assert run.apply(renamed, "x", gene_map=ids)["performance"][0]["evidence_present"] == 1
    for data, message in ((renamed, "--gene-map"), (frame.iloc[:, 40:90], "Too little of the model")):
        with pytest.raises(gxai.InputError, match=message):
            run.apply(data, "x")


def test_class_names_are_never_guessed(run):
    second = patients(1)
    second = replace(second, labels=second.labels.replace({"c": "c+"}))
    with pytest.raises(gxai.InputError, match="--match 'c\\+=RUN_CLASS'"):
        run.apply(second, "x")
    assert run.apply(second, "x", match={"c+": "c"})["performance"][0]["value"] > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("spread", [0, 1])
def test_a_signature_works_in_a_spreadsheet(spread, cli, tmp_path):
    first, second = (at_levels(patients(seed), spread) for seed in (0, 1))
    run = gxai.analyse(first, tmp_path, gene_sets=SETS, models=["gnn"], methods=["ig"], folds=3, report=False)
    assert "heaviest first" in cli("signature", run.path).stdout
    sizes, table = run.table("signature_sizes"), run.table("signature")
    assert sizes["size"].iloc[-1] == 120 and sizes.query("chosen")["size"].tolist()[0] <= 20
    frame, reference = second.frame, run.table("signature_reference").set_index("gene")["reference"]
    assert reference.empty == (spread == 0)
    levels = trim_mean(frame[reference.index] - reference, 0.3, axis=1) if spread else 0
    frame = frame.sub(levels, axis=0).assign(**{"(intercept)": 1})
    scores = pd.DataFrame(
        {
            name: (frame[own.index] - own["centre"]) / own["scale"] @ own["weight"]
            for name, own in table.set_index("gene").groupby("class")
        }
    )
    found = pd.DataFrame(run.apply(second, "x", signature=True)["predictions"])
    assert (
        found["predicted"].tolist() == scores.idxmax(axis=1).tolist()
        and (found["predicted"] == found["label"]).mean() > 0.9
    )
    assert found["probability"].to_numpy() == pytest.approx(
        np.exp(scores).max(axis=1) / np.exp(scores).sum(axis=1), rel=1e-4
    )
    assert "Signature" in run.report().read_text("utf-8")


def test_a_copy_is_a_stand_in_and_takes_no_place(run, tmp_path):
    (tmp_path / "assay.txt").write_text("gene\n" + "\n".join(["g0", "G100", "G10", "G20", "G50", "G60"]))
    panel = pd.DataFrame(run.signature(size=3, among=tmp_path / "assay.txt")["signature"]).set_index("gene")[
        "stand_ins"
    ]
    (gene,) = set(panel.index) - {"(intercept)", "G10", "G20"}
    assert {gene, panel[gene].iloc[0]} == {"G0", "G100"}
    with pytest.warns(gxai.GxaiWarning, match="Stand-ins replace 1"):
        assert (
            run.apply(
                replace(second := patients(1), frame=second.frame.drop(columns=gene)), "x", signature=True
            )["performance"][0]["value"]
            > 0.7
        )


def test_the_curve_stays_at_chance_without_signal(tmp_path):
    noise = replace(data := patients(0), frame=patients(1, "z" * 90).frame)
    with pytest.warns(gxai.GxaiWarning, match="no better than chance"):
        sizes = pd.DataFrame(
            gxai.analyse(noise, tmp_path, models=["linear"], report=False).signature()["sizes"]
        )
    assert (sizes["low"] < 1 / data.labels.nunique()).all()


@pytest.mark.slow
def test_an_adjusted_number(tmp_path):
    def cohort(seed):
        frame, sex = patients(seed).frame, pd.Series(["f", "m"] * 45, patients(seed).frame.index)
        return gxai.Dataset(
            frame, covariates=sex.to_frame("sex"), outcome=50 + 5 * frame["G50"] + 10 * (sex == "m")
        )

    run = gxai.analyse(cohort(0), tmp_path, adjust=["sex"], models=["linear"], folds=3, report=False)
    second = cohort(1)
    assert run.apply(replace(second, frame=second.frame.iloc[:, 45:55]), "x")["performance"][0]["value"] > 0.9
    assert run.table("replication").query("replicates")["name"].tolist() == ["G50"]
    assert run.signature(size=1)["signature"][1]["gene"] == "G50"
    values = pd.DataFrame(run.apply(second, "x", signature=True)["predictions"]).query(
        "model == 'signature'"
    )["value"]
    assert values.to_numpy() == pytest.approx(55 + 5 * second.frame["G50"], abs=4)


def test_a_run_of_format_1(tmp_path):
    run = gxai.load(shutil.copytree(Path(__file__).parents[1] / "saved_runs" / "format-1", tmp_path / "old"))
    cells = run.to_anndata()
    assert run.signature(size=5)["size"] == 5
    data = gxai.Dataset(cells.to_df(), cells.obs["label"])
    with pytest.warns(gxai.GxaiWarning, match="no second cohort"):
        assert not run.apply(data, "itself")["replication"]
    # Each gene is dealt anew within its class, which makes other samples.
    random = np.random.default_rng(0)
    dealt = data.frame.groupby(data.labels, observed=True).transform(lambda gene: random.permutation(gene))
    found = run.apply(replace(data, frame=dealt), "others")
    assert {row["unit"] for row in found["replication"]} == {"gene"}  # its pathways have no leading genes


def test_a_second_cohort_is_normalised_where_the_first_needed_none(run):
    found = [run.apply(at_levels(patients(1), spread), "second") for spread in (0, 1.5)]
    even, uneven = ([row["probability"] for row in each["predictions"]] for each in found)
    assert found[1]["performance"][0]["value"] > 0.95
    assert np.abs(np.subtract(even, uneven)).mean() < 0.02
