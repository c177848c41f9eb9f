"""Telling counts, linear values and logarithms apart."""

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some, unknown
from gxai.core.memory import blocks

SCALES = ("counts", "linear", "log")
# No logarithm of an expression value gets near this, and hardly any linear table stays under it.
_LARGEST_LOG = 50.0
_ENOUGH_GENES = 30


def detect_scale(values: np.ndarray) -> str:
    """Whole numbers from zero up are counts; otherwise values beyond 50 are linear, and the rest logs."""
    n_large, counts = np.zeros(len(values), int), True
    for rows in blocks(*values.shape):
        block = np.nan_to_num(values[rows])
        n_large[rows] = (block > _LARGEST_LOG).sum(axis=1)
        counts = counts and bool(block.min(initial=0) >= 0 and (block == np.rint(block)).all())
    if counts:
        return "counts"
    # A few samples that are large throughout are faults, which the check of the samples names.
    are_faults = values.shape[1:] >= (_ENOUGH_GENES,) and (n_large[n_large > 0] > values.shape[1] / 4).all()
    is_few = (n_large > 0).sum() <= max(len(values) > 4, len(values) // 10)
    return "log" if not n_large.any() or (are_faults and is_few) else "linear"


def resolve_scale(scale: str, values: np.ndarray) -> str:
    """The scale that was asked for, or the detected one for "auto"."""
    if scale == "auto":
        return detect_scale(values)
    if scale not in SCALES:
        raise unknown("scale", scale, ("auto", *SCALES))
    return scale


def library_shares(counts: np.ndarray) -> np.ndarray:
    """Each gene's usual share of a sample's reads, from the samples in which it is not missing."""
    totals = np.zeros((2, counts.shape[1]))
    for rows in blocks(*counts.shape):
        block = counts[rows]
        totals += np.nansum(block, axis=0), np.nansum(block, axis=1) @ ~np.isnan(block)
    shares = totals[0] / np.maximum(totals[1], 1e-9)
    return (shares / (shares.sum() or 1)).astype(np.float32)


def rescaled(
    values: np.ndarray, scale: str, take_logarithm: bool, shares: np.ndarray | None = None
) -> np.ndarray:
    """With the genes' `shares`, a library's size allows for the reads that its missing values would have had."""
    if scale == "counts":
        if np.fmin.reduce(values, axis=None) < 0:
            raise InputError(
                "Counts cannot be negative. Give raw counts, or say which scale it is (--scale)."
            )
        totals = values.sum(axis=1, keepdims=True, dtype=np.float64)
        if np.isnan(totals).any():
            absent = np.isnan(values) @ (library_shares(values) if shares is None else shares)
            totals = (np.nansum(values, axis=1, dtype=np.float64) / np.maximum(1 - absent, 1e-3))[:, None]
        values = values * (1e6 / np.maximum(totals, 1e-9)).astype(np.float32)
    if scale == "log" or not take_logarithm:
        return values
    values = values if scale == "counts" else np.maximum(values, 0)  # by now a copy either way
    return np.log2(np.add(values, 1, out=values), out=values)


def check_stray_values(values: np.ndarray, genes: pd.Index) -> None:
    """Refuse to call a table linear for the sake of a few genes, such as a typing error or an age column."""
    largest = np.fmax.reduce(values, axis=0)
    large = largest > _LARGEST_LOG
    # A linear table has no gap between its few large genes and the rest.
    is_gap = not (largest[~large] > _LARGEST_LOG / 2).any()
    if is_gap and len(genes) >= _ENOUGH_GENES and large.sum() <= max(3, len(genes) / 100):
        raise InputError(
            f"The values look like logarithms, except in {some(genes[large])}, which reach "
            f"{largest[large].max():g}. Correct or remove those, or say which scale it is (--scale)."
        )
