"""Plain differential expression, to set beside an explanation."""

import numpy as np


def welch_t(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Each gene's t statistic between two groups of samples; 0 where it varies in neither."""
    error = np.sqrt(sum(rows.var(axis=0, ddof=1) / len(rows) for rows in (inside, outside)))
    return (inside.mean(axis=0) - outside.mean(axis=0)) / np.where(error > 0, error, np.inf)
