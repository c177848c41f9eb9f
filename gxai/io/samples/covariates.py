"""Whether a covariate is a measurement, or has levels. `--adjust` and `--covariate` both ask here."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.core.scale import rescaled, resolve_scale
from gxai.io.samples.cells import are_unknown, numbers_of
from gxai.io.text.numbers import is_number
from gxai.tasks.column_names import names_codes, names_measurement
from gxai.tasks.covariates import SAMPLES_PER_LEVEL, covariate_named
from gxai.tasks.dataset import Dataset
from gxai.tasks.patients import per_patient

_FEW_VALUES = 10
_DATE_OR_PADDED = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?|0\d+")


def covariates_named(known: pd.DataFrame | None, names: Sequence[str]) -> list[str]:
    """As the table spells them, each once."""
    given = [names] if isinstance(names, str) else names
    return list(dict.fromkeys(covariate_named(known, name) for name in given))


def stated_kinds(
    known: pd.DataFrame | None, numeric: Sequence[str], categorical: Sequence[str]
) -> dict[str, bool]:
    """For each column that the user has spoken of, whether it is a measurement."""
    numeric, categorical = covariates_named(known, numeric), covariates_named(known, categorical)
    if both := set(numeric) & set(categorical):
        raise InputError(f"{some(sorted(both))} cannot be both --numeric and --categorical. Keep one.")
    return dict.fromkeys(numeric, True) | dict.fromkeys(categorical, False)


def as_text(values: pd.Series) -> pd.Series:
    return values.astype(object).where(values.notna(), "").astype(str)


def with_plain_numbers(known: pd.DataFrame, numeric: Sequence[str]) -> pd.DataFrame:
    """Those columns rewritten so that nothing is left to guess."""
    return known.assign(**{name: as_text(numbers_of(known[name])).str.removesuffix(".0") for name in numeric})


def check_numbers(known: pd.DataFrame, numeric: Sequence[str]) -> None:
    """Refuse a 1,200 in those columns of another cohort. Their words are for the caller to judge."""
    for name, cells in known.items():
        if name.casefold() in map(str.casefold, numeric):
            numbers_of(cells[cells.map(is_number)])


def is_measurement(cells: pd.Series, stated: bool | None, data: Dataset) -> bool:
    """The reading is always said."""
    found, reason = (stated, "as stated") if stated is not None else _guessed(cells, data)
    kind = "a measurement" if found else f"{cells[cells != ''].nunique():,} categories"
    if reason and stated is None:
        reason += f"; --{'categorical' if found else 'numeric'} overrides"
    note(f"Covariate {cells.name!r} is read as {kind}{f' ({reason})' if reason else ''}.")
    return found


def _guessed(cells: pd.Series, data: Dataset) -> tuple[bool, str]:
    given = cells[~are_unknown(cells)]
    is_numeral = given.map(is_number).astype(bool)
    if given.empty or not is_numeral.all():
        if given[is_numeral].nunique() > _FEW_VALUES and is_numeral.mean() > 0.5:
            raise InputError(
                f"Covariate {cells.name!r} holds numbers, but also {some(given[~is_numeral].unique())}. Write those as "
                f"plain numbers, or leave their cells empty. If all are codes, add --categorical '{cells.name}'."
            )
        return False, ""
    named_code, named_measurement = names_codes(cells.name), names_measurement(cells.name)
    n_values, has_repeats = given.nunique(), given.nunique() <= len(cells) / SAMPLES_PER_LEVEL
    if n_values <= 2:
        return False, "two values mean the same either way"
    if all(map(_DATE_OR_PADDED.fullmatch, given.unique())):
        return False, "its numbers look like dates or codes"
    if named_code and not named_measurement and has_repeats:
        return False, "by its name"
    numbers = numbers_of(given)
    if (numbers % 1 != 0).any():
        return True, "it has fractions"
    # Levels allow for any effect, a straight line too, so they are safe wherever they are affordable.
    if has_repeats and n_values <= _FEW_VALUES:
        return False, "it has few values"
    if named_measurement and not named_code:
        return True, "by its name"
    if has_repeats and numbers.min() <= 1 and numbers.max() < 1.2 * n_values and not named_measurement:
        return False, "its numbers count up from the start"
    if _jumps_between_values(numbers, data):
        raise InputError(
            f"Covariate {cells.name!r} holds {n_values:,} whole numbers, which could be a measurement or codes. It matters, "
            f"since genes jump from one to the next. Add --categorical '{cells.name}' for batches, sites or dates, or "
            f"--numeric '{cells.name}' for an amount."
        )
    return True, "no gene jumps from one number to the next"


def _jumps_between_values(numbers: pd.Series, data: Dataset) -> bool:
    """The F test of lack of fit: whether each number's own mean explains genes better than a smooth curve does."""
    values, rows = data.frame.to_numpy(np.float32), data.frame.index.get_indexer(numbers.index)
    values = rescaled(values[rows], resolve_scale(data.scale, values), True)
    codes, distinct = pd.factorize(numbers, sort=True)
    # A patient's samples share their age, and much else.
    units = rows if data.groups is None else pd.factorize(data.groups.iloc[rows])[0] * len(distinct) + codes
    ranks = scipy.stats.rankdata(per_patient(np.nan_to_num(values), units), axis=0)
    codes = per_patient(codes.astype(float), units).round().astype(int)
    curve = np.vander(scipy.stats.zscore(distinct.to_numpy()[codes]), min(4, len(distinct) - 1))
    n_between, n_within = len(distinct) - curve.shape[1], len(codes) - len(distinct)
    if n_within < 1:
        return False
    basis = np.linalg.qr(curve)[0]
    means = pd.DataFrame(ranks).groupby(codes).mean().to_numpy()[codes]
    between = np.square(means - basis @ (basis.T @ means)).sum(axis=0)
    within = np.square(ranks - means).sum(axis=0)
    p = scipy.stats.f.sf(between / n_between / np.maximum(within / n_within, 1e-9), n_between, n_within)
    return bool((scipy.stats.false_discovery_control(p) < 0.01).sum() >= 3)
