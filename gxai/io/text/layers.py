"""Choosing among a file's several sets of values: AnnData layers, sheets, or kinds of count."""

from collections.abc import Sequence

from gxai.core.errors import InputError, some


class NoSuchLayer(InputError):
    """The file does not have the values that --layer names."""


def pick_layer(source: object, wanted: str, offered: Sequence[str]) -> str:
    """The offered name that was asked for, in any letter case."""
    found = [name for name in offered if name.casefold() == str(wanted).casefold()]
    if wanted not in offered and len(found) != 1:
        cure = f"Choose from {some(offered, 12)}." if offered else "Its values have no layers: drop --layer."
        raise NoSuchLayer(f"{source} has no {wanted!r} for --layer. {cure}")
    return wanted if wanted in offered else found[0]


def refuse_layer(source: object, layer: str | None) -> None:
    """For a source that has one set of values."""
    if layer is not None:
        pick_layer(source, layer, [])
