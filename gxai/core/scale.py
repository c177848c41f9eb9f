"""Telling counts, linear values and logarithms apart."""

import numpy as np

from gxai.core.errors import unknown
from gxai.core.memory import blocks

SCALES = ("counts", "linear", "log")
# No logarithm of an expression value gets near this, and hardly any linear table stays under it.
_LARGEST_LOG = 50.0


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
