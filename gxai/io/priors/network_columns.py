"""Which columns of an edge list hold the two genes, and the weight."""

import re

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.text.lines import FilePath
from gxai.io.text.names import name_key
from gxai.io.text.numbers import is_mostly_numbers, is_number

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
) -> tuple[int, int, int | None]:
    """The source, target and weight. `cells` starts with the row `names`, which is a header if it names both ends."""
    source, target = _find(_SOURCE_NAME, names), _find(_TARGET_NAME, names)
    if source is None or target is None:
        return _bare_columns(path, cells.loc[:, (cells != "").any()])
    if len(cells) == 1:
        raise InputError(f"{path} has a header but no edges. Add one row per pair of genes.")
    weight = _weight_column(path, names, cells.iloc[1:].drop(columns=[source, target]), signed)
    weighted = "no weights" if weight is None else f"weights from {names[weight]!r}"
    note(f"Edges in {path} join {names[source]!r} and {names[target]!r}, with {weighted}.")
    return source, target, weight


def _find(pattern: re.Pattern[str], names: list[str]) -> int | None:
    return next((at for at, name in enumerate(names) if pattern.fullmatch(name_key(name))), None)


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
    weight = _find(WEIGHT_NAME, names)
    if signed:  # a confidence or a score has no sign
        weight = next((at for each in _SIGN_NAMES if (at := _find(each, names)) is not None), weight)
        if weight is None and any("inhibit" in name_key(name) for name in names):
            raise InputError(f"{path} has its signs in flags. Add a column 'weight', with 1 or -1.")
    if weight is not None:
        return weight if cells[weight].any() else None
    numeric = [at for at in cells if is_mostly_numbers(cells[at].iloc[:100])]
    likely = [at for at in numeric if not _NOT_A_WEIGHT.fullmatch(name_key(names[at]))]
    if len(likely) > 1:
        raise InputError(f"Columns {some(names[at] for at in likely)} of {path} could be weights. {_CURE}")
    return next(iter(likely), None)
