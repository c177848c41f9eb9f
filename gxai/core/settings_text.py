"""Settings as people type them."""

from contextlib import suppress
from typing import Any

from gxai.core.errors import InputError


def parsed(text: str) -> int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def with_settings(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the settings in "simu-a:n_genes=2000,decoys=1"."""
    name, _, rest = text.partition(":")
    settings = {}
    for each in filter(str.strip, rest.split(",")):
        key, is_pair, value = each.partition("=")
        if not is_pair or (key := key.strip().lower().replace("-", "_")) in settings:
            raise InputError(
                f"In {text!r}, write each setting once, as NAME=VALUE, with commas between them."
            )
        settings[key] = parsed(value.strip())
    return name.strip().lower(), settings
