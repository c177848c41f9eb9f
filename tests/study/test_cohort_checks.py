"""A second cohort has other patients, the same tissue, and covariates that mean the same."""

import warnings
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import gxai
from gxai.cohorts.covariates import NewCovariates
from gxai.cohorts.overlap import shared_samples
from gxai.cohorts.platforms import Platform
from gxai.io.samples.covariates import with_plain_numerals
from gxai.tasks.classification import Classification
from gxai.tasks.covariates import encoded

QUICK = {"models": ["linear"], "methods": ["ig"], "holdout": 0.3, "report": False}


def tumours(seed, prefix="S", tissue=0):
    """Sixty, with the correlations of their tissue. Every second one has ten genes raised."""
    random, loadings = (
        np.random.default_rng(seed),
        np.random.default_rng(100 + tissue).normal(0, 0.5, (4, 150)),
    )
    values = 8 + random.normal(size=(60, 4)) @ loadings + random.normal(size=(60, 150))
    values[::2, :10] += 2
    frame = pd.DataFrame(values).rename(index=f"{prefix}{{}}".format, columns="G{}".format)
    return gxai.Dataset(frame, pd.Series(["a", "b"] * 30, frame.index))


def z(frame):
    return (frame - frame.mean()) / frame.std()


def noisy(frame, size):
    return frame + np.random.default_rng(9).normal(0, size, frame.shape)


def shared(first, second):
    study = SimpleNamespace(data=first, task=Classification(first.labels, first.groups))
    with warnings.catch_warnings(action="ignore"):
        return list(shared_samples(study, second, first.frame[second.frame.columns], second.frame))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return gxai.analyse(tumours(0), tmp_path_factory.mktemp("first"), **QUICK)


@pytest.mark.parametrize(
    "change",
    [
        z,
        np.round,
        lambda frame: z(2**frame),
        lambda frame: z(noisy(frame, 0.4)),
        lambda frame: z(frame[::2]),
        lambda frame: frame.iloc[::-1, ::5],
        lambda frame: frame[7:8],
    ],
)
def test_renamed_copies_are_found(change):
    frame = change((first := tumours(0)).frame)
    assert shared(first, gxai.Dataset(frame.rename(index="new {}".format))) == list(frame.index)


def test_a_name_counts_if_expression_or_an_archive_bears_it_out():
    first, second = tumours(0), tumours(1)
    assert shared(first, second) == [""] * 60
    assert shared(first, replace(first, frame=noisy(first.frame, 2))) == list(first.frame.index)
    mixed = replace(second, frame=pd.concat([first.frame[:40], second.frame[40:]]))
    assert shared(first, mixed) == [*first.frame.index[:40], *[""] * 20]
    relapse = gxai.Dataset(second.frame.rename(index={"S3": "TCGA.A1.A0SB.06A"}))
    assert shared(tumours(0, "TCGA-A1-A0SB-01-"), relapse).count("") == 59


def test_another_sample_of_a_patient_is_shared():
    first, second = tumours(0), tumours(1, "T")
    first = replace(first, groups=pd.Series([f"P{at}" for at in range(60)], first.frame.index))
    second = replace(second, groups=pd.Series([f"P{58 + at // 2}" for at in range(60)], second.frame.index))
    second.frame.iloc[-1] = first.frame.iloc[0]
    assert shared(first, second) == ["S58", "S58", "S59", "S59", *[""] * 54, "S0", "S0"]


def test_the_runs_own_samples_as_counts_prove_nothing(run):
    own = tumours(0, "renamed")
    with pytest.warns(gxai.GxaiWarning, match="60 of 60 samples are shared.*no second cohort"):
        found = run.apply(replace(own, frame=(2**own.frame).round()), "own")
    (row,) = found["performance"]
    assert (row["value"], row["n_shared"], found["replication"]) == (None, 60, [])
    assert [each["shared_with"] for each in found["predictions"]] == list(tumours(0).frame.index)


def test_only_the_new_samples_are_judged_and_chance_is_warned_of(run):
    own, new = tumours(0), tumours(1, "T")
    assert not run.apply(new, "new")["performance"][0]["doubts"]
    new = replace(new, labels=pd.Series(list("aabb" * 15), new.frame.index))
    both = gxai.Dataset(pd.concat([own.frame, new.frame]), pd.concat([own.labels, new.labels]))
    with pytest.warns(gxai.GxaiWarning):
        alone, found = run.apply(new, "alone"), run.apply(both, "both")
    (row,) = found["performance"]
    assert row["value"] == alone["performance"][0]["value"] and found["replication"] == alone["replication"]
    assert "60 of 120 samples are shared" in row["doubts"] and "no better than chance" in row["doubts"]


def test_another_tissue_and_noise_are_refused(run):
    frame = tumours(1).frame
    for other in (z(tumours(1, tissue=1).frame), noisy(0 * frame + frame.mean(), 1.4)):
        with pytest.raises(gxai.InputError, match="unlike the first as a whole"):
            run.apply(other, "other")


def test_breast_tumours_are_alike_but_not_shared_and_kidney_tumours_are_unlike(shared_data):
    def table(name, **options):
        return pd.read_csv(shared_data / "cohorts" / name, index_col=0, **options).rename(index=str)

    first = table("tcga_brca_pam50/expression.csv.gz", nrows=150)
    labels = table("tcga_brca_pam50/labels.csv")["pam50"][first.index]
    arrays = table("metabric/expression.csv.gz")
    kidney = table("tcga_kirc_paired/expression.tsv.gz", sep="\t").filter(regex=r"\.01[AB]").T
    for other, (low, high) in ((arrays, (0.6, 1)), (kidney, (0, 0.3))):
        genes = first.columns.intersection(other.columns)
        platform = Platform(first[genes], np.arange(150) < 30)
        assert low < platform.likeness(other[genes], Classification(labels), within_classes=False) < high
        assert not any(shared(gxai.Dataset(first, labels), gxai.Dataset(other[genes])))


def applied(shared_data, out, kind, adjust, **outcome):
    stem = shared_data / "misread_studies" / f"apply_{kind}" / kind
    first = gxai.read(f"{stem}_first_expr.tsv", labels=f"{stem}_first.csv", **outcome)
    run = gxai.analyse(first, out, adjust=[adjust], **QUICK | {"holdout": None, "folds": 3})
    return lambda end: run.apply(f"{stem}_second_expr.tsv", "x", labels=f"{stem}_second{end}.csv", **outcome)


def test_other_levels_are_refused(shared_data, tmp_path):
    apply = applied(shared_data, tmp_path, "levels", "sex", outcome_column="response")
    with pytest.raises(gxai.InputError, match=r"'sex' is 'F', 'M'.*'female', 'male'"):
        apply("")
    (row,) = apply("_ok")["performance"]
    assert row["value"] == pytest.approx(0.9, abs=0.04) and not row["doubts"]


def test_days_for_years_are_refused(shared_data, tmp_path):
    apply = applied(
        shared_data, tmp_path, "units", "age_at_diagnosis", time_column="days", event_column="dead"
    )
    with pytest.raises(gxai.InputError, match="'age_at_diagnosis' seems to be in other units"):
        apply("")
    (row,) = apply("_ok")["performance"]
    assert row["value"] == pytest.approx(0.76, abs=0.04) and not row["doubts"]


AGES = np.linspace(30.5, 80.5, 60)


def new_covariates(first, second, name="c"):
    data, numeric = tumours(0), [name] * str(first[0])[0].isdigit()
    first, second = (pd.DataFrame({name: each}, data.frame.index).astype(str) for each in (first, second))
    task = Classification(data.labels, covariates=encoded(first, numeric))
    study = SimpleNamespace(task=task, settings=SimpleNamespace(adjust=[name], numeric=numeric))
    return NewCovariates.of(study, replace(data, covariates=second), may_share_batches=True)


@pytest.mark.parametrize(("first", "second"), [(AGES, AGES / 10), (AGES - 30, (AGES - 30) / 12)])
def test_other_units_are_refused(first, second):
    with pytest.raises(gxai.InputError, match="other units"):
        new_covariates(first, second)


@pytest.mark.parametrize(
    ("first", "second", "n_unused", "words"),
    [
        (AGES, AGES + 15, 0, ""),
        (AGES, [999, *AGES[1:]], 1, "is '999.0' in 1 of 60"),
        (["x", "y", "z"] * 20, ["w", *["X"] * 59], 1, "is 'w' in 1 of 60"),
    ],
)
def test_what_is_left_of_a_covariate(first, second, n_unused, words):
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = new_covariates(first, second)
    assert found.usable.iloc[:, 0].isna().sum() == (~found.are_given).sum() == n_unused
    assert [words in str(each.message) for each in caught] == [True] * bool(words)


def test_another_cohort_has_its_own_batches_and_no_thousands_marks():
    found = new_covariates(list("AB") * 30, list("CD") * 30, "batch")
    assert found.are_given.all() and found.usable.isna().all(axis=None)
    with pytest.raises(gxai.InputError, match="decimals or thousands"):
        with_plain_numerals(pd.DataFrame({"Cells": ["1,200", "900", "many"]}), ["cells"])
