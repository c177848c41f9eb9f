"""Matching labels to the samples of a frame."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning

from gxai.core.errors import InputError, some
from gxai.core.messages import warn


def per_sample(values: Any, frame: pd.DataFrame, name: str) -> pd.Series:
    """One value per row of the frame. A Series over the same samples is matched by id, not by order."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    values = values if isinstance(values, pd.Series) else np.asarray(values)
    values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.ndim != 1:
        raise InputError(f"The {name} must be one column, with a value for each sample.")
    if len(values) != len(frame):
        raise InputError(
            f"There are {len(values):,} {name} for {len(frame):,} samples. "
            "The frame must have samples as rows and genes as columns."
        )
    if isinstance(values, pd.Series):
        values = _in_order(values, frame.index, name)
    series = pd.Series(np.asarray(values))
    if series.isna().any():
        raise InputError(
            f"The {name} of {some(frame.index[series.isna()])} are missing. Leave those samples out."
        )
    return series


def target(y: Any, frame: pd.DataFrame, name: str) -> pd.Series:
    """`per_sample` for an estimator's y, in the words that scikit-learn's contract asks for."""
    if y is None:
        raise InputError(f"The estimator requires y to be passed, but the target y is None. Give the {name}.")
    if not isinstance(y, pd.DataFrame) and np.asarray(y).shape[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected. Give `y.ravel()`."
        warnings.warn(message, DataConversionWarning, stacklevel=2)
    return per_sample(y, frame, name)


def _in_order(values: pd.Series, samples: pd.Index, name: str) -> pd.Series:
    ids, wanted = values.index.astype(str), samples.astype(str)
    if ids.equals(wanted) or samples.equals(pd.RangeIndex(len(samples))):
        return values
    by_position = f"To match them by position, as scikit-learn does, give `{name}.to_numpy()`."
    if ids.is_unique and wanted.isin(ids).all():
        warn(f"The {name} are in another order than the frame, and are matched by id. {by_position}")
        return values.iloc[ids.get_indexer(wanted)]
    if not any(map(_are_row_numbers, (values.index, samples))):
        if ids.isin(wanted).any():
            raise InputError(
                f"The ids of the {name} partly match the frame's. Only the {name} have {some(ids.difference(wanted)) or 'repeats'}, "
                f"and only the frame has {some(wanted.difference(ids)) or 'repeats'}. Correct them. {by_position}"
            )
        warn(f"No id of the {name}, such as {ids[0]!r}, is in the frame, so they are matched by position.")
    return values


def _are_row_numbers(ids: pd.Index) -> bool:
    """Perhaps only some of them, as after a split."""
    return (
        ids.name is None
        and pd.api.types.is_integer_dtype(ids)
        and 0 <= ids.min() <= ids.max() < 20 * len(ids)
    )
