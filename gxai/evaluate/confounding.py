"""How closely a covariate, such as a batch, is tied to the labels."""

import numpy as np
import pandas as pd
import scipy


def confounding(labels: pd.Series, levels: pd.Series) -> pd.DataFrame:
    """One row per class, with Cramér's V of the whole table, from 0 (unrelated) to 1.

    `overlap` is the share of the class's samples (or of the others, if they are fewer) that can be paired
    with a sample from the other side in the same level. At 0 the class and the level are the same thing.
    """
    table = pd.crosstab(levels, labels)
    others = table.rsub(table.sum(axis=1), axis=0)
    overlap = np.minimum(table, others).sum() / np.minimum(table.sum(), others.sum())
    columns = {"n_levels": len(table), "cramers_v": _cramers_v(table.to_numpy()), "overlap": overlap}
    return pd.DataFrame(columns).rename_axis("class").reset_index()


def _cramers_v(table: np.ndarray) -> float:
    """With Bergsma's correction (2013), since many small batches would otherwise look tied by chance."""
    n, freedom = table.sum(), np.array(table.shape) - 1
    excess = scipy.stats.chi2_contingency(table, correction=False).statistic / n - freedom.prod() / (n - 1)
    most = (freedom - freedom**2 / (n - 1)).min()
    return float(np.sqrt(np.clip(excess / most, 0, 1))) if most > 0 else np.nan
