"""Samples that belong together."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def first_linked(pairs: np.ndarray, n_samples: int) -> np.ndarray:
    """For each sample, the first that a chain of these pairs of positions leads to."""
    links = sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), (n_samples, n_samples))
    groups = connected_components(links, directed=False)[1]
    return np.unique(groups, return_index=True)[1][groups]


def joined_groups(*columns: pd.Series) -> pd.Series:
    """Samples that share a value of any column are one group. "" is no value.

    A group is named by the first column that has a value for it, and failing those by a sample's id.
    """
    samples, pairs = columns[0].index, []
    positions = pd.Series(np.arange(len(samples)), samples)
    for column in columns:
        own = positions[column != ""]
        pairs.append([own, own.groupby(column[column != ""]).transform("first")])
    firsts = first_linked(np.hstack(pairs), len(samples))
    ids = samples.to_series().astype(str) + " (no group)"
    names = pd.Series("", samples)
    for column in (*columns, ids):
        # The lowest, so that the order of the file does not matter.
        given = column.where(column != "").set_axis(firsts).dropna().sort_values()
        lowest = given[~given.index.duplicated()].reindex(firsts, fill_value="")
        names = names.mask(names == "", lowest.to_numpy())
    return names
