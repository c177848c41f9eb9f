"""Whether another cohort's covariates mean what the run's do."""

import numpy as np
import pandas as pd

from gxai.analysis.problem import Problem
from gxai.core.errors import InputError, some
from gxai.core.messages import warn
from gxai.tasks.column_names import names_codes
from gxai.tasks.covariates import MISSING

_RARE = 0.1  # of the samples
_OTHER_UNITS, _LEAST_FOR_SPREAD = 3.0, 10


def usable_covariates(
    problem: Problem, encoded: pd.DataFrame | None, given: pd.DataFrame | None
) -> pd.DataFrame | None:
    """`encoded`, without the values that the run's models would misread. One message names each such covariate."""
    first = problem.task.covariates
    if first is None or encoded is None or given is None:
        return encoded
    usable, texts = encoded.copy(), {str(name).casefold(): text for name, text in given.items()}
    for name in problem.settings.adjust:
        if (text := texts.get(name.casefold())) is None:
            continue  # the models say that it is absent
        if (column := f"({name})") in first:
            usable[column] = _usable_numbers(name, first[column].dropna(), encoded[column], text)
        else:
            _check_levels(name, encoded.filter(like=f"({name} = "), text)
    return usable


def _check_levels(name: str, levels: pd.DataFrame, text: pd.Series) -> None:
    if not len(strays := text[levels.isna().all(axis=1)]):
        return
    present = {column[len(name) + 4 : -1]: values.any() for column, values in levels.items()}
    present.pop(MISSING, None)
    new = strays[strays != ""]
    found = f"Covariate {name!r} is {some(sorted(set(strays.replace('', MISSING))))} in {len(strays):,} of {len(text):,} samples"
    # Common new levels, where some of the run's are absent, are likely those under other names. But each cohort has its own batches.
    if len(new) > _RARE * len(text) and not all(present.values()) and not names_codes(name):
        raise InputError(
            f"{found}, but the run knows only {some(present)}. Write the levels as the run does. "
            "If they really are others, remove the column."
        )
    warn(f"{found}, but the run knows only {some(present)}. Those samples are taken to be average in it.")


def _usable_numbers(name: str, first: pd.Series, numbers: pd.Series, text: pd.Series) -> pd.Series:
    low, high, known = first.min(), first.max(), numbers.dropna()
    words = text[numbers.isna() & (text != "")]
    if len(words) > _RARE * len(text):
        raise InputError(
            f"Covariate {name!r} is a number in the run, from {low:g} to {high:g}, but here holds {some(words.unique())}. "
            "Write those as numbers, or leave their cells empty."
        )
    if known.empty:
        warn(f"Covariate {name!r} has no values here. The samples are taken to be average in it.")
        return numbers
    if _has_other_units(first, known):
        warn(
            f"Covariate {name!r} seems to be in other units: it runs from {known.min():g} to {known.max():g} here, and from "
            f"{low:g} to {high:g} in the run. The predictions do without it. Convert it, and apply the run again."
        )
        return numbers * np.nan
    is_far = (numbers < 2 * low - high) | (numbers > 2 * high - low)
    if len(odd := pd.concat([words, text[is_far]])):
        warn(
            f"Covariate {name!r} runs from {low:g} to {high:g} in the run, but is {some(odd.unique())} in {len(odd):,} of "
            f"{len(text):,} samples. Check their units. They are taken to be average in it."
        )
    return numbers.mask(is_far)


def _has_other_units(first: pd.Series, other: pd.Series) -> bool:
    """An older cohort is only shifted. Other units leave the range altogether, or scale size and spread alike."""
    if not first.min() - first.std() <= other.median() <= first.max() + first.std():
        return True
    if len(other) < _LEAST_FOR_SPREAD:
        return False
    own, new = (
        np.array([each.abs().quantile(0.75), each.quantile(0.9) - each.quantile(0.1)])
        for each in (first, other)
    )
    return bool((new > _OTHER_UNITS * own).all() or (own > _OTHER_UNITS * new).all())
