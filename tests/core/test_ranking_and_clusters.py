import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from gxai.core.gene_graph import components
from gxai.core.ranking import best_first
from gxai.models.clusters import find_clusters


@given(st.lists(st.floats(width=32, allow_nan=False) | st.sampled_from([0.0, -0.0, 1.0]), min_size=1))
def test_ranking_is_a_stable_sort_of_the_shuffle(scores):
    scores = np.array(scores, np.float32)
    shuffle = np.random.default_rng(0).permutation(len(scores))
    assert (best_first(scores, shuffle) == shuffle[np.argsort(-scores[shuffle], kind="stable")]).all()


@pytest.mark.parametrize("k", [2, 3, 7])
def test_clusters_are_found_without_their_number(k):
    random = np.random.default_rng(k)
    kinds = np.repeat(np.arange(k), 25)
    rows = random.normal(size=(k, 200))[kinds] + random.normal(size=(len(kinds), 200))
    assert adjusted_rand_score(kinds, find_clusters(rows, 0)) == 1


@pytest.mark.parametrize("stretch", [1, 30])
def test_one_cloud_stays_whole_however_long(stretch):
    rows = np.random.default_rng(0).normal(size=(150, 100))
    rows[:, 0] *= stretch
    assert not find_clusters(rows, 0).any()


def test_identical_rows_stay_whole():
    assert not find_clusters(np.ones((40, 20)), 0).any()


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=40))
def test_connected_parts_are_scipy_s(edges):
    pairs = np.array(edges, int).reshape(-1, 2)
    links = sparse.coo_array((np.ones(len(pairs)), pairs.T), (30, 30))
    assert components(30, pairs).tolist() == connected_components(links, directed=False)[1].tolist()
