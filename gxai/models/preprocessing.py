"""From raw values to what a network reads, with everything learned from training samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gxai.core.errors import InputError, some
from gxai.core.genes import locate_genes
from gxai.core.memory import blocks
from gxai.evidence.scaling import Scaling
from gxai.tasks.covariates import Standardiser


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """The fitted steps: change of scale, choice of genes, centring and scaling, and perhaps taking off covariates and factors.

    Covariates are the last columns of the input.
    """

    input_genes: pd.Index
    scaling: Scaling
    take_logarithm: bool
    kept: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    factors: np.ndarray | None = None
    covariate_scaling: np.ndarray | None = None  # a Standardiser's two rows
    covariate_shifts: np.ndarray | None = None  # covariates x genes
    limits: np.ndarray | None = None  # the lowest and highest values that the network is shown

    @property
    def n_genes(self) -> int:
        """In the input, kept or not."""
        return len(self.input_genes) - (0 if self.covariate_shifts is None else len(self.covariate_shifts))

    @property
    def covariate_names(self) -> pd.Index:
        return self.input_genes[self.n_genes :]

    def covariates(self, values: np.ndarray) -> np.ndarray:
        assert self.covariate_scaling is not None
        return Standardiser(*self.covariate_scaling)(values[:, self.n_genes :])

    @property
    def genes(self) -> pd.Index:
        return self.input_genes[self.kept]

    def align(self, frame: pd.DataFrame) -> np.ndarray:
        """The frame's values in the training order. Only genes that the model dropped may be absent."""
        values, genes = checked_values(frame)
        if genes.equals(self.input_genes):
            return values
        positions = locate_genes(self.input_genes, genes)
        missing = self.input_genes[self.kept[positions[self.kept] < 0]]
        if len(missing):
            raise InputError(
                f"{len(missing):,} of the model's {len(self.kept):,} genes are missing: {some(missing, 20)}. "
                f"The data has ids such as {some(genes, 3)}. Give every gene, under the ids used in training."
            )
        return np.where(positions >= 0, values[:, positions], np.float32("nan"))

    @property
    def scale(self) -> str:
        return self.scaling.scale

    def transform(self, values: np.ndarray) -> np.ndarray:
        """Preprocess aligned values."""
        result = np.empty((len(values), len(self.kept)), np.float32)
        for rows in blocks(len(values), 32 * values.shape[1]):
            own = values[rows, : self.n_genes]
            logs = self.scaling.applied(
                own.take(self.kept, axis=1), self.scaling.sizes(own), self.take_logarithm
            )
            result[rows] = self.standardised(logs, values[rows])
        return result

    def standardised(self, logs: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """From the kept genes' normalised values, and any covariates among `values`. A missing value becomes the training mean."""
        rows = logs - self.centre
        rows /= self.spread
        if self.covariate_shifts is not None and values is not None:
            rows -= np.einsum("ij,jk->ik", self.covariates(values), self.covariate_shifts)
        rows[np.isnan(rows)] = 0
        if self.limits is not None:
            np.clip(rows, *self.limits, out=rows)
        if self.factors is not None:
            # Row by row, so that a sample's last digits do not depend on the others in its batch.
            for row in rows:
                row -= self.factors[0] @ row @ self.factors[1]
        return rows

    def undone(self, row: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The kept genes' raw values that a standardised row stands for, at the depth and covariates of one aligned sample."""
        if self.covariate_shifts is not None:
            row = row + self.covariates(values)[0] @ self.covariate_shifts
        own = values[:, : self.n_genes]
        raw = self.scaling.undone(
            (row * self.spread + self.centre)[None], self.scaling.sizes(own), self.take_logarithm
        )[0]
        return raw.round() if self.scale == "counts" and not np.nansum(own % 1) else raw


def without(rows: Tensor, factors: Tensor) -> Tensor:
    """`factors` are two matrices: one reads the factors, and one takes them off."""
    return torch.addmm(rows, rows @ factors[0].T, factors[1], alpha=-1)


def checked_values(frame: pd.DataFrame) -> tuple[np.ndarray, pd.Index]:
    """A frame's numbers as float32, and its genes as text."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"Expected a DataFrame of samples x genes, not {type(frame).__name__}. "
            "For one sample, keep it a frame: frame.loc[[sample]]."
        )
    if frame.empty:
        raise InputError("The frame is empty. Give at least one sample, with its genes as columns.")
    genes = frame.columns if frame.columns.inferred_type == "string" else frame.columns.astype(str)
    if not genes.is_unique:
        raise InputError(f"Some genes are repeated: {some(genes[genes.duplicated()].unique())}. Merge them.")
    try:
        values = frame.to_numpy(np.float32)
    except (TypeError, ValueError):
        text = frame.select_dtypes(exclude="number").columns
        raise InputError(f"Some columns are not numbers: {some(text)}. Give genes only.") from None
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"Sample {frame.index[row]!r} has an infinite value for gene {genes[column]!r}. "
            "If it is the logarithm of 0, give the values before the logarithm."
        )
    return values, genes
