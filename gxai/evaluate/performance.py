"""How well a model classifies."""

import numpy as np
import pandas as pd

from gxai.core.seeds import generator

_N_DRAWS = 20_000


def performance(labels: pd.Series, probabilities: pd.DataFrame, groups: pd.Series | None) -> dict[str, float]:
    """Balanced accuracy with its 95% interval, and the Brier score from 0 (best) to 1.

    The interval draws each class's recall from its Jeffreys posterior, so it keeps a width at 100%,
    where a bootstrap would not. A patient's samples of one class count as one.
    """
    correct = (probabilities.idxmax(axis=1) == labels).groupby(labels)
    recall = correct.mean().to_numpy()
    sizes = (correct.size() if groups is None else groups.groupby(labels).nunique()).to_numpy()
    draws = generator(0, "interval").beta(
        recall * sizes + 0.5, (1 - recall) * sizes + 0.5, (_N_DRAWS, len(sizes))
    )
    low, high = np.quantile(draws.mean(axis=1), [0.025, 0.975])
    truth = labels.to_numpy()[:, None] == probabilities.columns.to_numpy()
    return {
        "balanced_accuracy": float(recall.mean()),
        "low": float(min(low, recall.mean())),
        "high": float(max(high, recall.mean())),
        "brier": float(((probabilities.to_numpy() - truth) ** 2).sum(axis=1).mean() / 2),
    }
