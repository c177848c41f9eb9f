"""Gene sets with a row or a column each: which way they lie, and whether their second cells describe them."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import pairwise, zip_longest

from gxai.core.errors import InputError, some

Grid = list[list[str]]

_SHAPES = [
    re.compile(each)
    for each in (
        r"\d+",
        r"ENS[A-Z]*\d+.*",
        r"[A-Z][A-Z\d]*(orf\d+)?([-.][A-Z\d]+)?",
        r"[A-Z][a-z\d]{1,8}([-.]\w+)?",
        r"[a-z][a-z\d]{1,8}",
    )
]
_unnumbered = partial(re.sub, r"\d+$", "")
_HEAD = 200  # rows and columns that decide


def _shape(cell: str) -> int:
    """Genes of one file are spelt alike. -1 is no gene's spelling."""
    gene = re.split("[,;]", cell)[0]
    return next((at for at, each in enumerate(_SHAPES) if each.fullmatch(gene)), -1)


def _likeness(cells: Iterable[str], body: list[str]) -> float:
    """The share of the cells that are found among the genes, or spelt as they are. A series such as WP1, WP2 is of ids."""
    given, known = [each for each in cells if each], dict.fromkeys(body)  # in order, to settle a tie
    usual = Counter(map(_shape, known)).most_common(1)[0][0] if known else -1
    series = set(map(_unnumbered, given))
    is_series = len(given) > 1 and len(series) == 1 and series.isdisjoint(map(_unnumbered, known))
    alike = [
        each
        for each in set(given)
        if each in known or (_shape(each) == usual >= 0 and not is_series and each.upper() != "NA")
    ]
    return len(alike) / max(len(given), 1)


def _has_gaps(lines: Grid) -> bool:
    """But for the second cell, which may be an empty description."""
    return any(
        (not line[0] and any(line)) or any(not before and after for before, after in pairwise(line[2:]))
        for line in lines
    )


def _turned(grid: Grid) -> Grid:
    return list(map(list, zip_longest(*grid, fillvalue="")))


def in_rows(source: object, grid: Grid, suffix: str) -> Grid:
    """A row for each set. The suffix decides only where the cells do not."""
    start = next((at for at, row in enumerate(grid) if sum(map(bool, row)) > 1), 0)  # under any titles
    if [row[:1] for row in grid[start : start + 3]] == [[""], ["1"], ["2"]]:  # R's row numbers
        return _turned([row[1:] for row in grid[start:]])
    rows = [row[:_HEAD] for row in grid[start : start + _HEAD] if row]
    columns, body = _turned(rows), [cell for row in rows[1:] for cell in row[1:] if cell]
    if len(body) > 20 and {cell.upper() for cell in body} <= {"0", "1", "TRUE", "FALSE", "0.0", "1.0"}:
        raise InputError(
            f"{source} is a matrix of memberships. Give a row for each set and gene, headed 'source' and 'target'."
        )
    lead = _likeness(columns[0][1:], body) - _likeness(rows[0][1:], body) if columns else 0
    is_long = len(columns) == 2 and len(set(firsts := list(filter(None, columns[0])))) < 0.7 * len(firsts)
    if is_long or _has_gaps(rows) != _has_gaps(columns):  # a set's genes follow each other with no empty cell
        is_turned = not is_long and _has_gaps(rows) and lead > (0.5 if suffix == ".gmt" else -0.5)
    elif abs(lead) > 0.5 and (suffix not in (".gmt", ".gmx") or len(body) > 20):
        is_turned = lead > 0
    elif suffix in (".gmt", ".gmx") or len(rows) < 2:
        is_turned = suffix == ".gmx"
    elif len(columns) == 1:
        raise InputError(
            f"{source} is one list, and its first line may be a name or a gene. Put the set's name there, and end the file's name in .gmx."
        )
    else:
        raise InputError(
            f"Cannot tell whether the sets in {source} are rows, named {some(columns[0], 3)}, or columns, named {some(rows[0], 3)}. "
            "End the file's name in .gmt for rows, or in .gmx for columns. With a row for each set and gene, head those columns 'source' and 'target'."
        )
    return _turned(grid[start:]) if is_turned or (suffix == ".gmx" and lead > -0.5) else grid


def has_descriptions(sets: Grid) -> bool:
    """Without them, a set's second cell is its first gene."""
    head = [each for each in sets[:_HEAD] if len(each) > 2]
    seconds = [each[1] if each[1] not in each[0] and not each[1].isdigit() else "" for each in head]
    body = [cell for each in head for cell in each[2:] if cell]
    if head and all(each[1].isdigit() for each in head):  # a size, or an Entrez id
        are_sizes = all(int(each[1]) == sum(map(bool, each[2:])) for each in head)
        return are_sizes or not all(map(str.isdigit, body))
    return not (all(seconds) and _likeness(seconds, body) > 0.5)
