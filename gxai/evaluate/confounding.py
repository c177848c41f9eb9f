"""How closely a covariate, such as a batch, is tied to the labels."""

import re

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

_MOST_NUMERIC_LEVELS = 10
_N_BINS = 4
_CODES = {"batch", "plate", "run", "lane", "chip", "site", "centre", "center", "study", "id", "code"}
_MEASUREMENTS = {"age", "years", "months", "weeks", "days", "score", "count"}


def levels_of(values: pd.Series) -> pd.Series:
    """A covariate as a few levels: a measurement is cut at its quartiles, and missing is a level of its own."""
    text = values.astype(object).where(values.notna(), "").astype(str)
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
    given = numbers[text != ""]
    # Whole numbers may be ages or batch numbers. Batches are called so, or are counted from the start.
    words = set(re.split(r"[^a-z]+", str(values.name).casefold()))
    is_counted = given.min() <= 1 and given.max() < 1.2 * given.nunique() and not words & _MEASUREMENTS
    is_code = (
        (given % 1 == 0).all() and given.nunique() <= len(given) / 3 and (is_counted or bool(words & _CODES))
    )
    if given.notna().all() and given.nunique() > _MOST_NUMERIC_LEVELS and not is_code:
        text = pd.qcut(numbers, _N_BINS, duplicates="drop").astype(str).where(text != "", "")
    return text.replace("", "(missing)")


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
    excess = chi2_contingency(table, correction=False).statistic / n - freedom.prod() / (n - 1)
    most = (freedom - freedom**2 / (n - 1)).min()
    return float(np.sqrt(np.clip(excess / most, 0, 1))) if most > 0 else np.nan
