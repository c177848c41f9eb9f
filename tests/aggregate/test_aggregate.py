import numpy as np
import pandas as pd
import pytest
from gxai.aggregate.pathways import pathway_table

from gxai import GeneSets
from gxai.aggregate.class_scores import class_score
from gxai.aggregate.prototypes import prototype_of
from gxai.probes.pathway_units import SIZE_ADJUSTED, PathwayUnits


def test_no_sample_outweighs_another():
    assert class_score(np.array([[300, 400], [0, 1e-30], [0, 0]], np.float32)) == pytest.approx([0.2, 0.6])


def test_a_patient_counts_once():
    scores = np.array([[1, 0], [1, 0], [1, 0], [0, 1]], np.float32)
    prototype = prototype_of(scores, np.array(0.5), scores, np.arange(4), 0.0, np.array([7, 7, 7, 2]))
    assert all(np.allclose(each, 0.5) for each in (prototype.genes, prototype.edges, prototype.support))


GENES = pd.Index([f"g{i}" for i in range(2000)])


def test_without_signal_tiny_sets_do_not_take_the_lead():
    sets = {f"{size} {at}": GENES[at * size :][:size] for size in (5, 100) for at in range(10)}
    # A score is a weight times a shift, and both follow the gene's chance difference.
    units, scores = PathwayUnits(GeneSets(sets), GENES), np.random.default_rng(0).chisquare(1, (200, 2000))
    large_wins = {
        how: (units.roll_up(scores, how).argmax(axis=1) >= 10).mean() for how in ("mean", SIZE_ADJUSTED)
    }
    assert large_wins["mean"] < 0.05 and 0.5 < large_wins[SIZE_ADJUSTED] < 0.8


def test_one_programmes_subsets_form_a_family_and_leave_room_for_another():
    sets = {f"cycle {at}": GENES[at : 60 - at] for at in range(6)} | {
        "other": GENES[100:130],
        "tiny": GENES[:4],
    }
    units, scores = PathwayUnits(GeneSets(sets), GENES), np.zeros(2000)
    scores[:60], scores[100:130] = np.linspace(2, 1, 60), 1
    table = pathway_table(units, units.roll_up(scores, SIZE_ADJUSTED), scores, scores).sort_values("score")[
        ::-1
    ]
    assert list(table["family"][:3]).count("other") == 1 and set(table["family"]) == {"cycle 0", "other"}


def test_a_pathway_takes_the_direction_of_the_genes_that_drive_it():
    units, scores, shifts = PathwayUnits(GeneSets({"set": GENES[:20]}), GENES), np.zeros(2000), -np.ones(2000)
    scores[:3], shifts[:2] = [4, 2, 2], 0.5
    row = pathway_table(units, units.roll_up(scores), scores, shifts).iloc[0]
    assert (row["direction"], row["leading_genes"], row["agreement"]) == ("up", "g0, g1, g2", 0.75)


@pytest.mark.parametrize("n_samples", [4, 5])
def test_a_prototype_is_the_median_with_its_support(n_samples):
    edges = np.random.default_rng(0).normal(size=(8, 30)).astype(np.float32)
    prototype = prototype_of(edges, edges, edges, np.arange(n_samples), 0.0, np.arange(8))
    assert np.allclose(prototype.edges, np.median(edges[:n_samples], axis=0))
    assert np.allclose(prototype.support, (edges[:n_samples] > 0).mean(axis=0))
