import numpy as np
import pytest

from gxai.aggregate.class_scores import class_score
from gxai.aggregate.prototypes import prototype_of


def test_no_sample_outweighs_another():
    assert class_score(np.array([[300, 400], [0, 1e-30], [0, 0]], np.float32)) == pytest.approx([0.2, 0.6])


def test_a_patient_counts_once():
    scores = np.array([[1, 0], [1, 0], [1, 0], [0, 1]], np.float32)
    prototype = prototype_of(scores, np.array(0.5), scores, np.arange(4), 0.0, np.array([7, 7, 7, 2]))
    assert all(np.allclose(each, 0.5) for each in (prototype.genes, prototype.edges, prototype.support))


@pytest.mark.parametrize("n_samples", [4, 5])
def test_a_prototype_is_the_median_with_its_support(n_samples):
    edges = np.random.default_rng(0).normal(size=(8, 30)).astype(np.float32)
    prototype = prototype_of(edges, edges, edges, np.arange(n_samples), 0.0, np.arange(8))
    assert np.allclose(prototype.edges, np.median(edges[:n_samples], axis=0))
    assert np.allclose(prototype.support, (edges[:n_samples] > 0).mean(axis=0))
