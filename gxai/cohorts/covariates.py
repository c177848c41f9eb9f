"""Whether another cohort's covariates mean what the run's do."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gxai.analysis.problem import Problem
from gxai.analysis.settings import Settings
from gxai.core.errors import InputError, some
from gxai.core.messages import warn
from gxai.tasks.column_names import names_codes
from gxai.tasks.covariates import MISSING, encoded_like
from gxai.tasks.dataset import Dataset

_RARE = 0.1  # of the samples
_OTHER_UNITS, _LEAST_FOR_SPREAD = 3.0, 10


@dataclass(frozen=True, eq=False)
class NewCovariates:
    """In the columns of the run's, with NaN for a value that is not given or that the models would misread."""

    usable: pd.DataFrame | None
    lacking: pd.DataFrame  # samples x the covariates that a prediction needs

    @classmethod
    def of(cls, problem: Problem, data: Dataset, *, may_share_batches: bool) -> Self:
        first, samples = problem.task.covariates, data.frame.index
        lacking = pd.DataFrame(True, samples, needed_covariates(problem.settings))
        if first is None:
            return cls(None, lacking)
        given = pd.DataFrame(index=samples) if data.covariates is None else data.covariates
        names = problem.settings.adjust if may_share_batches else list(lacking)
        usable = pd.DataFrame(encoded_like(first, names, given)).reindex(columns=first.columns)
        texts = {str(name).casefold(): text for name, text in given.items()}
        for name in lacking:
            if (text := texts.get(name.casefold())) is None:
                continue
            if (column := f"({name})") in first:
                usable[column] = _usable_numbers(name, first[column].dropna(), usable[column], text)
                lacking[name] = usable[column].isna()
            else:
                lacking[name] = _are_unknown(name, usable.filter(like=f"({name} = "), text)
        return cls(usable.astype(np.float32), lacking)

    @property
    def are_given(self) -> np.ndarray:
        return ~self.lacking.any(axis=1).to_numpy(bool)


def needed_covariates(settings: Settings) -> list[str]:
    """A new patient has an age, but none of the run's batches, plates or sites."""
    return [name for name in settings.adjust if name in settings.numeric or not names_codes(name)]


def _are_unknown(name: str, levels: pd.DataFrame, text: pd.Series) -> pd.Series:
    is_new = levels.isna().all(axis=1) & (text != "")
    if is_new.any():
        present = {column[len(name) + 4 : -1]: values.any() for column, values in levels.items()}
        present.pop(MISSING, None)
        found = (
            f"Covariate {name!r} is {some(sorted(set(text[is_new])))} in {is_new.sum():,} of {len(text):,} samples, "
            f"but the run knows only {some(present)}."
        )
        # Common new levels, where some of the run's are absent, are likely those under other names.
        if is_new.mean() > _RARE and not all(present.values()):
            raise InputError(f"{found} Write the levels as the run does, or leave those samples out.")
        warn(f"{found} Those values count as not given.")
    return is_new | (text == "")


def _usable_numbers(name: str, first: pd.Series, numbers: pd.Series, text: pd.Series) -> pd.Series:
    low, high, known = first.min(), first.max(), numbers.dropna()
    words = text[numbers.isna() & (text != "")]
    if len(words) > _RARE * len(text):
        raise InputError(
            f"Covariate {name!r} is a number in the run, from {low:g} to {high:g}, but here holds {some(words.unique())}. "
            "Write those as numbers, or leave their cells empty."
        )
    if len(known) and _has_other_units(first, known):
        raise InputError(
            f"Covariate {name!r} seems to be in other units: it runs from {known.min():g} to {known.max():g} here, and from "
            f"{low:g} to {high:g} in the run. Convert it to the run's units."
        )
    is_far = (numbers < 2 * low - high) | (numbers > 2 * high - low)
    if len(odd := pd.concat([words, text[is_far]])):
        warn(
            f"Covariate {name!r} runs from {low:g} to {high:g} in the run, but is {some(odd.unique())} in {len(odd):,} of "
            f"{len(text):,} samples. Check their units. Those values count as not given."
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
