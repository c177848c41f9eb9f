"""What a design formula asks, as numbers and words. Nothing of the formula is needed any more."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Comparisons:
    """A design matrix and its contrasts.

    Attributes:
        matrix: samples x coefficients.
        contrasts: coefficients' weights, one row for each of `names`.
        meanings: in words, for those that are reported.
        groups: each sample's levels of the tested term, for figures.
        curve: for a spline, points x contrasts. The first name is then that of the whole curve, and has no contrast.
        blocks: each sample's, where a term of very many levels is left out of the matrix and absorbed.
        within: for an interaction and each of its two groups, the contrast of the effect in that group.
    """

    matrix: pd.DataFrame
    names: list[str]
    contrasts: np.ndarray
    meanings: dict[str, str]
    groups: pd.Series
    curve: np.ndarray | None
    blocks: np.ndarray | None
    within: dict[tuple[str, str], np.ndarray]

    @property
    def smallest_group(self) -> int:
        return int(self.groups.value_counts().min())
