import numpy as np
import pytest

import gxai


def masks(fitted, kind, rows=slice(-12, None), **options):
    model, frame = fitted[kind]
    return gxai.explain(model, frame[rows], "gnnexplainer", **options)


@pytest.mark.parametrize("kind", ["gnn", "products"])
def test_planted_genes_and_edges_come_first(fitted, simulation, rewired, kind):
    planted = (simulation if kind == "gnn" else rewired).truth.subclasses["subclass_1"]
    why = masks(fitted, kind, slice(-24, None))
    assert why.genes.mean().nlargest(len(planted.genes)).index.isin(planted.genes).mean() > 0.9
    assert why.edges.mean().nlargest(len(planted.edges)).index.isin(planted.edges).mean() > 0.9


@pytest.mark.parametrize("kind", ["gnn", "products"])
def test_a_seed_repeats_a_sample_in_any_batch(fitted, kind):
    together, alone = masks(fitted, kind), masks(fitted, kind, slice(-1, None))
    assert np.allclose(together.edges[-1:], alone.edges, atol=1e-4)
    assert np.allclose(together.genes[-1:], alone.genes, atol=1e-4)
    assert not np.allclose(masks(fitted, kind, slice(-1, None), seed=1).genes, alone.genes, atol=1e-3)


def test_the_limits_keep_the_best(fitted):
    whole, cut = masks(fitted, "gnn"), masks(fitted, "gnn", max_edges=7, max_genes=4)
    assert ((cut.edges > 0).sum(axis=1) == 7).all() and ((cut.genes > 0).sum(axis=1) == 4).all()
    assert np.allclose(cut.genes.iloc[0].nlargest(4), whole.genes.iloc[0].nlargest(4))


def test_the_masks_serve_the_class_that_is_asked_for(fitted):
    frame = fitted["gnn"][1]
    why = masks(fitted, "gnn", target="reference", baseline=frame[-1:], rows=slice(0, 5))
    assert (why.target == "reference").all()
    assert (why.diagnostics["masked_probability"] > 0.5).all()
