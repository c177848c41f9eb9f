"""Whether a covariate is a measurement, or has levels. `--adjust`, `--design` and `--covariate` all ask here."""

from collections.abc import Sequence

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.samples.cells import are_unknown, numbers_of
from gxai.io.text.numbers import is_number
from gxai.tasks.column_names import names_codes, names_libraries, names_measurement, names_patients
from gxai.tasks.covariates import SAMPLES_PER_LEVEL, covariate_named

_FEW_VALUES = 10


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


def with_plain_numerals(known: pd.DataFrame, numeric: Sequence[str]) -> pd.DataFrame:
    """The same for another cohort, whose columns may be spelt otherwise. Words stay, for the caller to judge."""
    known = known.copy()
    for name, cells in known.items():
        if name.casefold() in map(str.casefold, numeric):
            known.update(with_plain_numbers(cells[cells.map(is_number)].to_frame(), [name]))
    return known


def is_measurement(cells: pd.Series, stated: bool | None, is_tested: bool = False) -> bool:
    """The reading is always said. `is_tested` is for a design's tested term, such as a dose."""
    found = _is_plainly_measured(cells, is_tested) if stated is None else stated
    if found:
        reading = "a measurement (--categorical overrides)"
    else:
        reading = f"{cells[cells != ''].nunique():,} categories"
    note(f"Covariate {cells.name!r} is read as {reading}.")
    return found


def _is_plainly_measured(cells: pd.Series, is_tested: bool) -> bool:
    """Where the column does not show it, the user is asked."""
    given = cells[~are_unknown(cells)]
    is_numeral = given.map(is_number).astype(bool)
    if given[is_numeral].nunique() > _FEW_VALUES and 0.5 < is_numeral.mean() < 1:
        raise InputError(
            f"Covariate {cells.name!r} holds numbers, but also {some(given[~is_numeral].unique())}. Write those as "
            f"plain numbers, or leave their cells empty. If all are codes, add --categorical '{cells.name}'."
        )
    n_values = given.nunique()
    if not is_numeral.all() or n_values <= 2:  # two values mean the same either way
        return False
    named_code = names_codes(cells.name) or names_patients(cells.name) or names_libraries(cells.name)
    named_measurement = names_measurement(cells.name)
    if named_code and not named_measurement and n_values <= len(cells) / 2:
        return False
    if (numbers_of(given) % 1 != 0).any() or (is_tested and not named_code):
        return True
    # Levels allow for any effect, a straight line too, so they are safe wherever they are affordable.
    if n_values <= min(_FEW_VALUES, len(cells) / SAMPLES_PER_LEVEL):
        return False
    if named_measurement:
        return True
    raise InputError(
        f"Covariate {cells.name!r} holds {n_values:,} whole numbers, which could be a measurement or codes. Add "
        f"--categorical '{cells.name}' for batches, sites or dates, or --numeric '{cells.name}' for an amount."
    )
