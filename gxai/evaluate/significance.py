"""What is more than chance: p and q from trainings on shuffled labels, and intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import false_discovery_control, t

from gxai.core.messages import AT_CHANCE

LEVEL = 0.05
# Shuffled trainings seldom get a rare class right, and a few of them say nothing of its spread.
LEAST_NULLS = 4


def pooled_p_values(scores: np.ndarray) -> np.ndarray:
    """One-sided p for the first of runs x classes x units, against the others. NaN is a score that a run lacks.

    A few trainings alone could give no p under 1 / (their number + 1), so all units share one null.
    Units differ in spread, so each is standardised first, by the real run and the nulls together: by the
    nulls alone, the real run would be the only one not pulled towards the centre, and noise would get calls.
    Half of each variance is its class's median, since one from a few runs is itself noisy.
    """
    present = ~np.isnan(scores)
    count = np.maximum(present.sum(axis=0), 1)
    z = scores - np.nan_to_num(scores[0])  # so that equal scores leave no rounding error to be standardised
    z -= (np.nansum(z, axis=0) / count).astype(scores.dtype)
    variance = sum(np.square(np.nan_to_num(run), dtype=np.float64) for run in z) / count
    spread = np.sqrt((variance + np.median(variance, axis=1, keepdims=True)) / 2)
    z /= np.where(spread > 0, spread, np.inf).astype(scores.dtype)
    testable = present[0] & (count > LEAST_NULLS)
    null = z[1:, testable]
    null = np.sort(null[~np.isnan(null)])
    p = (1 + len(null) - null.searchsorted(z[0])) / (1 + len(null))
    return np.where(testable, np.where(z[0] > 0, p, 1.0), np.nan)


def q_values(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's q, with all values as one family."""
    q, tested = np.full(p.shape, np.nan), ~np.isnan(p)
    if tested.any():
        q[tested] = false_discovery_control(p[tested])
    return q


def permutation_p(real: float, nulls: np.ndarray) -> float:
    """The share of all runs, the real one included, that do as well as the real one."""
    return float((1 + (nulls >= real - 1e-6).sum()) / (1 + len(nulls)))


def chance_warning(row: Mapping[str, Any], chance: float) -> str | None:
    """For a row of the performance table: by the shuffled trainings if there are any, else by the interval."""
    if "p" in row:
        doubtful, against = row["p"] > LEVEL, "{shuffled:.2f} on shuffled labels (p = {p:.2f})".format(**row)
    else:
        doubtful = row["low"] <= chance
        against = f"{chance:.2f} (95% interval: {row['low']:.2f} to {row['high']:.2f})"
    message = (
        f"The {row['model']} model is {AT_CHANCE}: balanced accuracy {row['balanced_accuracy']:.2f}, "
        f"against {against}. Do not trust its explanations."
    )
    return message if doubtful else None


def paired_interval(differences: np.ndarray, test_size: float) -> tuple[float, float]:
    """The 95% interval of the mean difference.

    The splits share samples, so more of them never shrink it to nothing (Nadeau and Bengio, 2003).
    """
    inflation = 1 / len(differences) + test_size / (1 - test_size)
    half = t.ppf(0.975, len(differences) - 1) * np.sqrt(inflation * differences.var(ddof=1))
    return float(differences.mean() - half), float(differences.mean() + half)
