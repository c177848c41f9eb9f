"""What the cells of a label table say: nothing, a name in some spelling, or a number."""

import re
from itertools import compress

import numpy as np
import pandas as pd

from gxai.core.messages import note
from gxai.io.text.numbers import NumberReader

# "None", "null" and "-" are not here: they name real classes, such as untreated or receptor-negative.
MISSING = ("", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "'--")
# In any letter case: cBioPortal's markers (NULL_VALUES in its validateData.py), and then TCGA's others.
_BRACKETED = {"[not applicable]", "[not available]", "[pending]", "[discrepancy]", "[completed]", "[null]"}
_BRACKETED |= {"[not evaluated]", "[unknown]", "[not reported]"}
# Among numbers or events, these cannot be values either.
_UNKNOWN = re.compile(
    r"[\W_]*(unknown|not[\W_]?(reported|available)|missing|null|none)?[\W_]*", re.IGNORECASE
)
_NUMBERED = re.compile(r"(.*?)((?<!\w)-)?(\d*[.,]?\d+(?:e[-+]?\d+)?)(\D*)")  # text, sign, number and unit


def are_missing(cells: pd.Series) -> pd.Series:
    return cells.isin([each for each in cells.unique() if each in MISSING or each.casefold() in _BRACKETED])


def are_unknown(cells: pd.Series) -> pd.Series:
    return are_missing(cells) | cells.isin(list(filter(_UNKNOWN.fullmatch, cells.unique())))


def numbers_of(cells: pd.Series) -> pd.Series:
    """The one reader of outcomes, covariates and conditions. NaN where a cell says that there is no number."""
    reader, is_known = NumberReader(np.float64), ~are_unknown(cells).to_numpy()
    known, values = cells[is_known], np.full(len(cells), np.nan)
    column = f"Column {cells.name!r}"
    values[is_known] = reader.read(known.tolist(), lambda at: f"{column}, sample {known.index[at]!r}")
    reader.check_marks()
    return pd.Series(values, cells.index, name=cells.name)


def spelling_key(value: str) -> str:
    return "".join(value.casefold().split())


def value_key(value: object) -> str:
    """Also the same for 2 and 2.0. Three zeros may be thousands."""
    return re.sub(r"^([-+]?\d+)[.,](0{1,2}|0{4,})$", r"\1", spelling_key(str(value)))


def merge_spellings(values: pd.Series, name: str) -> pd.Series:
    """Values that differ only in case or spaces take their most frequent spelling."""
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    spelling = {value: usual.setdefault(spelling_key(value), value) for value in counts.index}
    if merged := [f"{value!r} into {kept!r}" for value, kept in spelling.items() if value != kept]:
        more = f" and {len(merged) - 5:,} more" if len(merged) > 5 else ""
        note(f"Merged spellings in column {name!r}: {', '.join(merged[:5])}{more}.")
    return values.map(spelling)


def in_numeric_order(levels: list[str]) -> list[str] | None:
    """Of levels that differ only in a number, such as 2 h and 10 h."""
    parts = [found for each in levels if (found := _NUMBERED.fullmatch(each.casefold()))]
    numbers = [float((each[2] or "") + each[3].replace(",", ".")) for each in parts]
    # A dose of 0 needs no unit.
    forms = {(each[1].strip(), each[4].strip()) for each in compress(parts, numbers)}
    if len(parts) < len(levels) or len(forms) > 1:
        return None
    return [levels[at] for at in np.argsort(numbers, kind="stable")]
