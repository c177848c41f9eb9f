"""What is more than chance: p and q from trainings on shuffled labels, and intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy

from gxai.evidence.multiplicity import LEVEL
from gxai.tasks.metrics import METRICS
from gxai.tasks.task import Task

# Shuffled trainings seldom get a rare class right, and a few of them say nothing of its spread.
LEAST_NULLS = 4
SIZE_CLASSES = (10, 20, 50, 100, 199)  # upper bounds, in genes
_SELF_MASKING = 0.9
_NEARLY_PERFECT, _FEW_PATIENTS = 0.85, 12


def pooled_p_values(scores: np.ndarray, sizes: np.ndarray | None = None) -> np.ndarray:
    """One-sided p for the first of runs x classes x units, against the others. NaN is a score that a run lacks.

    A few trainings alone could give no p under 1 / (their number + 1), so all units share one null.
    Before that, sets of each size are scaled to pass the 5% level equally often.
    """
    z = np.empty_like(scores)
    testable = ~np.isnan(scores[0]) & ((~np.isnan(scores)).sum(axis=0) > LEAST_NULLS)
    groups = np.zeros(scores.shape[2], int) if sizes is None else np.searchsorted(SIZE_CLASSES, sizes)
    for group in np.unique(groups):
        own = standardised(scores[:, :, groups == group])
        tested = own[:, testable[:, groups == group]]
        level = np.nanquantile(tested, 1 - LEVEL) if tested.size and sizes is not None else 1
        z[:, :, groups == group] = own / (level if level > 0 else 1)
    null = z[1:, testable]
    null = np.sort(null[~np.isnan(null)])
    p = (1 + len(null) - null.searchsorted(z[0])) / (1 + len(null))
    # Below average is no finding, even where the nulls are lower still.
    return np.where(testable, np.where((z[0] > 0) & (scores[0] > 0), p, 1.0), np.nan)


def standardised(scores: np.ndarray) -> np.ndarray:
    """By the real run and the nulls together, or the real one alone would escape the pull towards the centre.

    Half of each variance is its class's median, since one from a few runs is itself noisy.
    """
    count = np.maximum((~np.isnan(scores)).sum(axis=0), 1)
    z = scores - np.nan_to_num(scores[0])  # so that equal scores leave no rounding error to be standardised
    z -= (np.nansum(z, axis=0) / count).astype(scores.dtype)
    # Mostly without each unit's highest run, which would otherwise hide itself.
    squares = sum(np.square(np.nan_to_num(run), dtype=np.float64) for run in z)
    variance = (squares - _SELF_MASKING * np.nan_to_num(np.fmax.reduce(z, axis=0)) ** 2) / count
    spread = np.sqrt((variance + np.median(variance, axis=1, keepdims=True)) / 2)
    return z / np.where(spread > 0, spread, np.inf).astype(scores.dtype)


def permutation_p(real: float, nulls: np.ndarray) -> float:
    """The share of all runs, the real one included, that do as well as the real one."""
    return float((1 + (nulls >= real - 1e-6).sum()) / (1 + len(nulls)))


def chance_warning(row: Mapping[str, Any], task: Task) -> str | None:
    """For a row of the performance table: by the shuffled trainings if there are any, else by the interval."""
    model, figure = f"{row['model']} model", f"{METRICS[task.metric].title} {row['value']:.2f}"
    if row.get("p") is not None:
        doubtful, against = row["p"] > LEVEL, "{shuffled:.2f} on shuffled labels (p = {p:.2f})".format(**row)
    elif "added_low" in row:
        doubtful = row["added_low"] <= 0
        gain = f"{row['added_low']:+.2f} to {row['added_high']:+.2f}"
        against = f"{row['covariates_alone']:.2f} without genes (95% interval of the gain: {gain})"
    else:
        doubtful = row["low"] <= task.chance
        against = f"{task.chance:.2f} (95% interval: {row['low']:.2f} to {row['high']:.2f})"
    if not doubtful:
        return None
    figures = f"{figure}, against {against}"
    if task.too_few_patients or (row["value"] >= _NEARLY_PERFECT and task.n_patients <= _FEW_PATIENTS):
        return (
            f"There are too few samples or donors to tell ({task.n_patients}) whether the {model} beats chance: {figures}. "
            "Take its explanations as leads at most."
        )
    if "added_low" in row:
        return (
            f"The genes add nothing measurable to the covariates, and beyond those the {model} is no better than chance: "
            f"{figures}. Do not trust its explanations."
        )
    return f"The {model} is no better than chance: {figures}. Do not trust its explanations."


def paired_interval(differences: np.ndarray, test_size: float) -> tuple[float, float]:
    """The 95% interval of the mean difference.

    The splits share samples, so more of them never shrink it to nothing (Nadeau and Bengio, 2003).
    """
    inflation = 1 / len(differences) + test_size / (1 - test_size)
    half = scipy.stats.t.ppf(0.975, len(differences) - 1) * np.sqrt(inflation * differences.var(ddof=1))
    return float(differences.mean() - half), float(differences.mean() + half)
