"""Choosing samples by what the label table says of them."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some, unknown
from gxai.core.messages import note
from gxai.io.samples.cells import are_missing, are_unknown, numbers_of, value_key
from gxai.io.samples.labels import LabelTable
from gxai.io.text.numbers import is_number

# Conditions as text; or for each column, a value or several.
Where = str | Sequence[str] | Mapping[str, Any]

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FORMS = "Write --where as 'COLUMN=VALUE', or with !=, <, <=, > or >= in place of =."


@dataclass(frozen=True)
class Condition:
    column: str
    operator: str
    value: str

    @classmethod
    def of(cls, text: str) -> Self:
        """The first = decides, so that a column may be called age>60, and a value <5."""
        found = re.fullmatch(r"([^=]+?)([!<>]?=)(.*)", text) or re.fullmatch(r"(.+?)([<>])(.*)", text)
        if not found:
            raise InputError(f"Cannot read the condition {text!r}. {_FORMS}")
        return cls(*(part.strip() for part in found.groups()))

    def __str__(self) -> str:
        return f"{self.column} {self.operator} {self.value}"

    def holds(self, cells: pd.Series) -> np.ndarray:
        """A missing value is neither unequal to a value, nor more or less."""
        if self.operator in _ORDERS:
            return _ORDERS[self.operator](self._numbers(cells), self._bound()).to_numpy()
        known = cells.unique()
        if not (same := [each for each in known if value_key(each) == value_key(self.value)]):
            error = unknown(f"value in column {self.column!r} named", self.value, known)
            raise InputError(f"{error} {_FORMS}") if re.search(r"[=<>~!]", self.value) else error
        is_same = cells.isin(same)
        return (is_same if self.operator == "=" else ~is_same & ~are_missing(cells)).to_numpy()

    def _bound(self) -> float:
        if not is_number(self.value):
            raise InputError(f"{self.operator} compares numbers, and {self.value!r} is none. {_FORMS}")
        return float(numbers_of(pd.Series([self.value], ["--where"], name=self.column)).iloc[0])

    def _numbers(self, cells: pd.Series) -> pd.Series:
        if words := [each for each in cells[~are_unknown(cells)].unique() if not is_number(each)]:
            raise InputError(
                f"{self.operator} compares numbers, and column {self.column!r} holds {some(words)}. "
                "Write plain numbers there, or name each value to keep with =."
            )
        return numbers_of(cells)


def conditions_of(where: Where | None) -> list[Condition]:
    if not isinstance(where, Mapping):
        return [Condition.of(str(each)) for each in ([where] if isinstance(where, str) else where or ())]
    if empty := [name for name, values in where.items() if not np.size(values)]:
        raise InputError(f"`where` lists no value for {some(empty)}. Give one or more.")
    return [Condition(str(name), "=", str(each)) for name in where for each in np.atleast_1d(where[name])]


def chosen_rows(table: LabelTable, conditions: Sequence[Condition]) -> np.ndarray:
    """True for the rows that meet every condition. Of several = on one column, any will do."""
    met: dict[object, np.ndarray] = {"all": np.ones(len(table.cells), bool)}
    for condition in conditions:
        cells = table.cells[at := table.column(condition.column)].rename(condition.column)
        if not condition.column[-1].isalnum() and not table.names[at].endswith(condition.column[-1]):
            raise InputError(f"Cannot read the condition {str(condition)!r}. {_FORMS}")  # such as /= or ≥=
        key = at if condition.operator == "=" else condition
        met[key] = met.get(key, False) | condition.holds(cells)
        if condition.operator != "=" and (n_missing := are_missing(cells).sum()):
            note(f"{n_missing:,} rows have no {condition.column!r}, and so do not meet {str(condition)!r}.")
    is_chosen = np.logical_and.reduce(list(met.values()))
    if not is_chosen.any():
        raise InputError(f"No row of {table.source} meets every --where: {some(conditions)}. Change one.")
    if conditions:
        note(
            f"Kept {is_chosen.sum():,} of the {len(is_chosen):,} rows of {table.source}, by {some(conditions)}."
        )
    return is_chosen
