"""Cells of text as numbers, with decimal points or decimal commas."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from gxai.core.errors import InputError

_MISSING = frozenset({"", "na", "n/a", "nan", "null", "#n/a", "<na>"})
_MARK_NAMES = {".": "point", ",": "comma"}
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class StoredNumber(str):
    """The text of a cell that a workbook holds as a number, so that its point is surely a decimal point."""


def is_missing(cell: str) -> bool:
    """Whether a cell says that there is no value."""
    return cell.strip().casefold() in _MISSING


def is_number(cell: str) -> bool:
    """Whether a cell holds a number, with either decimal mark."""
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    # Python reads 1_000 as a number, but in a table it is an id.
    return "_" not in cell and not is_missing(cell)


def is_mostly_numbers(cells: Iterable[str]) -> bool:
    present = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, present)) > len(present)


class NumberReader:
    """Reads the numbers of one file, and refuses to guess whether 1,234 or 1.234 is over a thousand."""

    def __init__(self, dtype: type = np.float32) -> None:
        self._dtype = dtype
        self._first_use: dict[str, str] = {}
        self._surely_decimal = False
        self._has_unmarked = False
        self._n_marked = 0

    def read(self, cells: list[str], place: Callable[[int], str]) -> np.ndarray:
        """The cells' values, NaN where missing. `place` says where a cell is, for messages."""
        joined = "".join(cells)
        marks = [mark for mark in _MARK_NAMES if mark in joined]
        values = self._convert([cell.replace(",", ".") for cell in cells] if "," in marks else cells, marks)
        if values is None or "_" in joined:
            at = next(at for at, cell in enumerate(cells) if not (is_missing(cell) or is_number(cell)))
            raise not_a_number(place(at), cells[at])
        if np.isinf(values).any():
            at = int(np.isinf(values).argmax())
            raise infinite(place(at), cells[at])
        for mark in marks:
            if mark not in self._first_use:
                at = next(at for at, cell in enumerate(cells) if mark in cell)
                self._first_use[mark] = f"{cells[at]!r} ({place(at)})"
        if not marks:
            self._has_unmarked = self._has_unmarked or not np.isnan(values).all()
        elif not self._surely_decimal:
            self._weigh(cells, marks[0])
        return values

    def check_marks(self) -> None:
        """Call after the last row: only the whole file tells what its commas and points mean."""
        if len(self._first_use) > 1:
            raise InputError(
                f"Numbers have both commas and points: {' and '.join(self._first_use.values())}. "
                "Save the file with one decimal mark and no thousands separators."
            )
        for mark, example in self._first_use.items():
            if not self._surely_decimal and (mark == "," or self._has_unmarked):
                raise InputError(
                    f"The {_MARK_NAMES[mark]} in {example} may mark decimals or thousands. Save the file "
                    "with no thousands separators or, if these are decimals, with four decimal places."
                )

    def _weigh(self, cells: list[str], mark: str) -> None:
        """One number such as 0,123 or 1,5 proves decimals. So does a long run with no bare 12 in it."""
        for cell in cells:
            if mark not in cell:
                self._has_unmarked = self._has_unmarked or not is_missing(cell)
            elif _MAYBE_THOUSANDS.fullmatch(cell.strip()) and not isinstance(cell, StoredNumber):
                self._n_marked += 1
            else:
                self._surely_decimal = True
                return
        self._surely_decimal = self._n_marked >= 10_000 and not self._has_unmarked

    def _convert(self, cells: list[str], marks: list[str]) -> np.ndarray | None:
        if not marks:
            with suppress(ValueError, OverflowError):  # counts parse several times faster as integers
                return np.array(cells, dtype=np.int64).astype(self._dtype)
        with np.errstate(over="ignore"):
            with suppress(ValueError):
                return np.array(cells, dtype=self._dtype)
            with suppress(ValueError):
                return np.array(["nan" if is_missing(cell) else cell for cell in cells], dtype=self._dtype)
        return None


def not_a_number(place: str, cell: str) -> InputError:
    """The error for text among numbers."""
    return InputError(
        f"{place}: {cell[:60]!r} is not a number. Write a plain number, with no thousands separator, "
        "or leave the cell empty if the value is missing."
    )


def infinite(place: str, cell: str) -> InputError:
    """The error for a value that no model can use."""
    return InputError(
        f"{place}: {cell!r} is infinite or too large. Write a finite number; "
        "if it is the logarithm of 0, use log2(x + 1) instead."
    )
