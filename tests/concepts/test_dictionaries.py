import numpy as np
import pytest

import gxai
from gxai.concepts.fitting import DICTIONARIES
from gxai.concepts.quality import fit_quality, matched_cosine

RANDOM = np.random.default_rng(0)
ATOMS = np.kron(np.eye(4), np.ones(8)) * RANDOM.uniform(0.5, 1.5, (4, 32)) + 0.1 * RANDOM.random((4, 32))
CODES = RANDOM.uniform(1, 3, (600, 4)) * (RANDOM.random((600, 4)) < 0.2)
ROWS = 7 * (CODES @ ATOMS + 0.01 * RANDOM.random((600, 32)))


@pytest.mark.parametrize("name", DICTIONARIES)
def test_a_planted_dictionary_is_recovered_and_repeats(name):
    rows = (
        ROWS[(CODES > 0).sum(axis=1) == 1] if name in ("kmeans", "topk-sae") else ROWS
    )  # these use one atom each
    dictionary = gxai.fit_dictionary(name, rows, 4)
    if name not in ("pca", "svd"):  # these find the atoms' span, not the atoms
        assert matched_cosine(dictionary.atoms, ATOMS) > 0.97
    quality = fit_quality(dictionary, rows)
    assert quality["error"] < (0.15 if name == "kmeans" else 0.05) and quality["n_dead"] == 0
    assert np.allclose(gxai.fit_dictionary(name, rows, 4).atoms, dictionary.atoms)


@pytest.mark.parametrize("name", DICTIONARIES)
def test_slopes_are_the_gradient_of_the_code(name):
    dictionary, step = gxai.fit_dictionary(name, ROWS, 4), 1e-6 * RANDOM.normal(size=32)
    change = dictionary.presence(ROWS[:40] + step, 1) - dictionary.presence(ROWS[:40], 1)
    assert change.any() and np.allclose(dictionary.slopes(ROWS[:40], 1) @ step, change, atol=1e-9)


@pytest.mark.parametrize("name", DICTIONARIES)
def test_more_concepts_than_the_data_has_are_no_crash(name):
    rows = np.tile(ROWS[CODES.any(axis=1)][:2], (4, 1))
    dictionary = gxai.fit_dictionary(name, rows, 5)
    assert np.isfinite(dictionary.decode(dictionary.encode(rows))).all()
