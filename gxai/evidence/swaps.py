"""Samples that look like another class than their own, as after a swap of tubes or of rows."""

from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from gxai.tasks.patients import per_patient

_MOST_GENES, _LEAST_GENES, _MOST_VALUES = 5000, 500, 5_000_000
_SHARE_USED, _LEAST_USED = 0.04, 10  # of the genes, in a centroid
_LEAST_CLASS, _MOST_SUSPECTS = 3, 1 / 3
# In deviations. Any one cloud that is cut in two lies up to 3.5 apart, and says nothing of its samples' labels.
_APART = 4.0
_BY_CHANCE = 0.01  # that any sample lies so far from its own class


def look_alikes(values: np.ndarray, labels: pd.Series, patients: np.ndarray) -> pd.Series:
    """For each sample, the other class that it clearly belongs with, or "". `values` are samples x genes, as logarithms.

    Each two classes are told apart by nearest shrunken centroids (Tibshirani et al., 2002), made without the sample's
    own patient. Where patients have both classes, it is done again within them, which shows a swapped pair.
    """
    found = pd.Series("", labels.index)
    codes, names = pd.factorize(labels, sort=True)
    count = np.clip(_MOST_VALUES // (len(values) * len(names)), _LEAST_GENES, _MOST_GENES)
    values = values[:, np.argsort(-np.nan_to_num(np.nanvar(values, axis=0)))[:count]]
    values = np.nan_to_num(values - np.nanmean(values, axis=0))
    for pair in combinations(range(len(names)), 2):
        rows = np.flatnonzero(np.isin(codes, pair))
        views = [(rows, values[rows])]
        has_both = pd.Series(codes[rows]).groupby(patients[rows]).transform("nunique") == 2
        if len(paired := rows[has_both]):
            own = pd.factorize(patients[paired])[0]
            views.append((paired, values[paired] - per_patient(values[paired], own)[own]))
        for rows, view in views:
            is_second = codes[rows] == pair[1]
            is_odd = _misplaced(view, is_second, pd.factorize(patients[rows])[0])
            found.iloc[rows[is_odd]] = names[np.where(is_second[is_odd], *pair)]
    return found


def _misplaced(values: np.ndarray, is_second: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """A swap blurs both centroids, so suspects are set aside, the worst first, until the rest agree with their labels."""
    none = np.zeros(len(values), bool)
    if min(len(set(patients[is_second == side])) for side in (False, True)) < _LEAST_CLASS:
        return none
    suspects = none.copy()
    while True:
        scores = _held_out_scores(values, is_second, patients, ~suspects)
        errors = np.where(suspects, 0, np.where(is_second, -scores, scores))
        if not (errors > 0).any():
            break
        suspects |= errors >= errors.max() * (1 if len(values) < 20 else 0.1)
        if any(suspects[is_second == side].mean() > _MOST_SUSPECTS + 1e-9 for side in (False, True)):
            return none
    return suspects & _clearly_other(scores, is_second, suspects) if suspects.any() else none


def _held_out_scores(
    values: np.ndarray, is_second: np.ndarray, patients: np.ndarray, trusted: np.ndarray
) -> np.ndarray:
    """From -0.5 at the first class's centroid to 0.5 at the second's."""
    means, squares, freedom = [], 0.0, -2
    for side in (False, True):
        members = scipy.sparse.csr_array(
            ((trusted & (is_second == side)).astype(np.float32), (patients, np.arange(len(values))))
        )
        sizes, sums, sums_of_squares = (
            each.sum(axis=0) - each
            for each in (members.sum(axis=1)[:, None], members @ values, members @ values**2)
        )
        means.append(sums / sizes.clip(1))
        squares, freedom = squares + sums_of_squares - sums * means[-1], freedom + sizes
    spread = np.sqrt(np.maximum(squares, 0) / np.maximum(freedom, 1))
    spread += np.median(spread, axis=1, keepdims=True) + 1e-6
    differences = (means[1] - means[0]) / spread
    n_unused = max(values.shape[1] - max(_LEAST_USED, int(_SHARE_USED * values.shape[1])) - 1, 0)
    bar = np.partition(np.abs(differences), n_unused, axis=1)[:, [n_unused]]
    weights = np.sign(differences) * (np.abs(differences) - bar).clip(0)
    weights /= (weights * differences).sum(axis=1, keepdims=True).clip(1e-12) * spread
    return np.einsum("ij,ij->i", weights[patients], values - ((means[0] + means[1]) / 2)[patients])


def _clearly_other(scores: np.ndarray, is_second: np.ndarray, suspects: np.ndarray) -> np.ndarray:
    """Far beyond what a sample's own class spreads over, and within the other's range."""
    as_placed = np.where(suspects, scores > 0, is_second)
    centres = np.array([scores[as_placed == side].mean() for side in (False, True)])
    freedom = len(scores) - 2
    deviation = np.sqrt(np.square(scores - centres[as_placed.astype(int)]).sum() / freedom) + 1e-9
    distance = (centres[1] - centres[0]) / deviation
    from_own = np.abs(scores - centres[is_second.astype(int)]) / deviation
    least = scipy.stats.t.isf(_BY_CHANCE / len(scores), freedom)
    return (as_placed != is_second) & (from_own > max(least, 0.75 * distance)) & (distance > _APART)
