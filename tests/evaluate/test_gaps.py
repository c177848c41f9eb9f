from dataclasses import replace

import numpy as np
import pytest
import torch

import gxai


def area(probabilities):
    return (probabilities[0] - probabilities[1:]).clamp(min=0).mean().item()


def replaced(order):
    """Row p is True for the first p units of the order."""
    return torch.from_numpy(np.argsort(order) < np.arange(len(order) + 1)[:, None])


@pytest.mark.parametrize("kind", ["linear", "mlp", "gnn", "products"])
def test_gene_gaps_equal_plain_masking(fitted, kind):
    model, frame = fitted[kind]
    why = gxai.explain(model, frame[-3:], target="case")
    gaps, start = gxai.prediction_gaps(model, frame[-3:], why), torch.tensor(why.baseline.to_numpy())
    for sample, x in zip(gaps.index, model.preprocess(frame[-3:]), strict=True):
        best = np.argsort(-why.genes.loc[sample].to_numpy())
        for name, order in (("pgi", best), ("pgu", best[::-1])):
            logits = model.network_(torch.where(replaced(order), start, x))
            assert gaps.loc[sample, name] == pytest.approx(area(logits.softmax(dim=1)[:, 0]), abs=1e-4)


@pytest.mark.parametrize("kind", ["gnn", "products"])
def test_edge_gaps_equal_plain_masking(fitted, kind, plain_gnn):
    model, frame = fitted[kind]
    why = gxai.explain(model, frame[-1:], target="case")
    x, start, ends = (
        model.preprocess(frame[-1:])[0],
        torch.tensor(why.baseline.to_numpy())[0],
        model.graph_.pairs,
    )
    logits = [
        plain_gnn(model, x, torch.where(mask[:, None], start[ends], x[ends]))
        for mask in replaced(np.argsort(-why.edges.to_numpy()[0]))
    ]
    found = gxai.prediction_gaps(model, frame[-1:], why, unit="edge")["pgi"].item()
    assert found == pytest.approx(area(torch.stack(logits).softmax(dim=1)[:, 0]), abs=1e-4)


def test_a_good_ranking_brackets_the_random_order(fitted):
    gaps = gxai.prediction_gaps(*fitted["mlp"], gxai.explain(*fitted["mlp"])).mean()
    assert gaps["pgi"] > gaps["pgr"] + 0.2 > gaps["pgu"] + 0.4


def test_ties_are_not_broken_by_the_files_order(fitted):
    why = gxai.explain(*fitted["mlp"])
    gaps = gxai.prediction_gaps(*fitted["mlp"], replace(why, genes=why.genes * 0))
    assert np.allclose(gaps["pgi"], gaps["pgr"])


def test_the_grid_is_close_to_every_position(fitted):
    why = gxai.explain(*fitted["gnn"])
    exact, grid = (gxai.prediction_gaps(*fitted["gnn"], why, n_points=n) for n in (None, 100))
    assert np.allclose(exact, grid, atol=[0.001, 0.001, 0.01])  # a random order's curve is jagged


def test_another_models_explanation_is_refused(fitted):
    with pytest.raises(gxai.InputError, match="not this model's"):
        gxai.prediction_gaps(*fitted["products"], gxai.explain(*fitted["mlp"]))
