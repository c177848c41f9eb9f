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
# What else such tables have, and no sample is called.
_OTHERS = r"b|f|lr|ci[lr]|names|group|cluster|pct.*|description"
_RESULT = re.compile("|".join([_OTHERS, *(each.pattern for each in _ROLES.values())]))
_LEAST_SAMPLES = 4


def _keys(names: Sequence[object]) -> list[str]:
    """None of a table that is too wide to be one of results."""
    return [name_key(str(name)) for name in names] if len(names) <= 200 else []


def _roles(keys: list[str]) -> dict[str, int]:
    places = {role: [at for at, key in enumerate(keys) if _ROLES[role].fullmatch(key)] for role in _ROLES}
    return {role: found[0] for role, found in places.items() if found}


def result_columns(names: Sequence[object]) -> dict[str, int]:
    """Each role's position, or nothing unless there are a fold change and a p."""
    found = _roles(_keys(names))
    return found if {"log2_fold_change", "p"} <= set(found) else {}


def is_only_results(names: Sequence[object]) -> bool:
    """Counts may stand beside the results, and are then read as usual."""
    keys = _keys(names)
    samples = [key for key in keys if key and not names_annotation(key) and not _RESULT.fullmatch(key)]
    return len(set(_roles(keys)) - {"t"}) > 1 and len(samples) < _LEAST_SAMPLES


def refuse_results(source: object, names: Sequence[object]) -> None:
    if is_only_results(names):
        raise InputError(f"{source} is a table of results, with no samples. Give it to `gxai interpret`.")
