import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from gxai.tasks.shuffling import shuffle_labels

samples = st.tuples(st.sampled_from("abc"), st.integers(0, 12), st.integers(0, 1))


@given(st.lists(samples, min_size=2, max_size=30))
def test_patients_and_strata_are_respected(rows):
    table = pd.DataFrame(rows, columns=["label", "patient", "stratum"])
    table["new"] = shuffle_labels(
        table["label"], table["patient"], table["stratum"].to_numpy(), np.random.default_rng(0)
    )
    varies = table.groupby("patient")["label"].transform("nunique") > 1
    for _, part in table[varies].groupby(["patient", "stratum"]):
        assert sorted(part["new"]) == sorted(part["label"])
    assert (table[~varies].groupby("patient")["new"].nunique() == 1).all()
    for _, part in table[~varies].drop_duplicates(["patient", "stratum"]).groupby("stratum"):
        assert sorted(part["new"]) == sorted(part["label"])


def test_half_of_the_labels_move_in_pairs_and_between_patients():
    labels = pd.Series(["a", "b"] * 200)
    for groups in (None, pd.Series(np.arange(400) // 2), pd.Series(np.arange(400) % 200)):
        assert (
            0.4
            < (shuffle_labels(labels, groups, np.zeros(400), np.random.default_rng(0)) != labels).mean()
            < 0.6
        )
