"""Whether the best of several methods really leads."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy


class Lead(NamedTuple):
    """The interval is NaN where there is only one unit."""

    first: str
    second: str
    difference: float
    low: float
    high: float
    n_units: int


def interval(values: np.ndarray) -> tuple[float, float]:
    """Student's 95% interval of the mean."""
    if len(values) < 2:
        return np.nan, np.nan
    half = scipy.special.stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - half), float(values.mean() + half)


def lead_of(values: pd.DataFrame, first: str | None = None, second: str | None = None) -> Lead:
    """From independent units x methods, by default of the best over the next.

    That one comparison says whether the best beats all, with no correction for their number (Hung and Fithian, 2019).
    """
    order = values.mean().sort_values(ascending=False, kind="stable").index
    first = first or order[0]
    second = second or order.drop(first)[0]
    differences = (values[first] - values[second]).dropna().to_numpy()
    return Lead(first, second, float(differences.mean()), *interval(differences), len(differences))
