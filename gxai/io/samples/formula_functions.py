"""The functions of a formula that must behave as R's do, or be held within limits. Importing this imports formulaic, which is slow."""

import re
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from gxai.core.errors import InputError, some, unknown
from gxai.io.samples.cells import in_numeric_order, value_key

_MOST_DEGREES = 30
# The contrasts whose meaning depends on the levels' order.
_IN_ORDER = re.compile("poly|helmert|diff", re.IGNORECASE)


def _levels_of(column: Any) -> pd.Series:
    column = pd.Series(column)
    if column.dtype == "category":
        return column
    names = column.map(lambda each: f"{each:.12g}" if isinstance(each, float) else str(each))
    return names.astype(pd.CategoricalDtype(names[column.sort_values().index].unique()))


def _named(column: pd.Series, level: object) -> str:
    known = {value_key(each): each for each in column.cat.categories}
    if str(level) not in column.cat.categories and value_key(level) not in known:
        raise unknown(f"level of {column.name}:", level, column.cat.categories)
    return str(level) if str(level) in column.cat.categories else known[value_key(level)]


def factor(column: Any, contrasts: Any = None, *, levels: Any = None, ordered: bool = False) -> Any:
    if isinstance(contrasts, Levels):  # R's second argument
        contrasts, levels = None, contrasts
    column, contrasts = _levels_of(column), TRANSFORMS["contr"].poly if ordered else contrasts
    known = list(column.cat.categories)
    if levels is not None:
        order = list(dict.fromkeys(_named(column, each) for each in levels))
        if unlisted := [each for each in known if each not in order]:
            raise InputError(
                f"The levels given for {column.name!r} leave out {some(unlisted)}. List every level, or leave those samples out with --where."
            )
        column = column.cat.reorder_categories(order)
    elif _IN_ORDER.search(getattr(contrasts, "__name__", type(contrasts).__name__)) and len(known) > 2:
        if (in_order := in_numeric_order(known)) is None:
            raise InputError(
                f"These contrasts need the levels of {column.name!r} in order, and {some(known)} do not show it. List them, as in levels=c('low', 'middle', 'high')."
            )
        column = column.cat.reorder_categories(in_order)
    return column if contrasts is None else TRANSFORMS["C"](column, contrasts)


def relevel(column: Any, ref: object) -> pd.Series:
    column = _levels_of(column)
    if not isinstance(ref, str):
        raise InputError(
            f"R takes ref={ref} as a position among the levels. Name the level in quotes, as in ref='{ref}'."
        )
    first = _named(column, ref)
    return column.cat.reorder_categories(sorted(column.cat.categories, key=lambda each: each != first))


class Levels(list):
    """R's c()."""

    def __init__(self, *values: Any) -> None:
        super().__init__(values)


def is_in(column: Any, levels: Any) -> pd.Series:
    column = _levels_of(column)
    return column.isin([_named(column, each) for each in (levels if isinstance(levels, list) else [levels])])


def _bounded(name: str) -> Callable[..., Any]:
    def transform(column: Any, *given: Any, **options: Any) -> Any:
        sizes = [*given[:1], *(options.get(key) for key in ("df", "degree", "levels"))]
        if any(isinstance(each, Real) and float(each) > _MOST_DEGREES for each in sizes):
            raise InputError(
                f"{name}() takes up to {_MOST_DEGREES} degrees of freedom, and fewer than the column has values. Three to five suit most curves."
            )
        return TRANSFORMS[name](column, *given, **options)

    return transform


FUNCTIONS: dict[str, Any] = {
    "C": factor,
    "ordered": lambda column, levels=None: factor(column, levels=levels, ordered=True),
    "relevel": relevel,
    "c": Levels,
    "is_in": is_in,
    "log": lambda column, base=np.e: np.log(column) / np.log(base),
    **{name: getattr(np, name) for name in ("sqrt", "log1p", "abs")},
    **{name: _bounded(name) for name in ("bs", "cr", "cs", "cc", "poly", "hashed")},
}
_KNOWN = {*FUNCTIONS, *TRANSFORMS, "min", "max", "int", "float", "range", "list", "round"}
_CURE = "Make it a column of the label table, or use factor, as.numeric, relevel, ordered, I, log, log2, sqrt, scale, poly or bs."
_OTHER_SPELLINGS = {
    "ns": "A natural spline is cr(x, df=3, constraints='center').",
    "interaction": "Write a:b, or a * b.",
    "offset": "Library sizes are allowed for already, so leave it out.",
}


def check_functions(names: list[str]) -> None:
    for name in names:
        if name not in _KNOWN and not name.startswith(("np.", "contr.")):
            raise InputError(f"A design has no function {name}(). {_OTHER_SPELLINGS.get(name, _CURE)}")
