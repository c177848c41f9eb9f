"""A sample's level must take away what moves every gene, and leave the biology."""

import numpy as np
import pandas as pd
import pytest

from gxai.evidence.levels import level_reference, trimmed_means


def found_levels(logs):
    reference = level_reference(logs)
    return np.zeros(len(logs)) if reference is None else trimmed_means(logs - reference)


def chosen_by_age(n_samples=240, n_genes=1100):
    """Every gene follows age, and the abundant ones mostly fall. Other programmes move them too."""
    random = np.random.default_rng(0)
    age, means = random.normal(size=n_samples), random.uniform(4, 12, n_genes)
    falls = random.random(n_genes) < np.where(means > 8, 0.75, 0.35)
    slopes = np.where(falls, -1, 1) * random.uniform(0.1, 0.3, n_genes)
    others = random.normal(size=(n_samples, 12)) @ random.normal(0, 0.05, (12, n_genes))
    return means + np.outer(age, slopes) + others + random.normal(0, 0.2, others.shape), age


@pytest.fixture
def tumours(shared_data):
    table = pd.read_csv(shared_data / "cohorts" / "tcga_lgg" / "rna.csv.gz", index_col=0, nrows=120)
    return table.to_numpy(np.float32)


def test_a_panel_chosen_by_the_outcome_is_left_alone():
    assert level_reference(chosen_by_age()[0]) is None


def test_its_studies_levels_are_taken_away_and_its_outcome_is_not():
    logs, age = chosen_by_age()
    shifts = np.resize([-0.9, 0.2, 0.7], len(logs))
    errors = found_levels(logs + shifts[:, None]) - shifts
    assert errors.std() < 0.05 and abs(np.polyfit(age, errors, 1)[0]) < 0.04


def test_tumours_that_are_normalised_already_are_left_alone(tumours):
    assert level_reference(tumours) is None


@pytest.mark.parametrize("n_risen", [0, 200])
def test_a_small_shift_is_found_beneath_the_biology_of_tumours(n_risen, tumours):
    shifted = tumours.copy()
    shifted[::2] += 0.3
    shifted[::2, :n_risen] += 2
    levels = found_levels(shifted)
    assert levels[::2].mean() - levels[1::2].mean() == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize(("n_samples", "n_risen"), [(12, 0), (100, 120), (100, 280)])
def test_stable_genes_give_the_level_however_many_others_rise(n_samples, n_risen):
    random = np.random.default_rng(0)
    logs = random.uniform(4, 14, 400) + random.normal(0, 0.5, (n_samples, 400))
    logs[::2] += 0.3
    logs[::2, :n_risen] += random.uniform(0.7, 2, n_risen)
    levels = found_levels(logs)
    assert levels[::2].mean() - levels[1::2].mean() == pytest.approx(0.3, abs=0.05)


def test_the_order_of_the_table_does_not_matter(tumours):
    random = np.random.default_rng(0)
    logs = tumours + random.normal(0, 0.3, (len(tumours), 1))
    rows, columns = map(random.permutation, logs.shape)
    np.testing.assert_allclose(level_reference(logs[rows][:, columns]), level_reference(logs)[columns], 1e-6)
