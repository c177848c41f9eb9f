"""Noise must not pass for biology."""

import numpy as np
import pandas as pd
import pytest

import gxai
from gxai.evidence.sample_check import SampleCheck

LABELS = pd.Series(["a", "b"] * 30).rename(index="S{}".format)


def counts(seed=0):
    random, means = np.random.default_rng(seed), np.random.default_rng(9).lognormal(5, 1, 300)
    return pd.DataFrame(
        random.poisson(means * random.lognormal(0, 0.2, (60, 300))), LABELS.index, dtype=float
    ).rename(columns="G{}".format)


@pytest.fixture
def analysed(tmp_path):
    def analyse(data, **options):
        run = gxai.analyse(
            data, tmp_path / "run", models=["linear"], folds=3, force=True, **{"report": False} | options
        )
        return run, run.table("performance")["value"][0], " ".join(run.manifest["warnings"])

    return analyse


@pytest.mark.slow
def test_deeper_estimated_counts_are_no_biology(analysed, tmp_path):
    for sample, row in (counts() * np.where(LABELS == "a", 1.6123, 1.0123)[:, None]).iterrows():
        (tmp_path / "salmon" / sample).mkdir(parents=True)
        pd.DataFrame({"TPM": row, "NumReads": row}).rename_axis("Name").to_csv(
            tmp_path / "salmon" / sample / "quant.sf", sep="\t"
        )
    LABELS.rename("class").to_csv(tmp_path / "labels.csv")
    data = gxai.read(tmp_path / "salmon", labels=tmp_path / "labels.csv")
    assert analysed(data)[1] < 0.65
    # In one table, nothing says that they are counts, but the samples are still normalised.
    run, value, warnings = analysed(gxai.Dataset(data.frame, data.labels), report=True)
    assert (
        value < 0.65
        and "depth alone predict" in warnings
        and "depth alone predict" in (run.path / "report.html").read_text("utf-8")
    )


def test_missing_values_do_not_shrink_the_library(analysed):
    frame = counts().mask(
        (np.random.default_rng(1).random((60, 300)) < 0.1) & (LABELS == "a").to_numpy()[:, None]
    )
    _, value, warnings = analysed(gxai.Dataset(frame, LABELS))
    assert value < 0.65 and "missing values alone predict" in warnings


def test_copies_stay_on_one_side(analysed):
    frame = np.log2(counts() + 1)
    frame.iloc[30:] = frame.iloc[:30].to_numpy() + np.random.default_rng(1).normal(0, 0.03, (30, 300))
    run, value, warnings = analysed(gxai.Dataset(frame, LABELS))
    assert value < 0.7 and "'S30' of 'S0'" in warnings and run.table("samples")["copy_of"].iloc[31] == "S1"


def test_faulty_samples_are_named_and_do_not_flip_the_scale(cli, tmp_path):
    frame = np.log2(counts() + 1)
    frame.loc["S3"], frame.loc["S8"] = 0, 1000 * frame.loc["S8"]
    frame.T.rename_axis("gene").to_csv(tmp_path / "x.csv")
    first, second, *_ = cli("inspect", tmp_path / "x.csv").stdout.splitlines()
    assert (
        "zero or missing in 'S3'" in first
        and "pattern: 'S8'." in second
        and gxai.read(tmp_path / "x.csv").scale == "log"
    )


def test_clean_samples_raise_no_alarm():
    assert not SampleCheck.of(counts().to_numpy(), LABELS.index, "counts").findings


def test_the_markers_of_a_small_subtype_are_kept():
    frame = counts().assign(
        marker=np.where(np.arange(60) < 4, 500.0, 0), stray=np.where(np.arange(60) < 2, 1.0, 0)
    )
    genes = gxai.LinearClassifier().fit(frame, LABELS).genes_
    assert "marker" in genes and "stray" not in genes


def test_repeated_files_merge_and_other_repeats_are_refused(cli, tmp_path):
    counts().join(LABELS.rename("class")).to_csv(tmp_path / "x.csv")
    for name, start in (("one", 0), ("two", 10)):
        (tmp_path / f"{name}.gmt").write_text("\t".join([name, "", *(f"G{start + at}" for at in range(10))]))
    common = (
        "run",
        tmp_path / "x.csv",
        "--label-column",
        "class",
        "--model",
        "linear",
        "--no-report",
        "--out",
        tmp_path / "run",
    )
    assert "--seed is given 2 times" in cli(*common, "--seed", 1, "--seed", 2, status=2).stderr
    printed = cli(
        *common, "--folds", 2, "--gene-sets", tmp_path / "one.gmt", "--gene-sets", tmp_path / "two.gmt"
    )
    assert set(gxai.load(tmp_path / "run").table("pathways")["pathway"]) == {"one", "two"}
    assert "leading genes are in no gene set or network" in printed.stderr


def test_labels_are_never_misaligned_in_silence():
    frame, model = (
        counts() * np.where(np.outer(LABELS == "a", np.arange(300) < 30), 2, 1),
        gxai.LinearClassifier(),
    )
    with pytest.raises(gxai.InputError, match=r"Only the labels have 's7 '.*frame has 'S7'"):
        model.fit(frame, LABELS.rename({"S7": "s7 "})[::-1])
    with pytest.warns(gxai.GxaiWarning, match="matched by id"):
        assert model.fit(frame, LABELS[::-1]).score(frame, LABELS) == 1
    numbered = LABELS.set_axis(range(60)[::-1])
    assert model.fit(frame.reset_index(drop=True), numbered).score(frame, LABELS) == 1
