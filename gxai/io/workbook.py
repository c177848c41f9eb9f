"""Tables as an Excel workbook in which names stay text."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter

from gxai.io.safe_names import xml_text


def write_workbook(path: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    book = Workbook(write_only=True)
    try:
        _fill(book, tables)
        book.save(path)
    except OSError:
        for sheet in book:  # or each would print the error again when it is collected
            with suppress(Exception):
                sheet.close()
        raise


def _fill(book: Workbook, tables: Mapping[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        sheet = book.create_sheet(name)
        sheet.freeze_panes = "A2"
        sheet.auto_filter.ref = f"A1:{get_column_letter(table.shape[1])}{len(table) + 1}"
        for at, column in enumerate(table, start=1):
            texts = [column, *(value for value in table[column].head(100) if isinstance(value, str))]
            sheet.column_dimensions[get_column_letter(at)].width = min(100, max(8, *map(len, texts)) + 4)
        for row in [table.columns, *table.itertuples(index=False)]:
            sheet.append([_cell(sheet, value) for value in row])


def _cell(sheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return None if pd.isna(value) else value
    cell = WriteOnlyCell(sheet, xml_text(value))
    # Never a formula, and never a date, even after an edit.
    cell.data_type, cell.number_format = "s", "@"
    return cell
