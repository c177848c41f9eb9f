"""How far two rankings agree."""

import math

import numpy as np
import scipy

from gxai.aggregate.prototypes import correlation
from gxai.core.ranking import best_first
from gxai.core.seeds import generator

SELECTED_SHARE = 0.05


def selected(scores: np.ndarray, ties: int = 0) -> np.ndarray:
    """The positions of the best 5%. Another `ties` breaks ties in another way."""
    order = best_first(scores, generator(ties, "selection").permutation(len(scores)))
    return order[: math.ceil(SELECTED_SHARE * len(scores))]


def similarity(first: np.ndarray, second: np.ndarray) -> dict[str, float]:
    """Spearman's correlation, and the share of the best 5% that both hold."""
    return {
        "correlation": correlation(scipy.stats.rankdata(first), scipy.stats.rankdata(second)),
        "overlap": float(np.isin(selected(first), selected(second, ties=1)).mean()),
    }
