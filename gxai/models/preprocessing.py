"""From raw values to what a network reads, with everything learned from training samples."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gxai.core.covariates import Standardiser
from gxai.core.errors import InputError, some
from gxai.core.genes import locate_genes
from gxai.core.memory import BLOCK_VALUES, blocks
from gxai.core.messages import note, warn
from gxai.core.scale import (
    are_even,
    check_stray_values,
    has_depths,
    library_shares,
    rescaled,
    resolve_scale,
    sign_of_counts,
)
from gxai.core.task import regression_on
from gxai.models.recipes import TrainingRecipe

_TRANSFORMS = {
    ("counts", True): "log2(CPM + 1)",
    ("counts", False): "counts per million",
    ("linear", True): "log2(value + 1), with negative values as 0",
}
# Totals further apart than this suggest estimated counts, which are not whole numbers.
_UNEVEN_TOTALS = 3.0
# A gene that rises this far above its floor in a few samples, about 10 CPM, may mark a small subtype.
_MARKED = 3.5
# Of a gene that is all covariate, such as XIST with sex, what is left is not blown up further.
_LEAST_LEFT = 0.3


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """The fitted steps: change of scale, choice of genes, centring and scaling, and perhaps taking off covariates and factors.

    Covariates are the last columns of the input.
    """

    input_genes: pd.Index
    scale: str
    take_logarithm: bool
    kept: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    factors: np.ndarray | None = None
    shares: np.ndarray | None = None  # of a library, for counts
    covariate_scaling: np.ndarray | None = None  # a Standardiser's two rows
    covariate_shifts: np.ndarray | None = None  # covariates x genes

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

    def transform(self, values: np.ndarray) -> np.ndarray:
        """Preprocess aligned values. A missing value becomes the gene's training mean."""
        result = np.empty((len(values), len(self.kept)), np.float32)
        for rows in blocks(len(values), 64 * values.shape[1]):
            block, out = (
                rescaled(values[rows, : self.n_genes], self.scale, self.take_logarithm, self.shares),
                result[rows],
            )
            if len(self.kept) < block.shape[1]:
                block = block.take(self.kept, axis=1)
            np.divide(np.subtract(block, self.centre, out=out), self.spread, out=out)
            if self.covariate_shifts is not None:
                out -= np.einsum("ij,jk->ik", self.covariates(values[rows]), self.covariate_shifts)
            if np.isnan(out.max()):
                np.copyto(out, 0, where=np.isnan(out))
            if self.factors is not None:
                # Row by row, so that a sample's last digits do not depend on the others in its batch.
                for row in out:
                    row -= self.factors[0] @ row @ self.factors[1]
        return result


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


def fit_preprocessor(
    values: np.ndarray, genes: pd.Index, scale: str, recipe: TrainingRecipe, smallest_class: int
) -> Preprocessor:
    """Recognise the scale, drop the genes that say nothing, and measure the others."""
    found = resolve_scale(scale, values)
    transform = _TRANSFORMS.get((found, recipe.take_logarithm), "they are")
    note(
        f"Scale: {found}{' (recognised; --scale overrides)' if scale == 'auto' else ''}, used as {transform}."
    )
    if scale == "auto" and found == "linear":
        check_stray_values(values, genes)
        _check_totals(values)

    scaled, shares = np.empty(values.shape, np.float32), library_shares(values) if found == "counts" else None
    for rows in blocks(*values.shape):
        scaled[rows] = rescaled(values[rows], found, recipe.take_logarithm, shares)
    # Half the smallest class, so that a marker of that class alone survives.
    enough = max(2, smallest_class // 2)
    usable, centre, spread = np.empty(len(genes), bool), *np.empty((2, len(genes)), np.float32)
    for columns in blocks(len(genes), 4 * len(values)):
        block = scaled[:, columns].astype(np.float64)
        present = ~np.isnan(block)
        n_present = np.maximum(present.sum(axis=0), 1)
        mean = np.nansum(block, axis=0) / n_present
        centre[columns], spread[columns] = mean, np.sqrt(np.nansum((block - mean) ** 2, axis=0) / n_present)
        # 1 CPM is 1 on the log scale too.
        expressed = block >= 1 if found == "counts" else block > np.fmin.reduce(block, axis=0)
        raw = values[:, columns]
        varies = (np.fmax.reduce(raw, axis=0) > np.fmin.reduce(raw, axis=0)) & (spread[columns] > 0)
        is_marker = (block >= np.fmin.reduce(block, axis=0) + _MARKED).sum(axis=0) >= max(
            3, len(block) // 100
        )
        is_used = (expressed.sum(axis=0) >= enough) | (is_marker & recipe.rare_markers)
        usable[columns] = varies & is_used & (2 * n_present >= len(block))

    kept = np.flatnonzero(usable)
    _report_genes(len(genes), len(kept), int(np.isnan(values).sum(axis=0)[kept].sum()))
    divisor = spread[kept] if recipe.standardise else np.ones(len(kept), np.float32)
    return Preprocessor(genes, found, recipe.take_logarithm, kept, centre[kept], divisor, shares=shares)


def adjusted(
    steps: Preprocessor, values: np.ndarray, columns: pd.Index, recipe: TrainingRecipe
) -> Preprocessor:
    """The steps, leaving of each gene only what the covariates do not explain."""
    scaling = Standardiser.of(values[:, steps.n_genes :])
    rows, covariates = steps.transform(values), scaling(values[:, steps.n_genes :])
    shifts = regression_on(covariates, rows)
    left = (rows - covariates @ shifts).std(axis=0).clip(_LEAST_LEFT) if recipe.standardise else 1
    return replace(
        steps,
        input_genes=columns,
        spread=steps.spread * left,
        covariate_scaling=np.stack([scaling.centre, scaling.weight]),
        covariate_shifts=shifts / left,
    )


def _check_totals(values: np.ndarray) -> None:
    totals = np.nansum(values, axis=1)
    if np.nanmin(values) < 0 or are_even(totals):
        return
    rows = values[:: 1 + values.size // BLOCK_VALUES]
    is_likely = totals.max() > _UNEVEN_TOTALS * totals.min() or has_depths(rows) or sign_of_counts(rows)
    (warn if is_likely else note)(
        f"The samples' totals differ{' clearly' if is_likely else ''}, and linear values are not corrected for that. "
        "If these are estimated counts (RSEM, Salmon, kallisto), use --scale counts."
    )


def _report_genes(n_genes: int, n_kept: int, n_missing: int) -> None:
    if not n_kept:
        raise InputError(
            "No gene is left: all are constant, barely expressed or mostly missing in the training samples. "
            "Check the expression table and --scale."
        )
    note(
        f"Genes: {n_kept:,} kept; {n_genes - n_kept:,} dropped as constant, barely expressed "
        "or mostly missing in training samples."
    )
    if n_missing:
        note(f"Missing values ({n_missing:,} in training samples) are replaced by the gene's training mean.")
