"""How well a model classifies."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import beta

from gxai.core.seeds import generator
from gxai.evaluate.significance import LEVEL

AT_CHANCE = "no better than chance"
_N_DRAWS = 20_000


def performance(labels: pd.Series, probabilities: pd.DataFrame, groups: pd.Series | None) -> dict[str, float]:
    """Balanced accuracy with its 95% interval, and the Brier score from 0 (best) to 1.

    The interval draws each class's recall from its Jeffreys posterior, so it keeps a width at 100%,
    where a bootstrap would not. It is never narrower than the exact binomial interval, which matters with
    a handful of samples. A patient's samples of one class count as one.
    """
    correct = (probabilities.idxmax(axis=1) == labels).groupby(labels)
    recall = correct.mean().to_numpy()
    sizes = (correct.size() if groups is None else groups.groupby(labels).nunique()).to_numpy()
    draws = generator(0, "interval").beta(
        recall * sizes + 0.5, (1 - recall) * sizes + 0.5, (_N_DRAWS, len(sizes))
    )
    low, high = np.quantile(draws.mean(axis=1), [0.025, 0.975])
    n_effective = len(sizes) ** 2 / (1 / sizes).sum()
    right, wrong = recall.mean() * n_effective, (1 - recall.mean()) * n_effective
    low = min(low, beta.ppf(0.025, right, wrong + 1) if right else 0)
    high = max(high, beta.ppf(0.975, right + 1, wrong) if wrong else 1)
    truth = labels.to_numpy()[:, None] == probabilities.columns.to_numpy()
    return {
        "balanced_accuracy": float(recall.mean()),
        "low": float(low),
        "high": float(high),
        "brier": float(((probabilities.to_numpy() - truth) ** 2).sum(axis=1).mean() / 2),
    }


def chance_warning(row: Mapping[str, Any], n_classes: int) -> str | None:
    """For a row of the performance table: by the shuffled trainings if there are any, else by the interval."""
    if "p" in row:
        doubtful, against = row["p"] > LEVEL, "{shuffled:.2f} on shuffled labels (p = {p:.2f})".format(**row)
    else:
        doubtful = row["low"] <= 1 / n_classes
        against = f"{1 / n_classes:.2f} (95% interval: {row['low']:.2f} to {row['high']:.2f})"
    message = (
        f"The {row['model']} model is {AT_CHANCE}: balanced accuracy {row['balanced_accuracy']:.2f}, "
        f"against {against}. Do not trust its explanations."
    )
    return message if doubtful else None
