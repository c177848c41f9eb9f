"""With folds, every member has its say, on the samples that it never saw."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import gxai


@pytest.fixture(scope="module")
def cohort():
    return gxai.simulate_cohort(
        "simu-b", seed=50, n_genes=400, subclass_size=30, reference_size=30, active_alpha=20.0
    )


@pytest.fixture(scope="module")
def run(cohort, tmp_path_factory):
    data = replace(cohort.data, groups=pd.Series(np.arange(120) % 60, cohort.data.frame.index))
    options = {"models": ["gnn"], "methods": ["ig"], "gene_sets": cohort.groups, "reference": "reference"}
    return gxai.analyse(data, tmp_path_factory.mktemp("folds"), folds=3, report=False, **options)


@pytest.fixture(scope="module")
def folds(run):
    return np.array(json.loads((run.path / "data" / "samples.json").read_bytes())["folds"])


def test_each_sample_is_explained_by_a_model_that_never_saw_it(run, cohort, folds):
    assert run.table("classes")["n_test"].sum() == 120 and run.table("classes")["n_explained"].sum() > 110
    assert pd.Series(folds).groupby(np.arange(120) % 60).nunique().max() == 1
    frame, labels = cohort.data.frame, cohort.data.labels
    for fold in range(3):
        unseen = gxai.GNNClassifier(gene_sets=cohort.groups).fit(frame[folds != fold], labels[folds != fold])
        sample = frame[folds == fold][:1]
        assert run.explain(sample.index[0])["probability"] == pytest.approx(
            unseen.predict_proba(sample).max(), abs=1e-5
        )


def test_a_new_sample_gets_the_mean_of_all_members(run, cohort):
    sample, members = (
        cohort.data.frame[-1:].set_axis(["new"]),
        [run.classifier("gnn", fold=at) for at in range(3)],
    )
    (entry,) = run.explain("new", data=sample)["explanations"]
    assert entry["probability"] == pytest.approx(
        np.mean([each.predict_proba(sample).max() for each in members])
    )
    scores = pd.concat(gxai.explain(each, sample, reference="reference").genes for each in members).mean()
    assert [each["score"] for each in entry["genes"]] == pytest.approx(scores.nlargest(10).tolist(), rel=1e-4)


def test_interactions_pool_all_members(run, cohort, folds):
    table = run.interactions().query("`class` == 'reference'").set_index(["first", "second"])
    right = (run.table("predictions").query("label == predicted == 'reference'")).index
    pooled = sum(
        gxai.pathway_interactions(run.classifier("gnn", fold=at), frame, cohort.groups, target="reference")
        .set_index(["first", "second"])
        .mul(len(frame) / len(right))
        for at, frame in cohort.data.frame.iloc[right].groupby(folds[right])
    )
    assert np.allclose(table["interaction"], pooled["interaction"][table.index], atol=1e-4)


def test_the_members_concepts_are_matched(run, cohort, folds):
    run.concepts(n_concepts=3)
    values = (
        run.table("concept_samples")
        .query("`class` == 'case'")
        .pivot(index="sample", columns="concept")["value"]
    )
    assert adjusted_rand_score(values.index.map(cohort.truth.samples), values.idxmax(axis=1)) > 0.95
    for sample in values.index.to_series().groupby(folds[30:]).first():
        strongest = run.explain(sample)["concepts"][0]
        assert strongest["value"] == pytest.approx(values.loc[sample, strongest["concept"]], rel=1e-3)
