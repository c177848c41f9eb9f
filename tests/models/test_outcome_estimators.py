from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from lifelines import CoxPHFitter
from sklearn.base import clone, is_regressor
from sklearn.model_selection import cross_val_score

import gxai
from gxai.tasks.outcomes import outcome_task


@pytest.fixture(scope="module")
def cohort():
    """Times are whole numbers, so most are tied."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 30))).rename(index="S{}".format, columns="G{}".format)
    risk = frame["G0"] - frame["G1"]
    time = np.ceil(3 * random.exponential(size=200) / np.exp(risk))
    return frame, 50 + 10 * risk, pd.DataFrame({"time": time, "event": random.random(200) < 0.7})


def test_the_loss_and_c_are_those_of_lifelines(cohort):
    frame, _, survival = cohort
    peer = CoxPHFitter().fit(frame.iloc[:, :3].join(survival), "time", "event")
    task, risk = outcome_task(survival, None), peer.predict_log_partial_hazard(frame).to_numpy()
    loss = task.loss(torch.tensor(np.column_stack([risk, 0 * risk])))
    assert -200 * float(loss) == pytest.approx(peer.log_likelihood_, rel=1e-6)
    assert task.score(risk[:, None]) == pytest.approx(peer.concordance_index_)


def test_the_covariates_model_is_coxs(cohort):
    frame, _, survival = cohort
    peer = (
        CoxPHFitter().fit(frame.iloc[:, :3].join(survival), "time", "event").predict_log_partial_hazard(frame)
    )
    offsets = replace(outcome_task(survival, None), covariates=frame.iloc[:, :3].astype(np.float32)).offsets
    assert (offsets[:, 0] - offsets[:, 1]).numpy() == pytest.approx(peer.to_numpy(), abs=0.08)


@pytest.mark.parametrize("network", ["Linear", "MLP", "GNN"])
def test_scores_add_up_in_the_outcomes_units(cohort, network):
    frame, number, survival = cohort
    for kind, y in (("Regressor", number), ("Survival", survival)):
        model = getattr(gxai, network + kind)().fit(X=frame, y=y)
        why, change = (
            gxai.explain(model, frame[:20]),
            model.predict(frame[:20]) - model.predict(frame.mean().to_frame().T),
        )
        assert why.genes.sum(axis=1).to_numpy() == pytest.approx(change, rel=0.02, abs=1e-3)
        assert set(why.genes.abs().mean().nlargest(2).index) == {"G0", "G1"} and set(why.target) == {"high"}


def test_the_conventions_of_scikit_learn_and_scikit_survival(cohort):
    frame, number, survival = cohort
    assert (
        is_regressor(gxai.MLPRegressor())
        and cross_val_score(gxai.LinearRegressor(), frame, number, cv=2).min() > 0.95
    )
    y = np.rec.fromarrays([survival["event"], survival["time"]], names="status,days")
    model = gxai.LinearSurvival()
    assert cross_val_score(model, frame, y, cv=2).min() > 0.65
    assert clone(model).fit(frame, y).predict(frame) == pytest.approx(
        model.fit(frame, survival[::-1]).predict(frame)
    )
    with pytest.raises(gxai.InputError, match="two columns"):
        model.fit(frame, number)


def test_the_interval_of_c_covers_chance_as_often_as_it_should(cohort):
    task, random = outcome_task(cohort[2][:60], None), np.random.default_rng(0)
    found = [task.performance(random.normal(size=(60, 2))) for _ in range(20)]
    assert sum(each["low"] < 0.5 < each["high"] for each in found) >= 17
    assert np.mean([each["high"] - each["low"] for each in found]) < 0.3


@pytest.mark.parametrize("name", ["relapse_free", "censored", "alive", "event_free", "no_event"])
def test_a_flag_that_may_be_reversed_is_not_the_event(cohort, name):
    frame, _, survival = cohort
    y = pd.DataFrame({"time": survival["time"], name: ~survival["event"]})
    for given in (y, y.to_records(index=False), y.astype({name: "boolean"})):
        with pytest.raises(gxai.InputError, match=rf"`event`.*~y\['{name}'\]"):
            gxai.LinearSurvival().fit(frame, given)


def test_unnamed_fields_follow_scikit_survival(cohort):
    frame, _, survival = cohort
    model = gxai.LinearSurvival().fit(frame, np.rec.fromarrays([survival["event"], survival["time"]]))
    assert model.score(frame, survival) > 0.7


def test_a_regressor_doubts_ten_patients_and_refuses_nine(cohort):
    frame, number, _ = cohort
    with pytest.warns(gxai.GxaiWarning, match="only 10 patients"):
        gxai.LinearRegressor().fit(frame[:10], number[:10])
    with pytest.raises(gxai.InputError, match="in 9 patients"):
        gxai.LinearRegressor().fit(frame[:9], number[:9])
