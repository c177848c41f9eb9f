"""How well a dictionary describes activations that it was not fitted to."""

import numpy as np
import scipy
from sklearn.metrics.pairwise import cosine_similarity

from gxai.concepts.dictionary import Dictionary


def fit_quality(dictionary: Dictionary, rows: np.ndarray) -> dict[str, float]:
    """The squared error as a share of the rows' variance, the share of codes that are 0, and unused concepts."""
    codes = dictionary.encode(rows)
    variance = ((rows - rows.mean(axis=0)) ** 2).sum()
    unused = np.abs(codes) <= 1e-6 * np.abs(codes).max()
    return {
        "error": float(((dictionary.decode(codes) - rows) ** 2).sum() / variance) if variance else np.nan,
        "sparsity": float(unused.mean()),
        "n_dead": int(unused.all(axis=0).sum()),
    }


def matched_cosine(first: np.ndarray, second: np.ndarray) -> float:
    """The mean size of the cosine between two sets of atoms, paired as well as they can be."""
    cosines = np.abs(cosine_similarity(first, second))
    return float(cosines[scipy.optimize.linear_sum_assignment(cosines, maximize=True)].mean())


def stability(first: np.ndarray, second: np.ndarray) -> float:
    """The same for two banks' values over samples, as correlations. A class's atoms are all alike, so theirs would flatter."""
    return matched_cosine(*((values - values.mean(axis=0)).T for values in (first, second)))
