"""Ranking by signed score."""

import numpy as np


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
