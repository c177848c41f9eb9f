"""Many tests at once."""

import numpy as np
import scipy

LEVEL = 0.05


def q_values(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's (1995) q, with all m values as one family: the i-th smallest is min over j >= i of m p_j / j."""
    q, tested = np.full(p.shape, np.nan), ~np.isnan(p)
    if tested.any():
        q[tested] = scipy.stats.false_discovery_control(p[tested])
    return q
