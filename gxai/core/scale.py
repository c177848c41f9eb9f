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
    largest, counts = 0.0, True
    for rows in blocks(*values.shape):
        block = np.nan_to_num(values[rows])
        largest = max(largest, float(block.max(initial=0)))
        counts = counts and bool(block.min(initial=0) >= 0 and (block == np.rint(block)).all())
    if counts:
        return "counts"
    return "linear" if largest > _LARGEST_LOG else "log"


def resolve_scale(scale: str, values: np.ndarray) -> str:
    """The scale that was asked for, or the detected one for "auto"."""
    if scale == "auto":
        return detect_scale(values)
    if scale not in SCALES:
        raise unknown("scale", scale, ("auto", *SCALES))
    return scale


def rescaled(values: np.ndarray, scale: str, take_logarithm: bool) -> np.ndarray:
    if scale == "counts":
        if np.fmin.reduce(values, axis=None) < 0:
            raise InputError(
                "Counts cannot be negative. Give raw counts, or say which scale it is (--scale)."
            )
        totals = values.sum(axis=1, keepdims=True, dtype=np.float64)
        if np.isnan(totals).any():
            totals = np.nansum(values, axis=1, keepdims=True, dtype=np.float64)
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
