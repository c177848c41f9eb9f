"""Excel workbooks as rows of text, so that a sheet follows the same rules as any other table."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any

from gxai.core.errors import InputError, some
from gxai.io.text.layers import pick_layer
from gxai.io.text.limits import MOST_WORKBOOK_BYTES, check_limit
from gxai.io.text.lines import FilePath, existing_file, refusing_damage
from gxai.io.text.numbers import StoredNumber

_HEAD_ROWS = 100


def is_workbook(path: FilePath) -> bool:
    return Path(path).suffix.lower() in (".xlsx", ".xlsm")


def sheet_names(path: FilePath) -> list[str]:
    """The visible sheets that hold a table."""
    with _opened(path) as book:
        return _table_sheets(book)


def read_sheet(path: FilePath, sheet: str | None = None) -> Iterator[tuple[int, list[str]]]:
    """The numbers and cells of a sheet's rows that are not empty. A lone sheet need not be named."""
    with _opened(path) as book:
        names = _table_sheets(book) if sheet is None else [pick_layer(path, sheet, book.sheetnames)]
        if len(names) > 1:
            raise InputError(
                f"{path} has several sheets: {some(names, 12)}. Name the sheet of expression values with "
                "--layer; save any other input as a file of its own."
            )
        rows = chain.from_iterable(_rows(book[name]) for name in names)
        head = list(islice(rows, _HEAD_ROWS))
        # A workbook does not store the empty cells at the end of a row.
        width = max((len(cells) for _, cells in head), default=0)
        for number, cells in chain(head, rows):
            yield number, cells + [""] * (width - len(cells))


@contextmanager
def _opened(path: FilePath) -> Iterator[Any]:
    import openpyxl  # slow to import, and most runs read text

    file = existing_file(path)
    with refusing_damage(path, "Excel workbook", "Save it again as .xlsx, with no password."):
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_limit(path, size, MOST_WORKBOOK_BYTES, "bytes when unpacked")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        with closing(book):
            yield book


def _table_sheets(book: Any) -> list[str]:
    """A sheet of notes has no two cells side by side. It counts only where there is nothing else."""
    widths = {
        sheet.title: max((sum(map(bool, cells)) for _, cells in islice(_rows(sheet), _HEAD_ROWS)), default=0)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }
    return [name for name in widths if widths[name] > 1] or [name for name in widths if widths[name]]


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the table
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        cells = list(map(_text, values))
        if any(map(str.strip, cells)):
            yield number, cells


def _text(value: object) -> str:
    if isinstance(value, float):
        return StoredNumber(repr(value).removesuffix(".0"))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)
