"""Finding a table's header, under whatever was written above it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import median_high

import pandas as pd

from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.io.numbers import is_number
from gxai.io.rows import Row, peek, read_rows
from gxai.io.text import FilePath


@dataclass(frozen=True)
class Table:
    """Column names, "" where a column has none, and the rows below them. Rows can be read once."""

    source: str
    separator: str
    header: Row
    rows: Iterator[Row]

    def cells(self, row: Row) -> list[str]:
        """A row's cells, up to the header's width."""
        width = len(self.header.cells)
        if any(map(str.strip, row.cells[width:])):
            raise InputError(
                f"{self.source}, line {row.line}: the row has {_span(row):,} cells, but the header on line "
                f"{self.header.line} has {width:,}. Name every column, and quote cells that hold a separator."
            )
        return row.cells[:width]

    def text(self) -> pd.DataFrame:
        """The rows as text, indexed by line, with columns by position. Absent cells are ""."""
        rows = {row.line: [tidy(cell) for cell in self.cells(row)] for row in self.rows}
        frame = pd.DataFrame(list(rows.values()), index=list(rows), dtype=object)
        return frame.reindex(columns=range(len(self.header.cells))).astype(object).where(pd.notna, "")


def tidy(cell: str) -> str:
    """A name without spaces around it, and with one spelling of each accent."""
    return unicodedata.normalize("NFC", cell.strip())


def name_key(name: str) -> str:
    """A column name without case, spaces and punctuation, to compare with the names that tools write."""
    return re.sub(r"[\W_]", "", name.casefold())


def read_table(path: FilePath) -> Table:
    """A delimited file from its header on. In a file with no header, the first row stands in for it."""
    separator, rows = read_rows(path)
    head, rows = peek(rows)
    body = [row for row in head if not row.cells[0].startswith("#")]
    if not body:
        raise InputError(f"{path} is empty. Export or download it again.")
    if max(map(_span, body)) < 2:
        raise InputError(f"{path} has one column only. Separate its columns with commas or tabs.")
    width = max(2, median_high(map(_span, body[len(body) // 2 :])))
    start = next((at for at in range(len(head)) if _is_header(head, at, width)), head.index(body[0]))
    if start:
        note(f"Skipped the text above line {head[start].line} of {path}.")
    below = head[start + 1 :]
    header = Row(head[start].line, _column_names(path, head[start], below, width))
    return Table(str(path), separator, header, islice(rows, start + 1, None))


def _span(row: Row) -> int:
    """The number of cells, up to the last filled one."""
    return next(at for at in range(len(row.cells), 0, -1) if row.cells[at - 1].strip())


def _has_numbers(row: Row) -> bool:
    return any(map(is_number, row.cells[1:]))


def _is_header(head: list[Row], at: int, width: int) -> bool:
    """Titles and comments are narrower than the table. R's header is too, but by one cell only."""
    row, below = head[at], head[at + 1 : at + 3]
    if row.cells[0].startswith("#"):
        # "#node1" starts a header, but a block of such rows describes the header below it.
        marked = [each for each in head if re.match(r"#\w", each.cells[0]) and _span(each) >= width]
        return marked == [row]
    if _span(row) >= width:
        return 2 * sum(bool(cell.strip()) for cell in row.cells) >= width
    if _span(row) < width - 1 or not below or below[0].line > row.line + 1:
        return False
    if width == 2 and len(row.cells) >= len(below[0].cells):
        return False
    is_above_header = len(below) == 2 and not _has_numbers(below[0]) and _has_numbers(below[1])
    return len(below[0].cells) >= width and not (is_above_header and _span(below[0]) >= width)


def _column_names(path: FilePath, header: Row, below: list[Row], width: int) -> list[str]:
    names = [tidy(cell) for cell in header.cells]
    names[0] = names[0].removeprefix("#")
    if _span(header) >= width:
        return names
    if all(len(row.cells) > len(names) for row in below):
        return ["", *names]  # R names every column but the first
    if all(_span(row) == width for row in below):
        raise InputError(
            f"{path}, line {header.line}: the last column has no name. Name it, or, if the names sit "
            "one column too far left, as when a spreadsheet saves a table from R, move them right."
        )
    return names
