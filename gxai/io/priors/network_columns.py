"""Which columns of an edge list hold the two genes, and the weight."""

import re

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.text.lines import FilePath
from gxai.io.text.names import name_key
from gxai.io.text.numbers import is_missing, is_mostly_numbers, is_number

_END = "(gene|node|protein|symbol|genesymbol|interactor|participant)"
_SOURCE_NAME = re.compile(rf"(source|from){_END}?|{_END}[1a]|tf|regulator")
_TARGET_NAME = re.compile(rf"(target|to){_END}?|{_END}[2b]")
WEIGHT_NAME = re.compile(r"(edge)?weights?|(combined)?score|confidence")
_SIGN_NAMES = [re.compile(each) for each in ("sign|mor", "weight", "mode|(modeof)?regulation|effect")]
_NOT_A_WEIGHT = re.compile(r"(adj)?[pq](adj|val|value)?|fdr|.*id|year|")
_CURE = "Name the columns 'source', 'target' and, if there is one, 'weight'."


def looks_like_network(names: list[str]) -> bool:
    """Whether these column names speak of an edge's two ends."""
    return None not in (_find(_SOURCE_NAME, names), _find(_TARGET_NAME, names))


def find_columns(
    path: FilePath, names: list[str], cells: pd.DataFrame, signed: bool = False
) -> tuple[bool, int, int, int | None]:
    """Whether `names` is a header, then the source, target and weight. `cells` starts with that row."""
    has_header = _is_header(names, cells.iloc[1:])
    cells = cells.iloc[int(has_header) :]
    if cells.empty:
        raise InputError(f"{path} has a header but no edges. Add one row per pair of genes.")
    cells = cells.loc[:, (cells != "").any()]
    columns = _named_columns(path, names, cells, signed) if has_header else _bare_columns(path, cells)
    return has_header, *columns


def _is_numeric(column: pd.Series) -> bool:
    return is_mostly_numbers(column.iloc[:100])


def _find(pattern: re.Pattern[str], names: list[str]) -> int | None:
    return next((at for at, name in enumerate(names) if pattern.fullmatch(name_key(name))), None)


def _is_header(names: list[str], cells: pd.DataFrame) -> bool:
    """Known names for both ends, or a word above numbers. TF alone is a gene."""
    if not names[0] or looks_like_network(names):
        return True
    words = [at for at, name in enumerate(names) if not is_number(name) and not is_missing(name)]
    return any(_is_numeric(cells[at]) for at in words)


def _bare_columns(path: FilePath, cells: pd.DataFrame) -> tuple[int, int, int | None]:
    columns = list(cells)
    if len(columns) == 2 and _is_numeric(cells[columns[0]]) == _is_numeric(cells[columns[1]]):
        return columns[0], columns[1], None
    if len(columns) == 3 and _is_numeric(cells[columns[2]]):
        return columns[0], columns[1], columns[2]
    raise InputError(f"Cannot tell the genes' columns in {path}, which starts {some(cells.iloc[0])}. {_CURE}")


def _named_columns(
    path: FilePath, names: list[str], cells: pd.DataFrame, signed: bool
) -> tuple[int, int, int | None]:
    source, target, weight = (_find(name, names) for name in (_SOURCE_NAME, _TARGET_NAME, WEIGHT_NAME))
    if signed:  # a confidence or a score has no sign
        weight = next((at for each in _SIGN_NAMES if (at := _find(each, names)) is not None), weight)
        if weight is None and any("inhibit" in name_key(name) for name in names):
            raise InputError(f"{path} has its signs in flags. Add a column 'weight', with 1 or -1.")
    # A filled column with no name holds row numbers.
    free = [at for at in cells if names[at] and at != weight]
    numeric = [at for at in free if _is_numeric(cells[at])]
    if source is None or target is None:
        text = [at for at in free if at not in numeric]
        ends = text or free[:2]
        source, target = ends if len(ends) == 2 else (None, None)
    if source is None or target is None or source not in cells or target not in cells:
        raise InputError(f"Cannot tell the genes' columns in {path} among {some(names, 12)}. {_CURE}")
    if weight is None:
        others = [at for at in numeric if at not in (source, target)]
        likely = [at for at in others if not _NOT_A_WEIGHT.fullmatch(name_key(names[at]))]
        if len(likely) > 1:
            raise InputError(
                f"Columns {some(names[at] for at in likely)} of {path} could be weights. {_CURE}"
            )
        weight = likely[0] if likely else None
    if weight not in cells:
        weight = None
    weighted = "no weights" if weight is None else f"weights from {names[weight]!r}"
    note(f"Edges in {path} join {names[source]!r} and {names[target]!r}, with {weighted}.")
    return source, target, weight
