"""Comparing two models over the same repeated splits."""

import numpy as np
from scipy.stats import t


def paired_interval(differences: np.ndarray, test_size: float) -> tuple[float, float]:
    """The 95% interval of the mean difference.

    The splits share samples, so more of them never shrink it to nothing (Nadeau and Bengio, 2003).
    """
    inflation = 1 / len(differences) + test_size / (1 - test_size)
    half = t.ppf(0.975, len(differences) - 1) * np.sqrt(inflation * differences.var(ddof=1))
    return float(differences.mean() - half), float(differences.mean() + half)
