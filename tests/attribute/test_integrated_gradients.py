import numpy as np
import pytest
import torch
from captum.attr import IntegratedGradients

import gxai


def baseline_of(why):
    return torch.tensor(why.baseline.to_numpy())


@pytest.mark.parametrize("kind", ["linear", "mlp", "gnn", "products"])
def test_genes_equal_captum(fitted, kind):
    model, frame = fitted[kind]
    why = gxai.explain(model, frame[-6:], target="case", steps=300, output="probability")
    peer = IntegratedGradients(lambda x: model.network_(x).softmax(dim=1))
    expected = peer.attribute(model.preprocess(frame[-6:]), baseline_of(why), target=0, n_steps=300)
    assert np.allclose(why.genes, expected, atol=1e-4 * expected.abs().max())


@pytest.mark.parametrize("kind", ["gnn", "products"])
def test_edges_equal_the_integral_over_their_messages(fitted, kind, plain_gnn):
    model, frame = fitted[kind]
    why = gxai.explain(model, frame[-1:], target="case", steps=400, output="probability")
    x, start = model.preprocess(frame[-1:])[0], baseline_of(why)[0]
    expected = torch.zeros(why.edges.shape[1])
    # Each edge's messages take a time of their own. An edge's score integrates the slope in that time.
    points, weights = np.polynomial.legendre.leggauss(400)
    for time, weight in zip((points + 1) / 2, weights / 2, strict=True):
        times = torch.full_like(expected, time).requires_grad_()
        ends = model.graph_.pairs
        sent = start[ends] + times[:, None] * (x - start)[ends]
        probability = plain_gnn(model, start + time * (x - start), sent).softmax(dim=0)[0]
        expected += weight * torch.autograd.grad(probability, times)[0]
    assert np.allclose(why.edges.iloc[0], expected, atol=1e-3 * expected.abs().max())


def test_a_linear_model_has_a_closed_form(fitted):
    model, frame = fitted["linear"]
    why = gxai.explain(model, frame[-5:], target="case")
    x, start = model.preprocess(frame[-5:]), baseline_of(why)
    shares = (x - start) * (model.network_.readout.weight[0] - model.network_.readout.weight[1])
    assert np.allclose(why.genes, shares, atol=1e-5)


@pytest.mark.parametrize("kind", ["mlp", "gnn", "products"])
def test_scores_add_up_within_one_percent(fitted, kind):
    model, frame = fitted[kind]
    why = gxai.explain(model, frame[-20:], target="case", output="probability")
    change = (
        model.predict_proba(frame[-20:])[:, 0] - model.network_(baseline_of(why)).softmax(dim=1)[0, 0].item()
    )
    assert np.allclose(why.genes.sum(axis=1), change, rtol=0.01, atol=1e-5)


def test_too_few_steps_are_kept_but_flagged(fitted):
    with pytest.warns(gxai.GxaiWarning, match="1% or more"):
        why = gxai.explain(*fitted["mlp"], steps=1)
    assert (why.diagnostics["steps"] == 1).all()


@pytest.mark.parametrize(("recipe", "output"), [("default", "log-odds"), ("paper", "probability")])
def test_only_the_paper_s_recipe_explains_the_probability(halves, recipe, output):
    train, test = halves
    model = gxai.MLPClassifier(recipe=recipe).fit(train.frame, train.labels)
    assert gxai.explain(model, test.frame[:1]).options["output"] == output
