"""Weighted least squares on masks, factorised once for all samples."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve, get_blas_funcs

from gxai.attribute.perturbation import masks_times, most_masks
from gxai.core.memory import blocks

# The normal equations hold units x units values: 400 MB at this limit.
_MOST_UNITS = 10_000
_MOST_UNITS_IN_DOUBLE = 2_000


def most_regression_masks(n_units: int) -> int:
    return most_masks(n_units) if n_units <= _MOST_UNITS else 0


def regression(masks: np.ndarray, weights: np.ndarray, *, sum_to_zero: bool) -> Callable[..., np.ndarray]:
    """A function from masks x samples outputs to units x samples coefficients.

    The masks have their column means taken off, or, for `sum_to_zero`, their row means.
    """
    weights, n_units = weights / weights.sum(), masks.shape[1]
    dtype: Any = np.float64 if n_units <= _MOST_UNITS_IN_DOUBLE else np.float32
    column_means = masks_times(masks, weights[:, None]).T.astype(dtype)
    gram = np.zeros((n_units, n_units), dtype, order="F")
    for rows in blocks(*masks.shape):
        block = masks[rows].astype(dtype)
        block -= block.mean(axis=1, keepdims=True) if sum_to_zero else column_means
        block *= np.sqrt(weights[rows, None])
        get_blas_funcs("syrk", [gram])(1.0, block.T, 1.0, gram, overwrite_c=True)
    typical = gram.diagonal().mean() or 1.0
    if sum_to_zero:
        gram += typical / n_units
    # Just enough of a ridge to survive rounding.
    gram[np.diag_indices(n_units)] += 1000 * np.finfo(dtype).eps * typical
    factor = cho_factor(gram, overwrite_a=True, check_finite=False)

    def solve(outputs: np.ndarray) -> np.ndarray:
        if not sum_to_zero:
            outputs = outputs - weights @ outputs
        right = masks_times(masks, weights[:, None] * outputs)
        if sum_to_zero:
            right -= right.mean(axis=0)
        return cho_solve(factor, right.astype(dtype), check_finite=False)

    return solve
