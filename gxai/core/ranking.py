"""Ranking by signed score."""

from collections.abc import Callable

import numpy as np

_GRID = 16


def best_first(scores: np.ndarray, shuffle: np.ndarray) -> np.ndarray:
    """Positions from the highest score down, with ties in the order of `shuffle`.

    A file's order must not break ties, since related genes often lie side by side.
    """
    # Sorting integers that hold the score's bits above the shuffled position is several times
    # faster than a stable argsort. Subtracting from zero also turns -0.0 into 0.0.
    bits = (np.float32(0) - np.asarray(scores, np.float32)[shuffle]).view(np.int32)
    keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) << 32 | np.arange(len(shuffle))
    keys.sort()
    return shuffle[keys & 0xFFFFFFFF]


def fewest(are_enough: Callable[[np.ndarray], np.ndarray], most: int) -> int | None:
    """The first count from 1 up that is enough, by ever finer grids; None if no count of the first grid is."""
    if most < 1:
        return None
    counts, found, too_few = np.unique(np.geomspace(1, most, _GRID).round().astype(int)), None, 0
    while len(counts):
        first = np.append(are_enough(counts), True).argmax()
        found = int(counts[first]) if first < len(counts) else found
        too_few = counts[first - 1] if first else too_few
        if found is None:
            break
        counts = np.setdiff1d(np.linspace(too_few, found, _GRID // 2).round().astype(int), [too_few, found])
    return found
