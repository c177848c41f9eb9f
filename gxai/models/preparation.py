"""Fitting the preprocessing to training samples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gxai.core.errors import InputError
from gxai.core.memory import blocks
from gxai.core.messages import METHODS, note
from gxai.core.scale import check_stray_values
from gxai.evidence.scaling import Scaling
from gxai.models.preprocessing import Preprocessor
from gxai.models.recipes import Recipe
from gxai.tasks.covariates import Standardiser
from gxai.tasks.task import Task, regression_on

# A gene that rises this far above its floor in a few samples, about 10 CPM, may mark a small subtype.
_MARKED = 3.5
# Of a gene that is all covariate, such as XIST with sex, what is left is not blown up further.
_LEAST_LEFT = 0.3
_FEW_PATIENTS, _MARGIN = 12, 0.5


def fit_scaling(
    values: np.ndarray, genes: pd.Index, scale: str, recipe: Recipe, smallest_class: int
) -> tuple[Scaling, np.ndarray]:
    """Recognise the scale, drop the genes that say nothing, and normalise by the others, whose positions are given too."""
    scaling = Scaling.of(values, scale)
    if scale == "auto" and scaling.scale == "linear":
        check_stray_values(values, genes)
    sizes, usable = scaling.sizes(values), []
    for columns in blocks(len(genes), 4 * len(values)):
        scaled = scaling.applied(values[:, columns], sizes, recipe.take_logarithm)
        usable.append(_usable(values[:, columns], scaled, scaling.scale, recipe, smallest_class))
    kept = np.flatnonzero(np.concatenate(usable))
    _report_genes(len(genes), len(kept), int(np.isnan(values).sum(axis=0)[kept].sum()))
    scaling = scaling.normalised(values, kept, recipe.normalise)
    _report_scale(scaling, recipe, scale == "auto")
    return scaling, kept


def fit_preprocessor(
    values: np.ndarray, genes: pd.Index, scaling: Scaling, kept: np.ndarray, recipe: Recipe
) -> tuple[Preprocessor, np.ndarray]:
    """From what `fit_scaling` gives. Also gives the samples' normalised values of the kept genes."""
    logs = scaling.applied(values.take(kept, axis=1), scaling.sizes(values), recipe.take_logarithm)
    centre, spread = np.hstack([_moments(logs[:, each]) for each in blocks(len(kept), 4 * len(logs))])
    spread = spread.clip(1e-6) if recipe.standardise else np.ones_like(spread)
    return Preprocessor(genes, scaling, recipe.take_logarithm, kept, centre, spread), logs


def _moments(scaled: np.ndarray) -> np.ndarray:
    block, is_missing = scaled.astype(np.float64), np.isnan(scaled)
    n_present = np.maximum(len(block) - is_missing.sum(axis=0), 1)
    block[is_missing] = 0
    mean = block.sum(axis=0) / n_present
    block -= mean
    block[is_missing] = 0
    return np.array([mean, np.sqrt(np.einsum("ij,ij->j", block, block) / n_present)], np.float32)


def _usable(
    raw: np.ndarray, scaled: np.ndarray, scale: str, recipe: Recipe, smallest_class: int
) -> np.ndarray:
    floor = np.fmin.reduce(scaled, axis=0)
    expressed = scaled >= 1 if scale == "counts" else scaled > floor  # 1 CPM is 1 on the log scale too
    is_marker = (scaled >= floor + _MARKED).sum(axis=0) >= max(3, len(scaled) // 100)
    # Half the smallest class, so that a marker of that class alone survives.
    is_used = expressed.sum(axis=0) >= max(2, smallest_class // 2)
    if not recipe.is_published:
        is_used |= is_marker
    varies = np.fmax.reduce(raw, axis=0) > np.fmin.reduce(raw, axis=0)
    varies &= np.fmax.reduce(scaled, axis=0) > floor
    return varies & is_used & (2 * np.isnan(scaled).sum(axis=0) <= len(scaled))


def limited(steps: Preprocessor, rows: np.ndarray, task: Task) -> Preprocessor:
    """A patient who lacks a gene that all the others have, as a woman lacks Y genes, lies dozens of deviations out.

    Among pairs or a few patients, such a gene would then lead. So no value counts for much beyond the training samples'.
    """
    if not task.is_paired and task.n_patients > _FEW_PATIENTS:
        return steps
    return replace(steps, limits=np.stack([rows.min(axis=0) - _MARGIN, rows.max(axis=0) + _MARGIN]))


def adjusted(steps: Preprocessor, logs: np.ndarray, known: pd.DataFrame, recipe: Recipe) -> Preprocessor:
    """The steps, leaving of each gene only what the covariates do not explain."""
    scaling = Standardiser.of(known.to_numpy())
    rows, covariates = steps.standardised(logs), scaling(known.to_numpy())
    shifts = regression_on(covariates, rows)
    left = (rows - covariates @ shifts).std(axis=0).clip(_LEAST_LEFT) if recipe.standardise else 1
    return replace(
        steps,
        input_genes=steps.input_genes.append(known.columns),
        spread=steps.spread * left,
        covariate_scaling=np.stack([scaling.centre, scaling.weight]),
        covariate_shifts=shifts / left,
    )


def _report_scale(scaling: Scaling, recipe: Recipe, is_recognised: bool) -> None:
    scale = f"{scaling.scale} (recognised)" if is_recognised else scaling.scale
    if scaling.is_log2:
        advice = "--scale and --normalise override that."
    else:
        advice = "For fold changes, state the base with --scale log2, ln or log10."
    note(f"Scale: {scale}, used as {scaling.described(recipe.take_logarithm)}.", METHODS, advice=advice)


def _report_genes(n_genes: int, n_kept: int, n_missing: int) -> None:
    if not n_kept:
        raise InputError(
            "No gene is left: all are constant, barely expressed or mostly missing in the training samples. "
            "Check the expression table and --scale."
        )
    note(
        f"Genes: {n_kept:,} kept; {n_genes - n_kept:,} dropped as constant, barely expressed "
        "or mostly missing.",
        METHODS,
    )
    if n_missing:
        note(
            f"Missing values ({n_missing:,}) are left out of a gene's test. A model sees the gene's training mean.",
            METHODS,
        )
