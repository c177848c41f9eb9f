from copy import deepcopy

import networkx as nx
import numpy as np
import pytest
import torch

import gxai
from gxai.probes.own_graph import OwnGraph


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
    first, second = (masks(fitted, kind, slice(-1, None), seed=seed, masks="soft") for seed in (0, 1))
    assert not np.allclose(first.genes, second.genes, atol=1e-3)


def test_the_limits_keep_the_best_of_soft_masks(fitted):
    whole, cut = (
        masks(fitted, "gnn", masks="soft"),
        masks(fitted, "gnn", masks="soft", max_edges=7, max_genes=4),
    )
    assert ((cut.edges > 0).sum(axis=1) == 7).all() and ((cut.genes > 0).sum(axis=1) == 4).all()
    assert np.allclose(cut.genes.iloc[0].nlargest(4), whole.genes.iloc[0].nlargest(4))


@pytest.mark.parametrize(("most_genes", "most_edges"), [(4, 7), (8, 3), (8, 12), (None, None)])
def test_the_subgraph_is_small_and_connected(fitted, most_genes, most_edges):
    why = masks(fitted, "gnn", max_genes=most_genes, max_edges=most_edges, max_parts=1)
    least = 0 if most_genes else 0.5
    for (_, genes), (_, edges) in zip(why.genes.iterrows(), why.edges.iterrows(), strict=True):
        graph = nx.Graph(list(edges.index[edges > least]))
        assert nx.is_connected(graph) and set(graph) == set(genes.index[genes > least])
        assert 4 <= len(graph) <= (most_genes or 30) and graph.number_of_edges() <= (most_edges or 60)


def test_what_the_subgraph_keeps_is_the_models_own_answer(fitted, plain_gnn):
    (model, frame), why = fitted["gnn"], masks(fitted, "gnn", slice(-1, None))
    x, start = model.preprocess(frame[-1:])[0], torch.tensor(why.baseline.to_numpy()[0])
    kept = torch.where(torch.tensor(why.genes.to_numpy()[0] > 0.5), x, start)
    ends, inside = torch.from_numpy(model.graph_.pairs), torch.tensor(why.edges.to_numpy()[0] > 0.5)
    logits = plain_gnn(model, kept, torch.where(inside[:, None], kept[ends], start[ends]))
    before, after = (model.network_(each[None])[0].diff() for each in (start, x))
    assert why.diagnostics["share_kept"].item() == pytest.approx(
        (logits.diff() - before) / (after - before), rel=1e-3
    )


def test_the_masks_serve_the_class_that_is_asked_for(fitted):
    frame = fitted["gnn"][1]
    why = masks(fitted, "gnn", target="reference", baseline=frame[-1:], rows=slice(0, 5))
    assert (why.target == "reference").all()
    assert (why.diagnostics["share_kept"] > 0.05).all()


@pytest.mark.parametrize("kind", ["gnn", "products"])
def test_the_masks_have_converged(fitted, kind):
    usual, long = (masks(fitted, kind, slice(-2, None), **options) for options in ({}, {"steps": 100}))
    assert (
        usual.genes.corrwith(long.genes, axis=1).min() > 0.95 < usual.edges.corrwith(long.edges, axis=1).min()
    )
    strict = masks(fitted, kind, slice(-2, None), steps=2, tolerance=1e-3).diagnostics
    assert (strict["steps"] > 2).all() and (strict["change"] < 1e-3).all()


@pytest.mark.parametrize(("most_genes", "most_parts"), [(30, 5), (25, 3), (12, 2)])
def test_the_subgraph_uses_its_size_in_a_few_parts(fitted, most_genes, most_parts):
    """The graph's cliques have 10 genes."""
    why, graph = (
        masks(fitted, "gnn", max_genes=most_genes, max_parts=most_parts),
        fitted["gnn"][0].graph_.to_networkx(),
    )
    parts = [
        nx.number_connected_components(graph.subgraph(row.index[row > 0.5]))
        for _, row in why.genes.iterrows()
    ]
    assert parts == why.diagnostics["n_parts"].tolist() and max(parts) <= most_parts
    assert (why.genes > 0.5).sum(axis=1).median() == most_genes


def test_a_standard_network_that_takes_the_mean_for_the_target_is_masked_towards_samples():
    """In `rewired`, a group is on or off, and at the mean it is neither."""
    cohort = gxai.simulate_cohort(
        "rewired", seed=50, n_genes=400, n_active=3, subclass_size=400, reference_size=400
    )
    train, test = cohort.data.split()
    model = gxai.GraphClassifier(gene_sets=cohort.groups, network=cohort.network, epochs=10).fit(
        train.frame, train.labels
    )
    why = gxai.explain(model, test.frame[-6:], "gnnexplainer", target="case", reference="reference")
    found = gxai.feature_agreement(why, cohort).iloc[0]
    assert found["value"] > 2 * found["chance"]


@pytest.mark.parametrize(("kind", "every"), [("gnn", 3), ("gnn", 10**9), ("products", 10**9)])
def test_leaving_out_the_edges_that_carry_nothing_is_exact(fitted, monkeypatch, kind, every):
    model, frame = deepcopy(fitted[kind])
    weights = model.network_.graph_layer.edge_weight
    weights[torch.arange(1, len(weights) + 1) % every > 0] = 0
    quick = gxai.explain(model, frame[-4:], "gnnexplainer")
    monkeypatch.setattr(OwnGraph, "active", torch.arange(len(weights)))
    whole = gxai.explain(model, frame[-4:], "gnnexplainer")
    assert np.allclose(quick.genes, whole.genes, atol=1e-4) and np.allclose(
        quick.edges, whole.edges, atol=1e-4
    )
