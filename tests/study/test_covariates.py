"""Measurement or categories: one rule for adjusting and for shuffling."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gxai
from gxai.analysis.problem import Problem
from gxai.analysis.settings import Settings
from gxai.study.inputs import covariate_levels, with_covariates_read

RANDOM = np.random.default_rng(0)
BATCHES, AGES = np.arange(120) % 12, RANDOM.integers(30, 70, 120)
VALUES = RANDOM.normal(size=(120, 100))


def cohort(name, values):
    frame = pd.DataFrame(VALUES, [f"S{at}" for at in range(120)]).rename(columns=str)
    known = pd.DataFrame({name: pd.Series(values).astype(str).to_numpy()}, frame.index)
    return gxai.Dataset(frame, pd.Series(["a"] * 60 + ["b"] * 60, frame.index), None, "log", known)


def shuffled_within(data, *arguments):
    return covariate_levels(Problem.of(data, Settings.of(None, None, holdout=0.4)), *arguments)


@pytest.mark.parametrize(
    ("name", "values", "is_measurement"),
    [
        ("SeqBatch", 101 + BATCHES, False),
        ("hospital", 37 * BATCHES + 4000, False),
        ("extraction_date", 20190301 + 2 * BATCHES, False),
        ("donor", np.arange(120) // 2, False),
        ("grade", BATCHES % 3, False),
        ("RIN", 7 + BATCHES % 10 / 10, True),
        ("age_at_study_entry", AGES, True),
        ("age", [*AGES[1:], "unknown"], True),
        ("Age (years)", BATCHES, True),
    ],
)
def test_the_reading_is_said_and_shared(name, values, is_measurement, caplog):
    caplog.set_level("INFO", "gxai")
    data = cohort(name, values)
    assert with_covariates_read(data, [name], (), ())[1]["numeric"] == [name] * is_measurement
    assert f"{name!r} is read as {'a measurement' if is_measurement else len(set(values))}" in caplog.text
    n_levels = shuffled_within(data, [name], (), ())[name].replace("(missing)", None).nunique()
    assert n_levels == (4 if is_measurement else len(set(values)))


@pytest.mark.parametrize("values", [43831 + 3 * BATCHES, BATCHES, [f"{7 * each:03}" for each in BATCHES]])
def test_whole_numbers_under_a_name_that_says_nothing_are_asked_about(values):
    data = cohort("x", values)
    for read in (with_covariates_read, shuffled_within):
        with pytest.raises(gxai.InputError, match=r"--categorical 'x'.*--numeric 'x'"):
            read(data, ["x"], (), ())
    assert with_covariates_read(data, ["x"], ["X"], ())[1]["numeric"] == ["x"]
    assert shuffled_within(data, ["x"], (), ["x"])["x"].nunique() == 12
    with pytest.raises(gxai.InputError, match="both"):
        with_covariates_read(data, ["x"], ["x"], ["x"])


@pytest.mark.parametrize("stated", [(), ["n"]])
@pytest.mark.parametrize("mark", [",", "."])
def test_a_thousand_is_never_one(stated, mark):
    data = cohort("n", [f"{each:,}".replace(",", mark) for each in AGES * 23])
    with pytest.raises(gxai.InputError, match="decimals or thousands"):
        with_covariates_read(data, ["n"], stated, ())


def test_numbered_batches_are_adjusted_for_as_named_ones_are(shared_data, tmp_path):
    folder = shared_data / "misread_studies" / "batch_codes"
    data = gxai.read(folder / "batch_codes_expr.tsv", labels=folder / "batch_codes.csv", label_column="group")
    with pytest.warns(gxai.GxaiWarning, match="add nothing"):
        first, second = (
            gxai.analyse(data, tmp_path / name, adjust=[name], models=["linear"], folds=2, report=False)
            for name in ("SeqBatch", "as_text")
        )
    assert first.table("genes").equals(second.table("genes"))
    assert first.manifest["options"]["categorical"] == ["SeqBatch"]


def test_a_saved_run_keeps_the_reading_that_it_was_fitted_to(tmp_path):
    run = gxai.load(
        shutil.copytree(Path(__file__).parents[1] / "saved_runs" / "format-2-survival", tmp_path / "run")
    )
    assert run.manifest["options"]["numeric"] == ["age", "hospital"]
