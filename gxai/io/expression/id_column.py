"""Which column of an expression table holds the ids, and which others hold words."""

import re

from gxai.core.errors import InputError, some
from gxai.io.text.id_types import are_ensembl, are_gene_ids, are_sample_ids
from gxai.io.text.names import describes_genes, ends_in_id, names_ids, names_row_numbers
from gxai.io.text.numbers import is_missing, is_number
from gxai.io.text.table import Table

_FRACTION = re.compile(r"-?\d+[.,]\d+")

Column = tuple[str, ...]


def find_columns(table: Table, first_rows: list[list[str]]) -> tuple[int, list[int]]:
    """The position of the ids, and of the other columns that hold no expression values."""
    names, columns = table.names, list(zip(*first_rows, strict=True))
    if all(map(is_number, names[1:])) and (are_ensembl(names[:1]) or any(map(_FRACTION.fullmatch, names))):
        raise InputError(f"{table.source} starts with values, not a header. Add a row of column names.")
    text = [at for at, column in enumerate(columns) if _is_text(column)]
    # A table need not start in a spreadsheet's first column.
    first = next(at for at, column in enumerate(columns) if any(map(str.strip, (names[at], *column))))
    later = [at for at in text if at > first]
    name, column = "" if names_row_numbers(names[first]) else names[first], columns[first]
    if not name and later and [cell.strip() for cell in column[:2]] in (["0", "1"], ["1", "2"]):
        return later[0], [first, *later[1:]]  # after row numbers
    if not name or names_ids(name) or ends_in_id(name) or _are_ids(column):
        return first, later
    if first not in text or describes_genes(name) or len(set(column)) < len(column):
        for at in later:
            if names_ids(names[at]) or _are_ids(columns[at]):
                return at, [other for other in text if other != at]
    if describes_genes(name) or (first not in text and _are_values(column, names[first : first + 2])):
        raise InputError(
            f"The first column of {table.source}, {name!r}, holds values such as {some(column, 3)}. "
            "Put the gene or sample ids first, and name that column 'id'."
        )
    return first, later


def _is_text(cells: Column) -> bool:
    """Words, and no number. One word alone is more likely a slip in a column of numbers."""
    if any(map(is_number, cells)):
        return False
    return sum(not is_missing(cell) and any(map(str.isalpha, cell)) for cell in cells) > 1


def _are_ids(cells: Column) -> bool:
    return are_gene_ids(cells) or are_sample_ids(cells)


def _are_values(cells: Column, names: list[str]) -> bool:
    """Whole numbers may be ids, but not under a name like its neighbour's, such as S1 beside S2."""
    stems = {re.sub(r"\d+", "0", name) for name in names}
    return any(map(_FRACTION.fullmatch, cells)) or (len(stems) == 1 and all(map(is_number, cells)))
