from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from gxai import InputError
from gxai.core import memory
from gxai.graph.build import build_graph
from gxai.graph.correlation import profiles_of, strongest_pairs
from gxai.graph.recipe import as_graph_recipe

GENES = pd.Index([f"g{i}" for i in range(120)])
VALUES = torch.from_numpy(np.random.default_rng(0).normal(size=(40, len(GENES))).astype(np.float32))
CLIQUES = {f"set{i}": GENES[6 * i : 6 * i + 6] for i in range(20)}
RECIPES = Path(__file__).parents[2] / "graphs"


def build(gene_sets=None, network=None, recipe=None):
    return build_graph(GENES, profiles_of(VALUES), gene_sets, network, as_graph_recipe(recipe), 0)


def test_a_small_set_is_a_clique_and_other_genes_stay():
    graph = build({"small": ["g1", "G2", "g3", "absent"]})
    assert list(graph.edges) == [("g1", "g2"), ("g1", "g3"), ("g2", "g3")]
    assert graph.to_networkx().number_of_nodes() == graph.to_pyg().num_nodes == len(GENES)


def test_a_large_set_is_thinned_and_leaves_no_member_alone():
    graph = build({"large": GENES[:100]})
    assert len(graph.pairs) <= 10 * 100
    assert np.bincount(graph.pairs.ravel()).min() >= 10


def test_a_union_holds_each_edge_once_with_its_origins():
    network = pd.DataFrame({"source": ["g2", "g1", "g5", "g7"], "target": ["g1", "g2", "g5", "g8"]})
    table = build({"pair": ["g1", "g2"]}, network).to_frame()
    assert table[["source", "target", "origin"]].to_numpy().tolist() == [
        ["g1", "g2", "gene_sets+network"],
        ["g7", "g8", "network"],
    ]


def test_coexpression_in_blocks_equals_the_whole_matrix(monkeypatch):
    monkeypatch.setattr(memory, "BLOCK_VALUES", 500)
    strength = np.abs(np.corrcoef(VALUES.T)) - 2 * np.eye(len(GENES))
    found = strongest_pairs(profiles_of(VALUES), 3)[:, 1].reshape(-1, 3)
    assert (found == np.argsort(-strength, axis=1)[:, :3]).all()


def test_foreign_ids_are_shown_from_both_sides():
    with pytest.raises(InputError, match=r"'7157'.*'g0'"):
        build({"entrez": ["7157", "1956", "672"]})


def test_the_recipes_spoil_the_graph_as_they_say():
    planted = build(CLIQUES, recipe=RECIPES / "planted.toml")
    real = set(planted.edges)
    made = {path.stem: build(CLIQUES, recipe=path) for path in RECIPES.glob("*.toml")}
    assert set(made["decoys"].edges) > real and len(made["decoys"].pairs) == 2 * len(real)
    assert set(made["half-missing"].edges) < real and len(made["half-missing"].pairs) == len(real) / 2
    assert set(made["coexpression"].edges) == set(build().edges)
    assert (np.bincount(made["rewiring"].pairs.ravel()) == np.bincount(planted.pairs.ravel())).all()
    degrees = (
        sorted(np.bincount(each.pairs.ravel(), minlength=len(GENES)))
        for each in (made["relabelled"], planted)
    )
    assert next(degrees) == next(degrees) and len(set(made["relabelled"].edges) & real) < 0.2 * len(real)
    assert len(set(made["rewiring"].edges) & real) < 0.1 * len(real)


@pytest.mark.parametrize("recipe", [{"decoy": 1}, {"missing": 1.5}, {"rewire": "yes"}])
def test_a_bad_recipe_names_the_setting(recipe):
    with pytest.raises(InputError, match=next(iter(recipe))):
        as_graph_recipe(recipe)
