"""How often a finding comes back on other splits, and how often the best of pure noise does."""

import math

import numpy as np
from sklearn.isotonic import IsotonicRegression

from gxai.analysis.explained import Explained
from gxai.core.ranking import best_first
from gxai.core.seeds import generator
from gxai.evaluate.similarity import SELECTED_SHARE
from gxai.validate.snapshots import Keyed, class_scores

# Where 5% would be only a handful, the best 10 count, up to a fifth of all.
_LEAST_CHOSEN, _LARGEST_SHARE = 10, 0.2


def places(explained: Explained) -> dict[str, Keyed]:
    """Each unit's place in its class, from 0."""
    ties = generator(explained.fit.problem.settings.seed, "selection")
    return {
        unit: (keys, np.argsort(best_first(scores, ties.permutation(len(scores)))).astype(np.int32))
        for unit, (keys, scores) in class_scores(explained).items()
    }


def stability(repeats: list[dict[int, Keyed]], keys: np.ndarray, n_outputs: int) -> np.ndarray:
    """Classes x keys: the share of the repeats in which each is among the class's best."""
    counts = np.zeros((n_outputs, len(keys)))
    for found in repeats:
        for position, (own, place) in found.items():
            n_chosen = math.ceil(
                max(SELECTED_SHARE * len(own), min(_LEAST_CHOSEN, _LARGEST_SHARE * len(own)))
            )
            counts[position] += np.isin(keys, own[place < n_chosen])
    return counts / len(repeats)


def by_chance(
    whole: dict[int, Keyed], repeats: list[dict[int, Keyed]], n_outputs: int, n_places: int
) -> np.ndarray:
    """For each place, the stability of what stands there under shuffled labels. All splits share their samples."""
    if not whole:
        return np.full(n_places, np.nan)
    found = stability(repeats, next(iter(whole.values()))[0], n_outputs)
    in_order = np.mean([found[output][np.argsort(place)] for output, (_, place) in whole.items()], axis=0)
    curve = IsotonicRegression(increasing=False, out_of_bounds="clip").fit(np.arange(len(in_order)), in_order)
    return curve.predict(np.arange(n_places))
