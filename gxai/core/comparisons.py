"""What a design formula asks, as numbers and words. Nothing of the formula is needed any more."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Comparisons:
    """Attributes:
    matrix: samples x coefficients.
    contrasts: one row for each of `names`.
    meanings: in words, for those that are reported.
    groups: each sample's levels of the tested term, for figures.
    curve: whether the first contrast stands for all the others together, as for a spline.
    """

    matrix: pd.DataFrame
    names: list[str]
    contrasts: np.ndarray
    meanings: dict[str, str]
    groups: pd.Series
    smallest_group: int
    curve: bool
