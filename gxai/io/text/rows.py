"""Delimited text, or a sheet of a workbook, as rows of cells.

Rows are streamed with the csv module. pandas would rename repeated columns, pad cut rows without a
word and lose the line numbers, and it needs more time and memory for a table 60,000 genes wide.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, starmap
from typing import NamedTuple

from gxai.core.errors import InputError
from gxai.io.text.excel import is_workbook, read_sheet
from gxai.io.text.lines import FilePath, existing_file, read_lines

# How many rows decide a table's layout.
HEAD_ROWS = 50
# Of a very wide table, 50 rows would fill the memory.
_HEAD_CELLS, _LEAST_HEAD_ROWS = 5_000_000, 4
_SEPARATORS = "\t;,|"


class Row(NamedTuple):
    """The cells of one row, and the line of the file on which it starts."""

    line: int
    cells: list[str]


def read_rows(path: FilePath, sheet: str | None = None) -> Iterator[Row]:
    """A file's rows that are not empty. `sheet` chooses in a workbook that has several."""
    if is_workbook(existing_file(path)):
        return starmap(Row, read_sheet(path, sheet))
    return rows_of(path, read_lines(path))


def rows_of(path: FilePath, lines: Iterator[str]) -> Iterator[Row]:
    """The rows in a file's lines."""
    head: list[str] = []
    telling: list[str] = []
    for line in lines:
        head.append(line)
        if line.strip() and not line.startswith("#"):
            telling.append(line)
        if len(telling) == HEAD_ROWS:
            break
    separator, lines = _find_separator(telling), chain(head, lines)
    if separator == "\t" and any(line.startswith("!Series_") for line in head):
        # GEO quotes its descriptions, but does not escape the quotation marks in them.
        lines = (line.replace('"', "") for line in lines)
    return _split(path, lines, separator)


def peek(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    """The first rows, and all rows still to be read."""
    head, n_cells = [], 0
    for row in islice(rows, HEAD_ROWS):
        head.append(row)
        n_cells += len(row.cells)
        if n_cells > _HEAD_CELLS and len(head) >= _LEAST_HEAD_ROWS:
            break
    return head, chain(head, rows)


def count_rows(path: FilePath, most: int, after_line: int = 0) -> int:
    """Up to `most` of the rows that follow. 0 for a workbook, and for a pipe, which can be read only once."""
    if is_workbook(path) or not existing_file(path).is_file():
        return 0
    lines = islice(read_lines(path), after_line, after_line + most)
    return sum(line.lstrip(_SEPARATORS + " ")[:1] not in "\n#!" for line in lines)


def _find_separator(lines: list[str]) -> str:
    """The separator that cuts most lines into the same number of cells."""
    unquoted = [re.sub(r'"[^"]*"', "x", line).strip(" \n") for line in lines]

    def agreeing_lines(separator: str) -> int:
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        return max(counts.values(), default=0)

    best = max(_SEPARATORS, key=agreeing_lines)
    # Spaces occur inside names, so they separate only where nothing else does.
    is_common = 2 * sum(best in line for line in unquoted) >= len(lines)
    return best if is_common or agreeing_lines(best) >= agreeing_lines(" ") else " "


def _split(path: FilePath, lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{path}, line {line}: a quotation mark does not enclose a whole cell. Close or remove it."
        ) from None
