"""Another mix on another platform; `explain --data` beside `apply`; and new patients' covariates."""

import shutil
from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gxai
from gxai.io.text import limits
from gxai.tasks.outcomes import outcome_task

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
QUICK = {"models": ["linear"], "methods": ["ig"], "folds": 3, "report": False}
N_GENES = 600


def cohort(seed, signal, **about):
    """Samples x programmes of `signal`, each of which moves a third of the genes. Two more are noise."""
    fixed, random = np.random.default_rng(99), np.random.default_rng(seed)
    signal = np.column_stack([signal, random.normal(0, 0.4, (len(signal), 2))])
    loadings = fixed.normal(size=(signal.shape[1], N_GENES)) * (
        fixed.random((signal.shape[1], N_GENES)) < 0.3
    )
    values = fixed.uniform(6, 12, N_GENES) + signal @ loadings + random.normal(size=(len(signal), N_GENES))
    frame = pd.DataFrame(values).rename(index=f"S{seed}-{{}}".format, columns="G{}".format)
    return gxai.Dataset(frame, **{name: each.set_axis(frame.index) for name, each in about.items()})


def tumours(seed, kinds):
    labels = pd.Series(list(kinds))
    return cohort(seed, np.column_stack([labels == each for each in "abc"]), labels=labels)


def patients(seed, risk, age=55):
    """The log hazard is the genes' risk, and 1 for each ten years."""
    random = np.random.default_rng(seed + 1000)
    ages = random.normal(age, 10, len(risk)).round(1)
    outcome = pd.DataFrame({"time": random.exponential(np.exp(-risk - (ages - 55) / 10)), "event": True})
    known = pd.DataFrame({"age": ages, "batch": [f"{seed}{'AB'[at % 2]}" for at in range(len(risk))]})
    return cohort(seed, risk, outcome=outcome, covariates=known)


def shifted(data):
    random = np.random.default_rng(5)
    return replace(data, frame=data.frame * random.uniform(0.7, 0.9, N_GENES) + random.normal(2, 1, N_GENES))


def z_scores(data):
    return replace(data, frame=(data.frame - data.frame.mean()) / data.frame.std())


def normal(seed, size, mean=0, deviation=1):
    return np.random.default_rng(seed + 500).normal(mean, deviation, size)


def calls(run, data, **options):
    return pd.DataFrame(run.apply(data, "x", **options)["predictions"]).set_index("sample")


@pytest.fixture
def copy_of(made_once, tmp_path):
    def make(name, data, **options):
        first = made_once(f"new-{name}", lambda out: gxai.analyse(data, out, **QUICK | options))
        return gxai.load(shutil.copytree(first.path, tmp_path / name))

    return make


@pytest.fixture
def subtypes(copy_of):
    return copy_of("subtypes", tumours(0, "abc" * 40))


@pytest.fixture
def survival(copy_of):
    return copy_of("survival", patients(0, normal(0, 200)), adjust=["age", "batch"])


@pytest.mark.parametrize("kinds", ["a" * 30, "bc" * 20, "aaaaaaaabc" * 5, "abc" * 15])
def test_any_mix_is_told_from_the_platform(subtypes, kinds):
    found = calls(subtypes, shifted(tumours(1, kinds)).frame)
    assert (found["predicted"] == list(kinds)).mean() > 0.95


def test_z_scores_tell_a_mix_only_by_their_clusters(subtypes):
    kinds = "aaaaaaaabc" * 6
    assert (calls(subtypes, z_scores(tumours(1, kinds)).frame)["predicted"] == list(kinds)).mean() > 0.95
    with pytest.raises(gxai.InputError, match="mix of classes cannot be told"):
        subtypes.apply(z_scores(tumours(1, "a" * 40)), "x")


def test_one_class_is_refused_where_both_cohorts_are_z_scores(copy_of):
    run = copy_of("centred", z_scores(tumours(0, "abc" * 40)))
    assert run.apply(z_scores(tumours(1, "abc" * 15)), "x")["performance"][0]["value"] > 0.95
    with pytest.raises(gxai.InputError, match="mix of classes cannot be told"):
        run.apply(z_scores(tumours(1, "a" * 40)), "x")


def test_an_older_cohort_is_seen_to_be_older(copy_of):
    def donors(seed, *shape):
        return cohort(seed, ages := normal(seed, *shape), outcome=pd.Series(50 + 10 * ages))

    run, old = copy_of("ages", donors(0, 150)), donors(1, 50, 1, 0.4)
    same, other = (calls(run, each.frame)["value"].mean() for each in (old, shifted(old)))
    assert same > 58 and other == pytest.approx(same, abs=3)
    for untold in (z_scores(old), shifted(donors(1, 50, 3.5, 0.4))):
        with pytest.raises(gxai.InputError, match="level cannot be told"):
            run.apply(untold, "x")


def test_a_cohort_at_high_risk_is_seen_to_be_or_is_only_ranked(survival):
    second = patients(1, normal(1, 60, 1, 0.5))
    level = calls(survival, second)["value"].mean()
    assert level > 0.4 and calls(survival, shifted(second))["value"].mean() == pytest.approx(level, abs=0.25)
    found = survival.apply(z_scores(second), "x")
    ranked = pd.DataFrame(found["predictions"])
    assert ranked["value"].isna().all() and ranked["relative_risk"].mean() == pytest.approx(0, abs=1e-4)
    assert (
        found["performance"][0]["value"] > 0.65 and "In 60 samples" in found["account"]["other_cohorts"]["x"]
    )
    with pytest.raises(gxai.InputError, match="level of risk cannot be told"):
        survival.explain("S1-0", data=z_scores(second))


@pytest.mark.slow
def test_parts_of_scanb_do_as_well_alone(shared_data, tmp_path):
    tcga, scanb = (shared_data / "cohorts" / name for name in ("tcga_brca_pam50", "scanb_breast"))
    run = gxai.analyse(tcga / "expression.csv.gz", tmp_path, labels=tcga / "labels.csv", **QUICK)
    second = gxai.read(scanb / "expression.csv.gz", labels=scanb / "clinical.csv.gz", label_column="pam50")
    is_right = calls(run, second.frame)["predicted"] == second.labels
    for kinds in (["Basal"], ["LumA"], ["LumA", "LumB"], ["Basal", "Her2", "LumB"]):
        rows = second.labels.isin(kinds)
        alone = calls(run, second.frame[rows])["predicted"] == second.labels[rows]
        assert alone.sum() >= 0.8 * is_right[rows].sum()


@pytest.mark.parametrize(
    "change", [lambda frame: frame, lambda frame: frame.iloc[:, ::2], lambda frame: 2 + frame.iloc[:, 9:] / 2]
)
def test_explain_gives_what_apply_gives(subtypes, tmp_path, change):
    # Halfway between two classes, where a probability is sensitive.
    frame = tumours(1, "abc" * 10).frame
    frame.iloc[0] = (frame.iloc[0] + tumours(2, "b").frame.iloc[0]) / 2
    change(frame).T.to_csv(file := tmp_path / "new.csv")
    found, applied = subtypes.explain("S1-0", data=file, html=tmp_path / "page.html"), calls(subtypes, file)
    assert found["predicted"] == applied.loc["S1-0", "predicted"]
    assert found["probability"] == pytest.approx(applied.loc["S1-0", "probability"], abs=1e-5)


def test_explain_refuses_what_apply_refuses(subtypes):
    other = shifted(tumours(1, "a" * 30))
    for frame, message in (
        (other.frame[:1] + 3, "10 samples or more"),
        (z_scores(other).frame, "cannot be told"),
    ):
        with pytest.raises(gxai.InputError, match=message):
            subtypes.apply(frame, "x")
        with pytest.raises(gxai.InputError, match=message):
            subtypes.explain("S1-0", data=frame)


def test_a_stranger_or_an_empty_sample_gets_no_prediction(subtypes):
    data = tumours(1, "abc" * 10)
    data.frame.iloc[0] += normal(0, N_GENES, 0, 3)
    data.frame.iloc[1, 100:] = np.nan
    found = subtypes.apply(data, "x")
    assert [bool(each["predicted"]) for each in found["predictions"]] == [False] * 2 + [True] * 28
    assert "In 28 of its 30 samples" in found["account"]["other_cohorts"]["x"]
    for sample in ("S1-0", "S1-1"):
        with pytest.raises(gxai.InputError, match="gets no prediction"):
            subtypes.explain(sample, data=data.frame)


def test_covariates_need_no_outcome_and_no_batch(survival, cli, tmp_path):
    young = patients(1, np.full(12, 0.7), age=30)
    young.frame.to_csv(tmp_path / "x.csv")
    young.covariates[["age"]][:-1].to_csv(tmp_path / "ages.csv")
    given = {"labels": tmp_path / "ages.csv"}
    found, applied = (
        survival.explain("S1-0", data=young.frame, **given),
        calls(survival, young.frame, **given),
    )
    assert found["summary"]["risk_group"] == "low" and found["summary"]["from_genes"] > 0
    assert found["value"] == pytest.approx(applied["value"].iloc[0], abs=1e-5)
    assert applied["value"].isna().tolist() == [False] * 11 + [True]
    command = "explain", survival.path, "--sample", "S1-0", "--data", tmp_path / "x.csv"
    assert "Low risk" in cli(*command, "--labels", tmp_path / "ages.csv").stdout
    printed = cli(*command, "--html", tmp_path / "page.html").stdout
    for text in (printed, (tmp_path / "page.html").read_text("utf-8")):
        assert "No risk group, since age" in text and "percentile" not in text and "times that of" not in text
    summary = survival.explain("S1-0", data=young.frame)["summary"]
    assert [summary[key] for key in ("risk_group", "percentile", "observed", "value")] == [None] * 4
    assert calls(survival, young.frame)["value"].isna().all()


def test_new_covariates_may_have_decimal_commas(survival):
    data = patients(1, normal(1, 60))
    known = data.covariates.assign(age=data.covariates["age"].astype(str).str.replace(".", ","))
    expected = calls(survival, data)["value"]
    assert expected.notna().all() and calls(survival, replace(data, covariates=known))["value"].equals(
        expected
    )


def test_a_later_sample_of_each_patient_is_no_second_cohort(copy_of):
    def visit(seed):
        data = tumours(seed, "abc" * 30)
        return replace(data, covariates=data.frame[[]].assign(patient=[f"P{at}" for at in range(90)]))

    (row,) = copy_of("visits", visit(0)).apply(visit(1), "x")["performance"]
    assert row["n_shared"] == 90 and row["value"] is None


def test_a_second_cohort_s_batch_replicates_nothing(subtypes):
    """The batches differ as the run's classes do, and the labels only lean towards them."""
    data = tumours(1, "abc" * 60)
    batches, random = data.labels.map("plate {}".format), np.random.default_rng(0)
    labels = data.labels.where(random.random(180) < 0.6, random.choice(list("abc"), 180))

    def replicated(labels, column):
        subtypes.apply(replace(data, labels=labels, covariates=batches.to_frame(column)), "x")
        return subtypes.table("replication").query("unit == 'gene'")["replicates"]

    assert replicated(labels, "remark").mean() > 0.5 and replicated(labels, "batch").mean() < 0.02
    with pytest.warns(gxai.GxaiWarning, match="cannot be told from 'batch'"):
        assert replicated(data.labels, "batch").empty


def test_cells_of_unknown_donors_replicate_nothing(subtypes):
    data = tumours(1, "abc" * 20)
    cells = [f"cell_{at}" for at in range(60)]
    with pytest.warns(gxai.GxaiWarning, match="cells of unknown donors"):
        subtypes.apply(gxai.Dataset(data.frame.set_axis(cells), data.labels.set_axis(cells)), "x")
    assert subtypes.table("replication").empty and subtypes.table("cohort_differences").empty


def test_a_class_needs_its_covariates(copy_of):
    def with_sex(data):
        return replace(data, covariates=pd.DataFrame({"sex": ["f", "m"] * 15}, data.frame.index))

    run, new = (
        copy_of("sexes", with_sex(tumours(0, "abc" * 10)), adjust=["sex"]),
        with_sex(tumours(1, "abc" * 10)),
    )
    assert run.explain("S1-1", data=new.frame, labels=new.covariates)["predicted"] == "b"
    assert calls(run, new.frame, labels=new.covariates)["predicted"].tolist() == list("abc" * 10)
    both = new.covariates.assign(kind=new.labels)
    assert run.apply(new.frame, "x", labels=both)["performance"][0]["value"] == 1
    for work in (lambda: run.explain("S1-1", data=new.frame), lambda: run.apply(new.frame, "x")):
        with pytest.raises(gxai.InputError, match=r"adjusted for 'sex'.*--labels"):
            work()
    with pytest.raises(gxai.InputError, match="such as 'sex'"):
        run.classifier("linear").predict(new.frame)


def test_a_second_cohort_shows_what_the_genes_add(survival):
    useful = patients(1, normal(1, 150))
    useless = replace(useful, frame=patients(2, normal(2, 150)).frame.set_axis(useful.frame.index))
    by_age = outcome_task(useful.outcome, None).score(useful.covariates[["age"]].to_numpy())
    for data, adds, words in ((useful, True, "genes add to"), (useless, False, "add nothing measurable")):
        found = survival.apply(data, "x")
        (row,) = found["performance"]
        assert row["covariates_alone"] == pytest.approx(by_age, abs=1e-3)
        assert row["added_low"] < row["value"] - by_age < row["added_high"] and (row["added_low"] > 0) == adds
        assert words in found["account"]["other_cohorts"]["x"]


def test_one_cell_of_an_atlas_that_is_too_large_to_hold(subtypes, tmp_path, monkeypatch):
    frame = tumours(1, "abc" * 10).frame
    anndata.AnnData(sparse.csr_matrix(frame), frame[[]], frame.T[[]]).write_h5ad(tmp_path / "atlas.h5ad")
    expected = subtypes.explain("S1-1", data=frame)["probability"]
    monkeypatch.setattr(limits, "MOST_VALUES", 5 * N_GENES)
    assert subtypes.explain("S1-1", data=tmp_path / "atlas.h5ad")["probability"] == pytest.approx(expected)
