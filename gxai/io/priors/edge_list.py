"""Networks as tables with a row per edge: which columns hold the two genes, and the weight."""

from dataclasses import replace
from itertools import chain, islice

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.priors.directions import note_directions
from gxai.io.priors.pairs import read_pairs
from gxai.io.text.lines import FilePath
from gxai.io.text.names import find_column, name_test
from gxai.io.text.numbers import is_mostly_numbers, is_number
from gxai.io.text.table import read_table

_HEAD_ROWS = 10_000
_END = "(gene|node|protein|symbol|genesymbol|interactor|participant)"
_SOURCE = f"(source|from){_END}?|{_END}[1a]|tf|regulator"
_TARGET = f"(target|to){_END}?|{_END}[2b]"
WEIGHT = "(edge)?weights?|(combined)?score|confidence"
# A confidence or a score has no sign, so it comes last.
_SIGNED_WEIGHTS = ("sign|mor", "weight", "mode|(modeof)?regulation|effect", WEIGHT)
_is_no_weight = name_test("(adj)?[pq](adj|val|value)?|fdr|.*id|year|")
_CURE = "Name the columns 'source', 'target' and, if there is one, 'weight'."


def read_edge_list(path: FilePath) -> pd.DataFrame:
    """Source, target and weight, row for row."""
    table = read_table(path)
    head = list(islice(table.rows, _HEAD_ROWS))
    first_cells = replace(table, rows=iter(head)).text()
    source, target, weight = find_columns(path, table.names, first_cells)
    table.rows = chain(head, table.rows)
    if looks_like_network(table.names):
        note_directions((name, first_cells[at][1:]) for at, name in enumerate(table.names))
    else:
        table.rows = table.with_header()
    return read_pairs(table, source, target, weight, "one of its two genes", "edge")


def looks_like_network(names: list[str]) -> bool:
    """Whether these column names speak of an edge's two ends."""
    return None not in (find_column(names, _SOURCE), find_column(names, _TARGET))


def find_columns(
    path: FilePath, names: list[str], cells: pd.DataFrame, signed: bool = False
) -> tuple[int, int, int | None]:
    """The source, target and weight. `cells` starts with the row `names`, which is a header if it names both ends."""
    source, target = find_column(names, _SOURCE), find_column(names, _TARGET)
    if source is None or target is None:
        return _bare_columns(path, cells.loc[:, (cells != "").any()])
    if len(cells) == 1:
        raise InputError(f"{path} has a header but no edges. Add one row per pair of genes.")
    weight = _weight_column(path, names, cells.iloc[1:].drop(columns=[source, target]), signed)
    weighted = "no weights" if weight is None else f"weights from {names[weight]!r}"
    note(f"Edges in {path} join {names[source]!r} and {names[target]!r}, with {weighted}.")
    return source, target, weight


def _bare_columns(path: FilePath, cells: pd.DataFrame) -> tuple[int, int, int | None]:
    """A word above numbers is a header with other names."""
    columns, first = list(cells), cells.iloc[0]
    is_numeric = [is_mostly_numbers(cells[at].iloc[:100]) for at in columns]
    if first.all() and is_numeric == list(map(is_number, first)):
        if is_numeric in ([False, False], [True, True]):
            return columns[0], columns[1], None
        if is_numeric[2:] == [True]:
            return columns[0], columns[1], columns[2]
    raise InputError(f"Cannot tell the genes' columns in {path}, which starts {some(first, 12)}. {_CURE}")


def _weight_column(path: FilePath, names: list[str], cells: pd.DataFrame, signed: bool) -> int | None:
    weight = find_column(names, *_SIGNED_WEIGHTS) if signed else find_column(names, WEIGHT)
    if signed and weight is None and find_column(names, ".*inhibit.*") is not None:
        raise InputError(f"{path} has its signs in flags. Add a column 'weight', with 1 or -1.")
    if weight is not None:
        return weight if cells[weight].any() else None
    numeric = [at for at in cells if is_mostly_numbers(cells[at].iloc[:100])]
    likely = [at for at in numeric if not _is_no_weight(names[at])]
    if len(likely) > 1:
        raise InputError(f"Columns {some(names[at] for at in likely)} of {path} could be weights. {_CURE}")
    return next(iter(likely), None)
