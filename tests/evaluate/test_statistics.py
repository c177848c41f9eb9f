import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from gxai.evaluate.confounding import confounding
from gxai.evaluate.significance import paired_interval, pooled_p_values
from gxai.evidence.multiplicity import q_values
from gxai.validate.passengers import standing_alone


def noise(seed):
    random = np.random.default_rng(seed)
    return random.normal(size=(21, 2, 300)) * random.lognormal(0, 0.5, 300)


def test_noise_of_unequal_spread_seldom_gets_a_call():
    p = np.array([pooled_p_values(noise(seed)) for seed in range(200)])
    assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.005)
    assert np.mean([(q_values(each) < 0.05).any() for each in p]) < 0.1


def test_p_is_uniform_at_every_size():
    random, sizes = np.random.default_rng(0), np.repeat([6, 30, 400], 100)
    scores = np.concatenate(
        [random.lognormal(size=(100, 21, 1, 100)) - 1, random.normal(size=(100, 21, 1, 200))], 3
    )
    small = np.array([pooled_p_values(each / np.sqrt(sizes), sizes)[0] < 0.05 for each in scores])
    assert small.reshape(100, 3, 100).mean(axis=(0, 2)) == pytest.approx([0.05] * 3, abs=0.01)


def test_a_set_that_only_shares_genes_with_a_true_one_does_not_stand_alone():
    genes = np.random.default_rng(0).normal(size=(21, 500))
    genes[0, :40] += 8
    sets = [range(20), range(20, 40), range(12, 60), range(100), [*range(5), *range(200, 205)]]
    members = sparse.csr_array(np.array([np.isin(np.arange(500), each) for each in sets]))
    assert standing_alone(members, genes).tolist() == [True, True, False, False, False]


def test_a_signal_is_called_and_what_a_run_lacks_is_not_tested():
    scores = noise(0)
    scores[0, 0, :10] += 30
    scores[0, 1] = scores[5, 0] = np.nan
    q = q_values(pooled_p_values(scores))
    assert (q[0, :10] < 0.05).all() and (q[0, 10:] < 0.05).sum() <= 2 and np.isnan(q[1]).all()


def test_nulls_that_equal_the_run_give_nothing():
    assert (pooled_p_values(noise(0)[:1].astype(np.float32).repeat(21, axis=0)) == 1).all()


def test_the_interval_is_nadeau_and_bengios():
    half = 4.302653 * np.sqrt((1 / 3 + 40 / 60) * 0.01)
    assert paired_interval(np.array([0.0, 0.1, 0.2]), 0.4) == pytest.approx((0.1 - half, 0.1 + half))


def test_a_class_that_is_a_batch_has_no_overlap():
    labels = pd.Series(list("aabbcc") * 20)
    table = confounding(labels, pd.Series(list("xyxyzz") * 20))
    assert table["overlap"].tolist() == [1, 1, 0] and table["cramers_v"][0] == pytest.approx(
        0.5**0.5, abs=0.02
    )
    assert confounding(labels, pd.Series(list("xy") * 60))["cramers_v"][0] == 0


def test_a_class_that_few_nulls_have_is_not_tested():
    scores = noise(0)
    scores[4:, 1] = np.nan
    assert np.isnan(pooled_p_values(scores)).mean(axis=1).tolist() == [0, 1]
