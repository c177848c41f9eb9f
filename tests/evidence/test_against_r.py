"""The linear model, TMM and the score test, against what R gave for the study in from_r."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind, ttest_rel

from gxai.evidence.design import Design
from gxai.evidence.evidence import Evidence, hazard_ratios
from gxai.evidence.normalisation import TMM, log_cpm
from gxai.tasks.classification import Classification
from gxai.tasks.outcomes import TimeToEvent, outcome_task

COUNTS, SAMPLES, EXPECTED = (
    pd.read_csv(Path(__file__).with_name("from_r") / f"{name}.csv", index_col=0)
    for name in ("counts", "samples", "expected")
)
COUNTS = COUNTS.T.to_numpy(np.float32)
LOGS = log_cpm(COUNTS, SAMPLES["size"].to_numpy())
GROUPS = Classification(SAMPLES["group"], reference="a")
TASKS = {
    "plain": GROUPS,
    "adjusted": replace(GROUPS, covariates=SAMPLES[["age"]].astype(np.float32)),
    "paired": replace(GROUPS, patients=SAMPLES["donor"]),
    "number": outcome_task(SAMPLES["dose"], None),
    "rest": Classification(SAMPLES["three"]),
    "gappy": GROUPS,
}


def test_library_sizes_are_edgers_and_one_new_sample_gets_its_own():
    tmm = TMM.of(COUNTS, np.arange(200))
    assert tmm.sizes(COUNTS) == pytest.approx(SAMPLES["size"].to_numpy(), rel=1e-6)
    assert tmm.sizes(COUNTS[3:4]) == tmm.sizes(COUNTS)[3]
    gappy = np.where(np.arange(200) % 50, COUNTS, np.nan)
    assert tmm.sizes(gappy) == pytest.approx(tmm.sizes(COUNTS), rel=0.03)


@pytest.mark.parametrize("name", TASKS)
def test_the_moderated_t_is_limmas(name):
    values = LOGS.copy()
    if name == "gappy":
        values[np.arange(60) % 12, np.arange(60)] = np.nan
    found, contrast = (
        Evidence.of(values, TASKS[name], trend=name != "gappy"),
        int(name not in ("number", "rest")),
    )
    for column in ("effect", "t", "p"):
        assert getattr(found, column)[contrast] == pytest.approx(
            EXPECTED[f"{name}.{column}"].to_numpy(), rel=2e-3, abs=1e-4
        )


def test_survival_gets_coxs_score_test():
    task = replace(
        outcome_task(SAMPLES[["time", "event"]], None), covariates=SAMPLES[["age"]].astype(np.float32)
    )
    assert Evidence.of(LOGS, task).t[0] ** 2 == pytest.approx(
        EXPECTED["score"].to_numpy(), rel=1e-3, abs=1e-4
    )


def test_a_rare_marker_gets_its_log_rank_z():
    from lifelines.statistics import logrank_test

    times, has_it = pd.Series(np.arange(1.0, 201)), np.arange(200) < 6
    z = Evidence.of(
        has_it[:, None] * 5.0, outcome_task(pd.DataFrame({"time": times, "event": 1}), None)
    ).t.item()
    assert z > 9 and z**2 == pytest.approx(
        logrank_test(times[has_it], times[~has_it]).test_statistic, rel=1e-4
    )


def test_a_patient_counts_once():
    plain = Evidence.of(LOGS, TASKS["paired"], moderate=False).t[0]
    assert plain == pytest.approx(ttest_rel(LOGS[::2], LOGS[1::2]).statistic, rel=1e-3, abs=1e-3)
    copies = np.r_[np.arange(16), [0] * 20]
    task = Classification(SAMPLES["group"].iloc[copies].reset_index(drop=True), pd.Series(copies))
    expected = ttest_ind(LOGS[::2], LOGS[1::2]).statistic
    assert Evidence.of(LOGS[copies], task, moderate=False).t[0] == pytest.approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("labels", ["ab" * 4 + "aaaaaabbbbbb", "ab" * 7 + "cccccc"])
def test_partial_pairs_use_every_patient_and_stay_calibrated(labels):
    n_pairs, random = labels.count("ab") - labels.endswith("b"), np.random.default_rng(0)
    patients = np.r_[np.arange(2 * n_pairs) // 2, np.arange(2 * n_pairs, 20)]
    values = 1.5 * random.normal(size=(20, 3000))[patients] + random.normal(size=(20, 3000))
    task = Classification(pd.Series(list(labels)), pd.Series(patients))
    assert 0.5 < Design.of(task).fitted_to(values).correlation < 0.8
    found = Evidence.of(values, task)
    assert np.isfinite(found.se).all() and (found.p < 0.05).mean(axis=1) == pytest.approx(0.05, abs=0.025)


def test_a_gene_that_cannot_be_tested_has_no_t():
    values = LOGS.copy()
    values[::2, 0], values[:, 1] = np.nan, np.nan
    found = Evidence.of(values, GROUPS)
    assert (
        np.isinf(found.se[:, :2]).all()
        and not found.posterior().t[:, :2].any()
        and np.isfinite(found.se[:, 2:]).all()
    )


def test_a_number_that_barely_moves_within_patients_is_judged_between_them():
    random, patients = np.random.default_rng(0), np.arange(80) // 2
    age = random.uniform(20, 80, 40)[patients] + np.arange(80) % 2
    values = random.normal(size=(80, 200)) + np.outer(age / age.std(), np.arange(200) < 10)
    task = replace(outcome_task(pd.Series(age), None), patients=pd.Series(patients))
    assert np.median(Evidence.of(values, task).t[0, :10]) > 6


def test_a_patient_whose_biopsies_have_different_times_counts_once():
    random, patients = np.random.default_rng(0), np.arange(200) // 2
    times = pd.Series(random.exponential(size=100)[patients] + np.arange(200) % 2 / 1000)
    task = TimeToEvent(times, events=pd.Series((random.random(100) < 0.7)[patients]))
    values = random.normal(size=(100, 2000))[patients] + 0.1 * random.normal(size=(200, 2000))
    found = Evidence.of(values, replace(task, patients=pd.Series(patients)))
    assert (found.p < 0.05).mean() == pytest.approx(0.05, abs=0.02)


def test_hazard_ratios_are_those_of_a_cox_model_of_each_gene():
    from lifelines import CoxPHFitter

    random = np.random.default_rng(0)
    age, values = random.normal(size=150), random.normal(size=(150, 3)) ** [1, 1, 3]
    values[:, 1] += age
    times = np.ceil(20 * random.exponential(np.exp(-1.2 * values[:, 0] - 0.7 * age)))  # with ties
    known = pd.DataFrame({"time": times, "event": random.random(150) < 0.7, "age": age})
    task = replace(
        outcome_task(known[["time", "event"]].astype(float), None),
        covariates=known[["age"]].astype(np.float32),
    )
    found = pd.DataFrame(hazard_ratios(values, task))
    for at, gene in enumerate((values - values.mean(axis=0)).T / values.std(axis=0, ddof=1)[:, None]):
        fit = CoxPHFitter().fit(known.assign(gene=gene), "time", "event").summary.loc["gene"]
        expected = fit[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]]
        assert found.iloc[at].tolist() == pytest.approx(expected.tolist(), rel=2e-3)


def test_an_effects_interval_is_that_of_the_t_test():
    found, expected = Evidence.of(LOGS, TASKS["paired"], moderate=False), ttest_rel(LOGS[::2], LOGS[1::2])
    assert (found.effect - found.margin)[0] == pytest.approx(expected.confidence_interval().low, abs=1e-3)
