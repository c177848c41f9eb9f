import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import gxai
from gxai.models.fitted import fit_on, predicted_by
from gxai.models.groundwork import Groundwork
from gxai.models.own import for_run
from gxai.models.recipes import recipe_named
from gxai.tasks.classification import Classification

KINDS = ["linear", "mlp", "gnn"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_estimator_contract(fitted, halves, kind):
    model, frame = fitted[kind]
    rows = model.preprocess(frame)
    assert rows.dtype == torch.float32
    assert np.allclose(model.network_(rows).softmax(dim=1), model.predict_proba(frame), atol=1e-6)
    assert model.score(frame, halves[1].labels) > 0.95
    assert np.allclose(model.predict_proba(frame.iloc[:, ::-1]), model.predict_proba(frame))
    again = clone(model).fit(halves[0].frame, halves[0].labels.iloc[::-1])
    assert np.allclose(again.predict_proba(frame), model.predict_proba(frame))


def test_scikit_learn_can_cross_validate(simulation):
    assert (
        cross_val_score(gxai.GNNClassifier(), simulation.data.frame, simulation.data.labels, cv=2).min() > 0.9
    )


@pytest.mark.parametrize("kind", [gxai.LinearClassifier, gxai.MLPClassifier, gxai.GNNClassifier])
def test_a_rare_class_among_many_is_not_ignored(kind):
    data = gxai.simulate_cohort(
        "simu-1", n_genes=400, n_subclasses=4, n_active=4, subclass_size=80, active_alpha=14.0
    ).data
    train, test = data.split()
    keep = (train.labels != "class_1") | (train.labels.groupby(train.labels).cumcount() < 8)
    model = kind().fit(train.frame[keep], train.labels[keep])
    assert (model.predict(test.frame[test.labels == "class_1"]) == "class_1").mean() > 0.7


def test_counts_become_standardised_log_cpm_and_silent_genes_go(halves):
    train = halves[0]
    frame = train.frame.assign(constant=0.0, rare=np.eye(len(train.frame))[0])
    model = gxai.LinearClassifier(normalise="total").fit(frame, train.labels)
    logs = np.log2(frame.div(frame.sum(axis=1), axis=0) * 1e6 + 1)[train.frame.columns]
    assert list(model.genes_) == list(train.frame.columns)
    assert np.allclose(model.preprocess(frame), (logs - logs.mean()) / logs.std(ddof=0), atol=1e-4)


def test_a_missing_value_takes_the_training_mean(halves):
    logs = np.log2(halves[0].frame + 1.5)
    model = gxai.LinearClassifier().fit(logs, halves[0].labels)
    gappy = logs.iloc[:1].copy()
    gappy.iloc[0, 3] = np.nan
    assert model.preprocess(gappy)[0, 3] == 0


def test_missing_genes_are_listed(fitted):
    model, frame = fitted["mlp"]
    with pytest.raises(gxai.InputError, match="'G001', 'G002'"):
        model.predict(frame.iloc[:, 2:])


def test_products_find_a_class_that_shifts_no_mean(fitted, rewired):
    train, test = rewired.data.split()
    assert fitted["products"][0].score(test.frame, test.labels) > 0.95
    assert gxai.LinearClassifier().fit(train.frame, train.labels).score(test.frame, test.labels) < 0.65


def test_shifted_means_earn_no_interactions(fitted):
    assert not len(fitted["gnn"][0].network_.graph_layer.interacting)


def test_the_search_picks_one_of_the_papers_shapes(halves):
    train, test = halves
    model = gxai.MLPClassifier(recipe="paper", search=True).fit(train.frame, train.labels)
    assert model.network_.widths[:-1] in [(width,) * depth for width in (10, 20, 40) for depth in (1, 2)]
    assert model.score(test.frame, test.labels) > 0.9


def test_beside_covariates_the_search_is_not_repeated_in_halves_too_small_for_it(halves):
    labels = halves[0].labels.groupby(halves[0].labels).head(6)
    ages = pd.DataFrame({"[age]": np.arange(12, dtype=np.float32) % 3}, labels.index)
    frame, task = halves[0].frame.loc[labels.index].join(ages), Classification(labels, covariates=ages)
    work = Groundwork.of(frame, "auto", recipe_named("paper"), task)
    model = fit_on(gxai.MLPClassifier(recipe="paper", search=True), work, task)
    assert task.score(predicted_by(model, frame)) == 1


def test_fitting_leaves_the_callers_random_state_alone(halves):
    before = torch.get_rng_state()
    gxai.MLPClassifier().fit(halves[0].frame, halves[0].labels)
    assert torch.equal(before, torch.get_rng_state())


def test_one_class_is_refused(halves):
    frame = halves[0].frame
    with pytest.raises(gxai.InputError, match="one class"):
        gxai.MLPClassifier().fit(frame, pd.Series("same", frame.index))


def test_one_stray_value_does_not_make_logarithms_linear(halves):
    logs = np.log2(halves[0].frame + 1.5)
    logs.iloc[3, 7] = 999
    with pytest.raises(gxai.InputError, match="logarithms, except in 'G008'"):
        gxai.LinearClassifier().fit(logs, halves[0].labels)


def test_samples_in_other_units_get_a_warning(halves):
    train, test = halves
    model = gxai.LinearClassifier().fit(np.log2(train.frame + 1.5), train.labels.to_frame())
    for use in (model.predict, lambda frame: gxai.explain(model, frame[:1])):
        with pytest.warns(gxai.GxaiWarning, match="as far from the training mean"):
            use(test.frame)


def test_measurements_are_not_classes(halves):
    with pytest.raises(gxai.InputError, match="measurements"):
        gxai.LinearClassifier().fit(halves[0].frame, np.linspace(0, 1, len(halves[0].frame)))


def test_a_few_fractions_are_classes_and_many_are_not(halves):
    frame, doses = halves[0].frame, halves[0].labels.map({"case": 0.5, "reference": 2.0})
    for labels in (spread := doses + np.arange(len(doses)) % 10 / 100, spread.astype(object)):
        with pytest.raises(gxai.InputError, match=r"continuous.*astype\(str\)"):
            gxai.LinearClassifier().fit(frame, labels)
    model = gxai.LinearClassifier().fit(X=frame, y=doses.astype(str))
    assert model.score(X=frame, y=doses.astype(str)) == 1
    assert model.fit(frame, doses).classes_.tolist() == [0.5, 2]


@pytest.mark.parametrize("state", [np.random.RandomState, np.random.default_rng])
def test_the_seed_may_be_drawn_from_a_generator(halves, state):
    first, again, other = (
        gxai.MLPClassifier(random_state=state(seed))
        .fit(halves[0].frame, halves[0].labels)
        .network_.readout.weight
        for seed in (1, 1, 2)
    )
    assert torch.equal(first, again) and not torch.equal(first, other)


@pytest.mark.parametrize("classes", [np.array([0.5, 2.0]), np.array([1, 2], object)])
def test_whatever_can_be_fitted_can_be_scored(halves, classes):
    frame, codes = halves[0].frame, (halves[0].labels == "case").to_numpy(int)
    model = gxai.LinearClassifier().fit(frame, classes[codes])
    assert model.score(frame, classes[codes]) == 1
    assert model.score(frame, classes[1 - codes]) == 0
    with pytest.raises(gxai.InputError, match="mix text and numbers"):
        model.score(frame, classes[codes].astype(str))


def test_labels_of_text_and_numbers_are_refused(halves):
    with pytest.raises(gxai.InputError, match="mix text and numbers"):
        gxai.LinearClassifier().fit(halves[0].frame, halves[0].labels.map({"case": 1, "reference": "none"}))


def test_in_a_run_a_numpy_seed_counts_as_a_plain_one_does():
    run = {"random_state": 10}
    models = [for_run(gxai.MLPClassifier(random_state=seed), "Classifier", run) for seed in np.arange(3)]
    assert [each.random_state for each in models] == [10, 11, 12]
