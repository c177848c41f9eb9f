import numpy as np
import pandas as pd
import pytest

from gxai import GeneSets
from gxai.aggregate.class_scores import class_score
from gxai.aggregate.pathways import pathway_table
from gxai.aggregate.prototypes import prototype_of
from gxai.probes.pathway_units import PathwayUnits


def test_no_sample_outweighs_another():
    assert class_score(np.array([[300, 400], [0, 1e-30], [0, 0]], np.float32)) == pytest.approx([0.2, 0.6])


def test_a_pathways_size_earns_nothing_and_its_direction_is_not_its_sign():
    genes = pd.Index([f"g{i}" for i in range(60)])
    units = PathwayUnits(GeneSets({"small": genes[:5], "large": genes[5:], "tiny": genes[:4]}), genes)
    table = pathway_table(units, units.roll_up(np.ones(60)), np.r_[-np.ones(5), np.ones(55)])
    assert table.to_numpy().tolist() == [["small", 5, 1.0, "down"], ["large", 55, 1.0, "up"]]


@pytest.mark.parametrize("n_samples", [4, 5])
def test_a_prototype_is_the_median_with_its_support(n_samples):
    edges = np.random.default_rng(0).normal(size=(8, 30)).astype(np.float32)
    prototype = prototype_of(edges, edges, edges, np.arange(n_samples), 0.0)
    assert np.allclose(prototype.edges, np.median(edges[:n_samples], axis=0))
    assert np.allclose(prototype.support, (edges[:n_samples] > 0).mean(axis=0))
