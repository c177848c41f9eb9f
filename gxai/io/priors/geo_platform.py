"""GEO's platform files: a table under any number of remarks, and in a family file among other tables."""

import re
from collections.abc import Iterator
from itertools import islice

from gxai.io.text.excel import is_workbook
from gxai.io.text.lines import FilePath, read_lines
from gxai.io.text.rows import HEAD_ROWS, Row, read_rows, rows_of

_REMARK = re.compile(r'"?([!^]|#[^\t]* =)')
_SIGN = re.compile(r'"?(\^(database|platform|annotation)|!(platform|annotation)_|#ID =)', re.IGNORECASE)
_TABLE_EDGE = re.compile(r'"?!(\w+)_table_(begin|end)', re.IGNORECASE)


def is_platform(path: FilePath) -> bool:
    return not is_workbook(path) and any(map(_SIGN.match, islice(read_lines(path), HEAD_ROWS)))


def rows_without_remarks(path: FilePath) -> Iterator[Row]:
    """The rows of a platform's table. A file with no remarks is read like any other."""
    if is_workbook(path):
        return (row for row in read_rows(path) if not _REMARK.match(row.cells[0]))
    return rows_of(path, _table_lines(path))


def _table_lines(path: FilePath) -> Iterator[str]:
    """Other lines are emptied, so that messages count lines as the file does."""
    has_remarks = is_other_table = False
    for line in read_lines(path):
        if edge := _TABLE_EDGE.match(line):
            is_own, begins = edge[1].lower() == "platform", edge[2].lower() == "begin"
            if is_own and not begins:
                return
            is_other_table = begins and not is_own
        if is_other_table or _REMARK.match(line):
            has_remarks = True
            yield "\n"
        else:
            # GEO does not escape the quotation marks in a gene's description.
            yield line.replace('"', "") if has_remarks and "\t" in line else line
