"""The public measures take plain frames as they take an explanation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import gxai
from gxai.analysis.faithfulness import faithfulness
from gxai.evaluate.lead import lead_of
from gxai.report.faithfulness import _sentence
from gxai.store.saved import Saved

EDGES = pd.MultiIndex.from_tuples([("a", "b"), ("b", "c"), ("c", "d")])


@pytest.fixture(scope="module")
def explained(fitted):
    model, frame = fitted["gnn"]
    return model, frame[-5:], gxai.explain(model, frame[-5:], reference="reference")


def values(table):
    return table.set_index(["unit", "scope", "metric"])["value"]


def test_agreement_by_hand():
    genes = pd.DataFrame([[4, 3, 2, 1], [9, 1, 2, 3]], ["s", "t"], list("abcd"))
    edges = pd.DataFrame([[3, 2, 1], [1, 2, 3]], ["s", "t"], EDGES)
    found = gxai.feature_agreement((genes, edges), ["a", "B", ("b", "a")])
    assert values(found)["gene", "local", "fa"] == 0.75 and values(found)["edge", "local", "ea"] == 0.5
    assert values(found)["gene", "local", "auroc"] == np.mean(
        [roc_auc_score([1, 1, 0, 0], row) for row in genes.to_numpy()]
    )
    assert found.set_index("metric")["chance"].groupby(level=0).first().to_dict() == pytest.approx(
        {"fa": 0.5, "ea": 1 / 3, "auroc": 0.5}
    )


def test_a_true_edge_that_was_not_listed_is_missed():
    found = values(
        gxai.feature_agreement(pd.Series([3, 2, 1], EDGES), [("a", "b"), ("x", "y"), ("y", "z"), ("x", "z")])
    )
    assert found["edge", "local", "ea"] == found["edge", "local", "auroc"] == 0.25


def test_equal_scores_are_at_chance_whatever_the_order_of_the_genes():
    genes = pd.Series(0.0, [f"G{at}" for at in range(2000)])
    found = values(gxai.feature_agreement(genes, genes.index[:400]))
    assert (
        found["gene", "local", "fa"] == pytest.approx(0.2, abs=0.06)
        and found["gene", "local", "auroc"] == 0.5
    )


def test_agreement_is_the_runs(finished_run, simulation, cohort):
    tested = finished_run.table("predictions").query(
        "model == 'gnn' and split == 'test' and label == predicted"
    )["sample"]
    why = gxai.explain(
        finished_run.classifier("gnn"), simulation.data.frame.loc[tested], reference="reference"
    )
    expected = values(
        finished_run.table("recovery").query("model == 'gnn' and method == 'ig' and scope == 'local'")
    )
    for scores, truth in ((why, simulation), ((why.genes, why.edges), cohort / "truth.json")):
        assert np.allclose(values(gxai.feature_agreement(scores, truth))[expected.index], expected, atol=2e-3)


def test_gaps_of_plain_frames_in_any_order(explained):
    model, frame, why = explained
    turned = why.edges.swaplevel(axis=1)
    both = pd.concat([why.edges + turned.to_numpy(), turned * 0], axis=1)
    for unit, scores in (
        ("gene", why.genes.assign(other=1).iloc[::-1, ::-1]),
        ("edge", turned.iloc[::-1, ::-1]),
        ("edge", both),
    ):
        expected = gxai.prediction_gaps(model, frame, why, unit=unit)
        assert np.allclose(
            gxai.prediction_gaps(model, frame, scores, reference="reference"), expected, atol=1e-6
        )
    shared = gxai.prediction_gaps(model, frame, why.genes.mean().astype(float) * 1e-60)
    assert (shared["pgi"] > shared["pgr"] + 0.2).all()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda genes: genes.T, "scores.T"),
        (lambda genes: genes.iloc[:, :50], "250 of the model's 300 genes have no score"),
        (lambda genes: genes[:2], "does not cover"),
        (lambda genes: genes.mask(genes > 0), "missing or infinite"),
        (lambda genes: genes.assign(note="x"), "must be numbers"),
        (lambda genes: genes.to_numpy(), "names its samples and genes"),
        (lambda genes: pd.concat([genes, genes], axis=1), "several scores"),
    ],
)
def test_bad_scores_are_refused(explained, spoil, message):
    model, frame, why = explained
    with pytest.raises(gxai.InputError, match=message):
        gxai.prediction_gaps(model, frame, spoil(why.genes))


def test_a_truth_of_other_samples_or_genes_is_refused(explained, simulation):
    genes = explained[2].genes
    for scores, message in (
        (genes.T, "does not know the samples"),
        (genes.add_prefix("x"), "No true gene has a score"),
        (genes.set_axis(simulation.data.frame.index[:5]), "Nothing was planted"),
    ):
        with pytest.raises(gxai.InputError, match=message):
            gxai.feature_agreement(scores, simulation.truth)


def test_a_prototype_by_hand():
    genes = pd.DataFrame(
        [[3, 4, 0, 0], [0, 10, 0, 0], [0, 1, 0, 0], [0, 0, 0, 2]], list("stuv"), list("abcd")
    )
    edges = pd.DataFrame([[1, 0, 0], [9, 0, 1], [2, 0, -1], [0, 0, 5]], list("stuv"), EDGES)
    labels = pd.Series(list("yxxxz"), list("vutsw"))
    found = gxai.prototype((genes, edges), labels)
    assert dict(found["x"].nodes(data="score")) == pytest.approx({"a": 0.2, "b": 2.8 / 3, "c": 0, "d": 0})
    assert (
        found["x"].edges["a", "b"] == {"score": 2, "support": 1} and found["y"].edges["c", "d"]["score"] == 5
    )
    assert list(gxai.prototype((genes, edges), labels, top=1)["x"]) == ["b", "a"]
    assert list(gxai.prototype(genes, labels, top=1)["y"]) == ["d"]


def test_a_prototype_is_the_runs_and_leaves_out_the_misclassified(finished_run, simulation):
    tested = finished_run.table("predictions").query("model == 'gnn' and split == 'test'")["sample"]
    why = gxai.explain(
        finished_run.classifier("gnn"), simulation.data.frame.loc[tested], reference="reference"
    )
    found, expected = (
        gxai.prototype(why, simulation.data.labels, top=40)["case"],
        finished_run.to_networkx("case", top=40),
    )
    assert dict(found.nodes(data="score")) == pytest.approx(dict(expected.nodes(data="score")), rel=1e-3)
    assert dict(found.nodes(data="direction")) == dict(expected.nodes(data="direction"))
    wrong = simulation.data.labels.mask(simulation.data.labels.index == tested.iloc[0], "case")
    assert gxai.prototype(why, wrong)["case"].graph["n_samples"] == found.graph["n_samples"]


def test_a_lead_is_the_paired_t_interval():
    table = pd.DataFrame(np.random.default_rng(0).normal([0, 1, 2], size=(12, 3)), columns=list("abc"))
    lead = lead_of(table)
    assert lead[:2] == ("c", "b") and lead[3:5] == pytest.approx(
        stats.ttest_rel(table["c"], table["b"]).confidence_interval()
    )


@pytest.mark.parametrize(
    ("ig", "masks", "outcome", "words"),
    [
        ((0.9, 0.1), (0.8, 0.1), "wins", "Integrated Gradients is more faithful than GNNExplainer"),
        ((0.7, 0.1), (0.8, 0.1), "wins", "GNNExplainer is more faithful than Integrated Gradients"),
        ((0.821, 0.1), (0.819, 0.1), "tie", "tie"),
        ((0.9, 0.2), (0.8, 0.1), "split", "GNNExplainer has the better PGU"),
        ((0.5, 0.5), (0.4, 0.5), "idle", "no method clearly beats a random order"),
    ],
)
def test_the_verdict(finished_run, ig, masks, outcome, words):
    problem = Saved.open(finished_run.path).analysis.problem
    samples, random = problem.data.frame.index[:30], np.random.default_rng(0)
    gaps = pd.concat(
        pd.DataFrame({"method": method, "sample": samples, "pgi": random.normal(pgi, 0.001, 30), "pgu": pgu})
        for method, (pgi, pgu) in (("ig", ig), ("gnnexplainer", masks))
    ).assign(model="gnn", unit="gene", pgr=0.5)
    (found,) = faithfulness(problem, gaps)
    assert found["outcome"] == outcome and words in _sentence(found) and found["n_units"] == 30
    assert not faithfulness(problem, gaps.query("method == 'ig'"))


def test_a_run_gives_its_verdict_everywhere(cli, finished_run):
    verdicts = finished_run.compare()["faithfulness"]
    assert [(each["model"], each["unit"]) for each in verdicts] == [
        ("mlp", "gene"),
        ("gnn", "gene"),
        ("gnn", "edge"),
    ]
    gaps = finished_run.table("gaps").query("model == 'mlp'")
    assert verdicts[0]["difference"] == pytest.approx((gaps["pgi"] - gaps["pgr"]).mean())
    page = (finished_run.path / "report.html").read_text("utf-8").replace("&#39;", "'")
    assert all(
        each["sentence"] in text
        for each in verdicts
        for text in (page, cli("compare", finished_run.path).stdout)
    )
