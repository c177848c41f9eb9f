"""Whether what a JSON file holds has the shape that its reader expects."""

from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints


class Misshapen(ValueError):
    """It says which key is at fault."""


def shape_of(kind: type) -> dict[str, Any]:
    """A dataclass's fields, with their types."""
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def check_record(
    record: Any, shape: Mapping[str, Any], place: str, required: Collection[str] | None = None
) -> None:
    """By default every key of the shape is required."""
    check(record, dict, place)
    for key, kind in shape.items():
        name = f"{place}.{key}".lstrip(".")
        if key in record:
            check(record[key], kind, name)
        elif required is None or key in required:
            raise Misshapen(f"lacks {name!r}")
    if place and (strays := [key for key in record if key not in shape]):
        raise Misshapen(f"has an unknown key, {f'{place}.{strays[0]}'!r}")


def check(value: Any, kind: Any, place: str) -> None:
    """`kind` is a type, or a record's shape. A dataclass's fields are left to `check_record`."""
    if not _fits(value, kind):
        raise Misshapen(f"has a wrong value for {place!r}: {value!r:.60}")
    if isinstance(kind, dict):
        check_record(value, kind, place)
    elif get_origin(kind) is dict:
        check_record(value, dict.fromkeys(value, get_args(kind)[1]), place)


def _fits(value: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind), get_args(kind)
    if kind is Any:
        return True
    if isinstance(kind, dict) or origin is dict or is_dataclass(kind):
        return isinstance(value, dict)
    if origin in (Union, UnionType):
        return any(_fits(value, each) for each in parts)
    if origin is Literal:
        return value in parts
    if origin in (list, tuple):
        return isinstance(value, list) and all(_fits(each, parts[0]) for each in value)
    if kind is bool:  # a switch is saved as it was given
        return value in (0, 1, None)
    if kind is float:
        return type(value) in (int, float)
    return type(value) is kind
