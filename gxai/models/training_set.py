"""The training samples that a classifier keeps, for baselines and random draws."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gxai.models.preprocessing import Preprocessor


@dataclass(frozen=True, eq=False)
class RawRows:
    """Rows that stay in the problem's table, which may be on disk, until they are drawn."""

    values: np.ndarray
    positions: np.ndarray
    preprocessor: Preprocessor

    def __getitem__(self, positions: np.ndarray) -> np.ndarray:
        return self.preprocessor.transform(self.values[self.positions[positions]])


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Preprocessed rows, their class codes, and each class's mean."""

    rows: np.ndarray | RawRows
    codes: np.ndarray
    class_means: np.ndarray
    latent: np.ndarray | None = None  # samples x the factors that were taken off the rows

    @classmethod
    def of(cls, rows: np.ndarray, codes: np.ndarray, latent: np.ndarray | None = None) -> Self:
        means = [rows[codes == code].mean(axis=0, dtype=np.float64) for code in range(codes.max() + 1)]
        return cls(rows, codes, np.stack(means).astype(np.float32), latent)

    def as_measured(self, positions: np.ndarray, steps: Preprocessor) -> np.ndarray:
        """Standardised rows with no factors taken off."""
        if isinstance(self.rows, RawRows):
            return replace(self.rows, preprocessor=replace(steps, factors=None))[positions]
        if self.latent is None or steps.factors is None:
            return self.rows[positions]
        return self.rows[positions] + self.latent[positions] @ steps.factors[1]

    def mean_of(self, classes: list[int]) -> np.ndarray:
        """The mean of all samples of these classes."""
        sizes = np.bincount(self.codes)[classes]
        return (sizes / sizes.sum() @ self.class_means[classes]).astype(np.float32)

    def members_of(self, classes: list[int]) -> np.ndarray:
        """The positions of these classes' samples."""
        return np.flatnonzero(np.isin(self.codes, classes))
