"""Telling a table of differential expression by its columns."""

import re
from collections.abc import Sequence

from gxai.core.errors import InputError
from gxai.io.text.names import name_key, names_annotation

_ROLES = {
    "log2_fold_change": re.compile(r"(avg)?log2?(fc|foldchanges?)"),
    "p": re.compile(r"p(val|vals|value)?"),
    "q": re.compile(r"padj|adjpval|fdr|pvalsadj|pvaladj|qval(ue)?"),
    "t": re.compile(r"t|stat|z|scores"),
    "level": re.compile(r"basemean|aveexpr|logcpm"),
}
_OTHERS = re.compile(r"b|f|lr|ci[lr]|names|group|cluster|pct.*|description")
_LEAST_SAMPLES, _MOST_COLUMNS = 4, 200


def result_columns(names: Sequence[object]) -> dict[str, int]:
    """Each role's position, or nothing unless there are a fold change and a p."""
    keys = [name_key(str(name)) for name in names] if len(names) <= _MOST_COLUMNS else []
    found = {
        role: at
        for role, pattern in _ROLES.items()
        for at, key in reversed(list(enumerate(keys)))
        if pattern.fullmatch(key)
    }
    return found if {"log2_fold_change", "p"} <= set(found) else {}


def is_only_results(names: Sequence[object]) -> bool:
    """Counts may stand beside the results, and are then read as usual."""
    keys = [name_key(str(name)) for name in names] if len(names) <= _MOST_COLUMNS else []
    roles = [role for role, pattern in _ROLES.items() if any(map(pattern.fullmatch, keys))]
    others = [
        key
        for key in keys
        if key
        and not names_annotation(key)
        and not any(each.fullmatch(key) for each in (*_ROLES.values(), _OTHERS))
    ]
    return bool(result_columns(names) or len(set(roles) - {"t"}) > 1) and len(others) < _LEAST_SAMPLES


def refuse_results(source: object, names: Sequence[object]) -> None:
    if is_only_results(names):
        raise InputError(f"{source} is a table of results, with no samples. Give it to `gxai interpret`.")
