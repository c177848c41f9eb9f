"""Finding a table's header, under whatever was written above it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from statistics import median_high

import pandas as pd

from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.io.text.limits import check_limit, check_shape
from gxai.io.text.lines import FilePath
from gxai.io.text.names import names_ids, tidy
from gxai.io.text.numbers import is_number
from gxai.io.text.rows import Row, peek, read_rows


@dataclass
class Table:
    """A header's line and names, "" where a column has none, and the rows below it. Rows can be read once."""

    source: str
    line: int
    names: list[str]
    rows: Iterator[Row]

    def head(self) -> list[Row]:
        """The first rows, which are not used up."""
        head, self.rows = peek(self.rows)
        return head

    def with_header(self) -> Iterator[Row]:
        """The rows, for a table whose first row is no header after all."""
        return chain([Row(self.line, self.names)], self.rows)

    def cells(self, row: Row) -> list[str]:
        """A row's cells, as many as the header has. Absent ones are ""."""
        width = len(self.names)
        if len(row.cells) == width:
            return row.cells
        if any(map(str.strip, row.cells[width:])):
            raise InputError(
                f"{self.source}, line {row.line}: the row has {_span(row):,} cells, but the header on line "
                f"{self.line} has {width:,}. Name every column, and quote cells that hold a separator."
            )
        return row.cells[:width] + [""] * (width - len(row.cells))

    def whole(self, row: Row) -> list[str]:
        """The same, where only separators at the row's very end may be absent."""
        if any(self.names[len(row.cells) :]):
            raise InputError(
                f"{self.source}, line {row.line}: row {row.cells[0][:60]!r} ends after {len(row.cells):,} of "
                f"{len(self.names):,} cells. Complete or remove it, and check that the file was not cut short."
            )
        return self.cells(row)

    def text(self, most_cells: int | None = None) -> pd.DataFrame:
        """The header and the rows as text, indexed by line, with columns by position."""
        lines, rows, name = [], [], lru_cache(2**16)(tidy)
        for row in self.with_header():
            lines.append(row.line)
            rows.append(tuple(map(name, self.cells(row))))
            if most_cells:
                check_limit(self.source, len(rows) * len(self.names), most_cells, "cells")
        return pd.DataFrame(rows, index=lines, dtype=object)


def read_table(path: FilePath) -> Table:
    """A delimited file from its header on. In a file with no header, the first row stands in for it."""
    return find_table(path, read_rows(path))


def find_table(path: FilePath, rows: Iterator[Row]) -> Table:
    """The table in a file's rows."""
    head, rows = peek(rows)
    body = [row for row in head if not row.cells[0].startswith("#")]
    if not body:
        raise InputError(f"{path} is empty. Export or download it again.")
    widest = max(map(_span, body))
    check_shape(path, 1, widest - 1)
    if widest < 2:
        raise InputError(f"{path} has one column only. Separate its columns with commas or tabs.")
    width = max(2, median_high(map(_span, body[len(body) // 2 :])))
    start = next((at for at in range(len(head)) if _is_header(head, at, width)), head.index(body[0]))
    if start:
        note(f"Skipped the text above line {head[start].line} of {path}.")
    names = _column_names(path, head[start], head[start + 1 :], width)
    return Table(str(path), head[start].line, names, islice(rows, start + 1, None))


def _span(row: Row) -> int:
    """The number of cells, up to the last filled one."""
    return next(at for at in range(len(row.cells), 0, -1) if row.cells[at - 1].strip())


def _has_numbers(row: Row) -> bool:
    return any(map(is_number, row.cells[1:]))


def _is_header(head: list[Row], at: int, width: int) -> bool:
    """Titles and comments are narrower than the table."""
    row, below = head[at], head[at + 1 : at + 3]
    if row.cells[0].startswith("#"):
        # "#node1" starts a header, but a block of such rows describes the header below it.
        marked = [each for each in head if each.cells[0].startswith("#") and _span(each) >= width]
        is_prose = row.cells[0].startswith("# ") and not (below and _has_numbers(below[0]))
        return marked == [row] and not is_prose and not (below and names_ids(below[0].cells[0]))
    if _span(row) >= width:
        return 2 * sum(bool(cell.strip()) for cell in row.cells) >= width
    return _span(row) == width - 1 and _is_short_header(row, below, width)


def _is_short_header(row: Row, below: list[Row], width: int) -> bool:
    """R's header is one cell short, like some titles. Unlike them, it has data directly below."""
    if not below or below[0].line > row.line + 1 or len(below[0].cells) < width:
        return False
    if width == 2 and (len(row.cells) >= len(below[0].cells) or " " in row.cells[0].strip()):
        return False
    is_words_over_numbers = len(below) == 2 and not _has_numbers(below[0]) and _has_numbers(below[1])
    return not names_ids(below[0].cells[0]) and not (is_words_over_numbers and _span(below[0]) >= width)


def _column_names(path: FilePath, header: Row, below: list[Row], width: int) -> list[str]:
    names = [tidy(cell) for cell in header.cells]
    names[0] = names[0].lstrip("# ")
    if _span(header) >= width:
        return names
    if len(names) < width or all(len(row.cells) > len(names) for row in below):
        return ["", *names]  # R names every column but the first
    if all(_span(row) == width for row in below):
        raise InputError(
            f"{path}, line {header.line}: the last column has no name. Name it, or, if the names sit "
            "one column too far left, as when a spreadsheet saves a table from R, move them right."
        )
    return names
