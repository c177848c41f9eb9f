"""Cells of text as numbers, with decimal points or decimal commas."""

import re
from collections.abc import Callable

import numpy as np

from gxai.core.errors import InputError

_MISSING = frozenset({"", "na", "n/a", "nan", "null", "#n/a", "<na>"})
_MARK_NAMES = {".": "point", ",": "comma"}
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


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


class NumberReader:
    """Reads the numbers of one file, and refuses to guess whether 1,234 is more than a thousand."""

    def __init__(self, separator: str, dtype: type = np.float32) -> None:
        self._dtype = dtype
        # Spreadsheets that separate cells with semicolons write a thousand as 1.000.
        self._surely_decimal = set() if separator == ";" else {"."}
        self._first_use: dict[str, str] = {}

    def read(self, cells: list[str], place: Callable[[int], str]) -> np.ndarray:
        """The cells' values, NaN where missing. `place` says where a cell is, for messages."""
        joined = "".join(cells)
        for mark in _MARK_NAMES:
            if mark in joined:
                self._observe(mark, cells, place)
        values = self._convert([cell.replace(",", ".") for cell in cells] if "," in joined else cells)
        if values is None or "_" in joined:
            at = next(at for at, cell in enumerate(cells) if not (is_missing(cell) or is_number(cell)))
            raise not_a_number(place(at), cells[at])
        if np.isinf(values).any():
            at = int(np.isinf(values).argmax())
            raise infinite(place(at), cells[at])
        return values

    def check_marks(self) -> None:
        """Call after the last row: only the whole file tells what its commas and points mean."""
        if len(self._first_use) > 1:
            raise InputError(
                f"Numbers have both commas and points: {' and '.join(self._first_use.values())}. "
                "Save the file with one decimal mark and no thousands separators."
            )
        for mark in self._first_use.keys() - self._surely_decimal:
            raise InputError(
                f"The {_MARK_NAMES[mark]} in {self._first_use[mark]} may mark decimals or thousands. "
                "Save the file with commas or tabs between cells, decimal points and no thousands separators."
            )

    def _observe(self, mark: str, cells: list[str], place: Callable[[int], str]) -> None:
        if mark not in self._first_use:
            at = next(at for at, cell in enumerate(cells) if mark in cell)
            self._first_use[mark] = f"{cells[at]!r} ({place(at)})"
        if mark not in self._surely_decimal and any(
            mark in cell and not _MAYBE_THOUSANDS.fullmatch(cell.strip()) for cell in cells
        ):
            self._surely_decimal.add(mark)

    def _convert(self, cells: list[str]) -> np.ndarray | None:
        with np.errstate(over="ignore"):
            try:
                return np.array(cells, dtype=self._dtype)
            except ValueError:
                marked = ["nan" if is_missing(cell) else cell for cell in cells]
            try:
                return np.array(marked, dtype=self._dtype)
            except ValueError:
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
