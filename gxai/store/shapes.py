"""Whether what a JSON file holds has the shape that its reader expects."""

from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin


class Misshapen(ValueError):
    """It says which key is at fault."""


def check(value: Any, shape: Any, place: str = "") -> None:
    """`shape` is a type, or a dict with a shape for each key."""
    if not _fits(value, shape):
        raise Misshapen(f"has a wrong value for {place!r}: {value!r:.60}")
    if get_origin(shape) is dict:
        shape = dict.fromkeys(value, get_args(shape)[1])
    if isinstance(shape, dict):
        for key in shape | value:
            name = f"{place}.{key}".lstrip(".")
            if key not in value:
                raise Misshapen(f"lacks {name!r}")
            if key not in shape:
                raise Misshapen(f"has an unknown key, {name!r}")
            check(value[key], shape[key], name)


def _fits(value: Any, shape: Any) -> bool:
    origin, parts = get_origin(shape), get_args(shape)
    if isinstance(shape, dict) or origin is dict:
        return isinstance(value, dict)
    if origin in (Union, UnionType):
        return any(_fits(value, each) for each in parts)
    if origin is Literal:
        return value in parts
    if origin in (list, tuple):
        return isinstance(value, list) and all(_fits(each, parts[0]) for each in value)
    if shape is bool:  # a switch is saved as it was given
        return value in (0, 1, None)
    return shape is Any or type(value) is shape or (shape is float and type(value) is int)
