"""Covariates as numbers that a model can be adjusted for."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, unknown

MISSING = "(missing)"
SAMPLES_PER_LEVEL = 3


def covariate_named(known: pd.DataFrame | None, name: str) -> str:
    if known is None or known.columns.empty:
        raise InputError(
            f"There is no covariate {name!r}: the label table has no other columns. Add it, and run again."
        )
    found = [name] if name in known else [each for each in known if each.casefold() == name.casefold()]
    if len(found) != 1:
        raise unknown("covariate", name, known)
    return found[0]


def _text_and_numbers(values: pd.Series) -> tuple[pd.Series, pd.Series]:
    """A run's measurements have been rewritten as plain numbers."""
    text = values.astype(object).where(values.notna(), "").astype(str)
    numbers = pd.to_numeric(text, errors="coerce")
    return text, numbers.where(np.isfinite(numbers))


def levels_of(values: pd.Series, is_measurement: bool) -> pd.Series:
    """A covariate as a few levels: a measurement is cut at its quartiles, and missing is a level of its own."""
    text, numbers = _text_and_numbers(values)
    if is_measurement and numbers.nunique() > 4:
        text = pd.qcut(numbers, 4, duplicates="drop").astype(str).where(text != "", "")
    return text.replace("", MISSING)


def encoded(covariates: pd.DataFrame, numeric: Collection[str]) -> pd.DataFrame:
    """A column for each measurement, with NaN where it is missing, and one for each level. No gene has such names."""
    columns: dict[str, pd.Series] = {}
    for name, values in covariates.items():
        text, numbers = _text_and_numbers(values)
        if name in numeric:
            columns |= {f"({name})": numbers, f"({name} = {MISSING})": text == ""}
            continue
        if not 1 < text.nunique() <= len(text) / SAMPLES_PER_LEVEL:
            count = "1 value" if text.nunique() == 1 else f"{text.nunique():,} values"
            raise InputError(
                f"Covariate {name!r} takes {count} in {len(text):,} samples, so no "
                f"effect can be learned for it. Merge its values, or leave it out; patients go in --group-column. "
                f"If it is a measurement, write plain numbers and add --numeric '{name}'."
            )
        columns |= {f"({name} = {level or MISSING})": text == level for level in sorted(set(text))}
    return pd.DataFrame(columns, covariates.index, dtype=np.float32)


def encoded_like(
    first: pd.DataFrame | None, names: list[str], known: pd.DataFrame | None
) -> pd.DataFrame | None:
    """Other samples' covariates in the first's columns, as far as they are known. A new level counts as average."""
    if first is None or known is None:
        return None
    columns: dict[str, pd.Series] = {}
    for name in names:
        matches = [each for each in known if str(each).casefold() == name.casefold()]
        if not matches:
            continue
        text, numbers = _text_and_numbers(known[matches[0]])
        if f"({name})" in first:
            columns |= {f"({name})": numbers, f"({name} = {MISSING})": numbers.isna()}
        else:
            own = [each for each in first if each.startswith(f"({name} = ")]
            levels = (f"({name} = " + text.replace("", MISSING) + ")").str.casefold()
            is_known = levels.isin([each.casefold() for each in own])
            columns |= {each: (levels == each.casefold()).where(is_known) for each in own}
    return pd.DataFrame(columns, known.index, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Standardiser:
    """A missing value becomes the training mean, and a level that training lacked has no effect."""

    centre: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray) -> Self:
        table = pd.DataFrame(columns)
        spread, is_level = table.std(ddof=0), table.isin([0, 1]).all()
        # A rare level keeps its small size, so that a penalty holds its effect back.
        weight = (1 / spread.mask(is_level, 0.5)).where(spread > 0, 0)
        return cls(table.mean().fillna(0).to_numpy(np.float32), weight.to_numpy(np.float32))

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        return np.nan_to_num((columns - self.centre) * self.weight)
