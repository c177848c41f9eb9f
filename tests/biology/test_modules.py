import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gxai
from gxai.biology.module_tests import ModuleTests
from gxai.biology.modules import modules_table
from gxai.biology.pathways import Pathways
from gxai.core.gene_graph import graph_of
from gxai.evidence.evidence import Evidence
from gxai.tasks.classification import Classification

GENES = pd.Index([f"g{i}" for i in range(1000)])
CLIQUES = graph_of(GENES, np.array(nx.caveman_graph(50, 20).edges), "network")


def modules_of(graph, sets):
    genes = pd.DataFrame({"gene": GENES, "score": np.linspace(2, 1, len(GENES)), "direction": "up"})
    edges = pd.DataFrame(GENES.to_numpy()[np.array(graph.edges)], columns=["source", "target"]).assign(
        score=1.0
    )
    table = modules_table(genes, edges, Pathways(gxai.GeneSets(sets), GENES))
    return table.groupby(["module", "name"]).size().droplevel(0).to_dict()


def test_a_dense_module_stays_whole_and_distinct_ones_part():
    graph = nx.disjoint_union_all([nx.complete_graph(80), nx.barbell_graph(30, 0), nx.path_graph(4)])
    assert list(modules_of(graph, {}).values()) == [80, 30, 30]


def test_each_module_has_a_name_of_its_own_that_covers_half_of_it():
    sets = {
        "both": GENES[:20],
        "a third": GENES[20:24].union(GENES[900:902]),
        "another": GENES[24:28].union(GENES[902:904]),
    }
    graph = nx.disjoint_union_all(map(nx.path_graph, (10, 10, 12, 12)))
    assert list(modules_of(graph, sets)) == ["both", "g10, g11, g12", "a third + another", "g32, g33, g34"]


def judged(size, seed, shifts=0.0):
    """Each clique's genes are correlated, as neighbours in a real network are."""
    random, labels = np.random.default_rng(seed), np.arange(2 * size) % 2
    values = np.repeat(random.normal(size=(2 * size, 50)), 20, axis=1) + random.normal(
        size=(2 * size, len(GENES))
    )
    evidence = Evidence.of(values + labels[:, None] * shifts, Classification(pd.Series(labels)))
    return ModuleTests(evidence, evidence.posterior().t, CLIQUES, seed)


@pytest.mark.parametrize("size", [3, 20])
def test_linked_genes_that_move_together_by_chance_are_no_finding(size):
    assert sum(judged(size, seed).q(1, np.arange(len(GENES))) < 0.05 for seed in range(20)) <= 2


def test_a_real_module_is_called_and_its_firm_genes_are_members():
    tests = judged(30, 0, np.r_[np.resize([2, -2], 10), np.zeros(990)])
    assert tests.q(1, np.arange(20)) == pytest.approx(0.01) and tests.q(1, np.arange(20, 40)) > 0.5
    membership = tests.membership(1, np.argsort(-np.abs(tests.posterior[1])), 20)
    assert membership[:10].min() > 0.95 and membership[10:].max() < 0.8
