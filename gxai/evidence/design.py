"""A linear model for every gene: its columns, its contrasts, and what it does about patients."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gxai.tasks.patients import per_patient
from gxai.tasks.task import Task

_MOST_CORRELATION = 0.95
_MOST_COST = 2.0  # the factor by which fixed blocks may widen a standard error
_MOST_AVERAGING_COST = 1.2


class Solution(NamedTuple):
    effect: np.ndarray  # contrasts x genes
    unscaled: (
        np.ndarray
    )  # each contrast's standard error, per unit of a gene's deviation; NaN if it cannot be estimated
    residuals: np.ndarray  # units x genes
    freedom: int


@dataclass(frozen=True, eq=False)
class Design:
    """A unit is a patient's samples that have the same outcome. They are averaged, and so count once.

    Where a patient has several units, the patient is a block. If most patients are, and every contrast is seen well
    within them, each gets an effect of its own, as in `~ patient + class`. Otherwise that would waste the data, and a patient's
    units share one correlation, the genes' consensus (Smyth, Michaud and Scott, 2005).

    Attributes:
        units: each sample's unit.
        matrix: units x columns.
        contrasts: contrasts x columns.
        patients: each unit's patient.
        correlation: that of a patient's units. At 1, patients have effects of their own.
        weights: the samples', if a unit is not their plain mean.
    """

    units: np.ndarray
    matrix: np.ndarray
    contrasts: np.ndarray
    patients: np.ndarray
    correlation: float = 0.0
    weights: np.ndarray | None = None

    @classmethod
    def of(cls, task: Task) -> Self:
        units, (columns, contrasts) = task.unit_codes, task.regressors
        covariates = task.standard_covariates.numpy()
        design = cls(
            units,
            per_patient(np.column_stack([columns, covariates]).astype(np.float64), units),
            np.pad(contrasts, ((0, 0), (0, covariates.shape[1]))),
            task.patient_codes[np.unique(units, return_index=True)[1]],
        )
        return design._blocked() if task.is_paired else design

    @classmethod
    def of_columns(
        cls,
        matrix: pd.DataFrame,
        contrasts: np.ndarray,
        patients: np.ndarray,
        blocks: np.ndarray | None = None,
    ) -> "Design":
        """From samples x columns. If the contrasts only compare patients with each other, each patient counts once.

        Each of the `blocks` has an effect of its own.
        """

        if blocks is not None:
            units = matrix.groupby([patients, blocks, *matrix.to_numpy().T], sort=False).ngroup().to_numpy()
            return cls(
                units,
                per_patient(matrix.to_numpy(), units),
                contrasts,
                blocks[np.unique(units, return_index=True)[1]],
                1.0,
            )

        def with_units(units: np.ndarray) -> "Design":
            return cls(
                units,
                per_patient(matrix.to_numpy(), units),
                contrasts,
                patients[np.unique(units, return_index=True)[1]],
            )

        design = with_units(matrix.groupby([patients, *matrix.to_numpy().T], sort=False).ngroup().to_numpy())
        if not design.has_blocks:
            return design
        if matrix.loc[:, contrasts.any(axis=0)].groupby(patients).nunique().max(axis=None) > 1:
            return design._blocked()  # noqa: SLF001 (its own class)
        whole, is_within = with_units(patients), (matrix.groupby(patients).nunique() > 1).any().to_numpy()
        between = replace(whole, matrix=whole.matrix * ~is_within)
        if (np.nan_to_num(whole.unscaled, nan=np.inf) <= _MOST_AVERAGING_COST * between.unscaled).all():
            return whole
        return replace(between, weights=_at_reference(matrix.to_numpy()[:, is_within], patients))

    def _blocked(self) -> Self:
        """With an effect for each patient, unless that wastes the data."""
        blocked = replace(self, correlation=1.0)
        within, overall = (
            np.nan_to_num(each.unscaled, nan=np.inf, posinf=np.inf) for each in (blocked, self)
        )
        return blocked if (within <= _MOST_COST * overall).all() else self

    @property
    def has_blocks(self) -> bool:
        return len(set(self.patients)) < len(self.patients)

    def averaged(self, values: np.ndarray) -> np.ndarray:
        """Units x genes, from samples x genes. NaN is left only where a unit has no value."""
        if self.weights is not None:
            weighted = np.where(
                self.weights[:, None] == 0, 0, values * self.weights[:, None].astype(np.float32)
            )
            return np.stack([weighted[self.units == unit].sum(axis=0) for unit in range(len(self.matrix))])
        if len(self.matrix) == len(values) or not np.isnan(values).any():
            return per_patient(values, self.units)
        shares = per_patient((~np.isnan(values)).astype(np.float32), self.units)
        return per_patient(np.nan_to_num(values), self.units) / np.where(shares > 0, shares, np.nan)

    def take(self, units: np.ndarray) -> Self:
        return replace(self, matrix=self.matrix[units], patients=self.patients[units])

    def fitted_to(self, values: np.ndarray) -> Self:
        """With the consensus correlation, where it needs one. `values` are units x genes.

        It is the median over genes of a moment estimate: the mean product of two residuals of one patient, over the
        mean square. limma's duplicateCorrelation estimates the same by REML.
        """
        if not self.has_blocks or self.correlation:
            return self
        residuals, sizes = self.solve(values).residuals, np.bincount(self.patients)
        sums = pd.DataFrame(residuals).groupby(self.patients).sum().to_numpy()
        squares = np.square(residuals).sum(axis=0).clip(1e-12)
        each = (np.square(sums).sum(axis=0) / squares - 1) * len(residuals) / (sizes @ (sizes - 1))
        return replace(self, correlation=float(np.median(each).clip(0, _MOST_CORRELATION)))

    def solve(self, values: np.ndarray) -> Solution:
        """Generalised least squares (Aitken, 1935), for units x genes with no missing value.

        effect = c (X' V^-1 X)^-1 X' V^-1 y, and unscaled^2 = c (X' V^-1 X)^-1 c', where V is the units' correlation.
        """
        basis, weights = (each.astype(values.dtype) for each in self._solver)
        values = self._whitened(values)
        n_absorbed = len(set(self.patients)) if self.correlation == 1 else 0
        residuals = basis @ -(basis.T @ values)
        residuals += values
        return Solution(weights @ values, self.unscaled, residuals, len(values) - basis.shape[1] - n_absorbed)

    def directions(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Count x units: random contrasts of length 1 among the residuals, in which the outcome has no part."""
        drawn, basis = random.standard_normal((len(self.matrix), count)), self._solver[0]
        drawn = self._whitened(drawn) if self.correlation == 1 else drawn
        drawn -= basis @ (basis.T @ drawn)
        return (drawn / np.linalg.norm(drawn, axis=0).clip(1e-6)).T.astype(np.float32)

    @property
    def unscaled(self) -> np.ndarray:
        return np.linalg.norm(self._solver[1], axis=1)

    @property
    def correlations(self) -> np.ndarray:
        """Between the contrasts' estimates."""
        weights = self._solver[1] / self.unscaled[:, None]
        return weights @ weights.T

    @cached_property
    def _solver(self) -> tuple[np.ndarray, np.ndarray]:
        """An orthonormal basis of the columns, and each contrast's weights for the units."""
        sizes = np.linalg.norm(self.matrix, axis=0).clip(1e-12)
        basis, lengths, turn = np.linalg.svd(self._whitened(self.matrix) / sizes, full_matrices=False)
        basis, lengths, turn = basis[:, lengths > 1e-5], lengths[lengths > 1e-5], turn[lengths > 1e-5]
        wanted = self.contrasts / sizes
        lost = np.linalg.norm(wanted - wanted @ turn.T @ turn, axis=1) >= 1e-4 * np.linalg.norm(
            wanted, axis=1
        )
        return basis, np.where(lost[:, None], np.nan, wanted @ turn.T / lengths @ basis.T)

    def _whitened(self, values: np.ndarray) -> np.ndarray:
        """Less as much of each patient's mean as leaves the units uncorrelated."""
        if not self.correlation:
            return values
        patients = pd.factorize(self.patients)[0]
        left = (1 - self.correlation) / (1 + (np.bincount(patients)[patients] - 1) * self.correlation)
        return (
            values
            - (1 - np.sqrt(left[:, None])).astype(values.dtype) * per_patient(values, patients)[patients]
        )


def _at_reference(columns: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Each sample's weight in its patient's own fit where these columns are 0; NaN if the patient's samples cannot tell."""
    weights = np.empty(len(patients))
    for own in pd.Series(patients).groupby(patients).indices.values():
        inputs = np.column_stack([np.ones(len(own)), columns[own]])
        found = np.linalg.pinv(inputs, 1e-7)[0]
        weights[own] = np.where(
            np.allclose(found @ inputs, np.eye(inputs.shape[1])[0], atol=1e-5), found.round(9), np.nan
        )
    return weights
