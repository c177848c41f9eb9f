import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gxai import InputError
from gxai.tasks.splits import assign_parts


def holdout(labels, groups, share, seed):
    return assign_parts(labels, groups, [share, 1 - share], seed) == 0


def labels_of_sizes(sizes):
    labels = np.repeat(list("abcdef")[: len(sizes)], sizes)
    return pd.Series(labels, [f"s{i}" for i in range(len(labels))])


@given(st.lists(st.integers(3, 60), min_size=2, max_size=5), st.integers(0, 99))
def test_each_class_is_split_in_proportion(sizes, seed):
    labels = labels_of_sizes(sizes)
    tested = pd.Series(holdout(labels, None, 0.4, seed), labels.index).groupby(labels).sum()
    assert (np.abs(tested - 0.4 * np.array(sizes)) <= 1).all()


@given(st.integers(8, 40), st.integers(2, 4), st.integers(0, 99))
def test_a_patient_stays_in_one_part(n_patients, n_parts, seed):
    labels = labels_of_sizes([n_patients, n_patients])
    patients = pd.Series(np.tile(np.arange(n_patients), 2), labels.index)
    parts = pd.Series(assign_parts(labels, patients, [1 / n_parts] * n_parts, seed), labels.index)
    assert parts.groupby(patients).nunique().max() == 1
    assert parts.nunique() == n_parts


def test_the_split_follows_ids_and_not_their_order():
    labels = labels_of_sizes([20, 30])
    assert (holdout(labels, None, 0.4, 0) == holdout(labels[::-1], None, 0.4, 0)[::-1]).all()


def test_a_class_from_one_patient_cannot_be_split():
    labels = labels_of_sizes([10, 10])
    patients = pd.Series(["one"] * 10 + list("abcdefghij"), labels.index)
    with pytest.raises(InputError, match=r"'a' \(10 samples in 1 groups"):
        holdout(labels, patients, 0.4, 0)
