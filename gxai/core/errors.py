"""The user's mistakes, and helpers to word them."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from math import inf
from numbers import Integral, Real


class InputError(ValueError):
    """Something the user can put right. The message names the cause and the cure."""


class GxaiWarning(UserWarning):
    """A result exists, but should be read with care."""


def some(names: Iterable[object], limit: int = 5) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    shown = ", ".join(repr(str(name)) for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """An error for a name that does not exist, with the nearest ones that do."""
    names = [str(each) for each in known]
    folded, wanted = {_folded(each): each for each in names}, _folded(str(name))
    longer = [each for each in folded if wanted and each.startswith(wanted)]
    near = [folded[each] for each in longer[:3] or difflib.get_close_matches(wanted, folded)]
    cure = f"Did you mean {some(near)}?" if near else f"Choose from {some(names, 12)}."
    return InputError(f"There is no {kind} {str(name)!r}. {cure}")


def _folded(name: str) -> str:
    return re.sub(r"[-._ ]", ".", name.casefold())


def known_names(kind: str, names: Sequence[str], known: Collection[str]) -> list[str]:
    """The names in order, each once."""
    result = list(dict.fromkeys([names] if isinstance(names, str) else names))
    for name in result:
        if name not in known:
            raise unknown(kind, name, known)
    return result


def check_counts(**options: object) -> None:
    """Refuse options that are neither None nor whole numbers from 1 up."""
    for name, value in options.items():
        if value is not None and (not isinstance(value, Integral) or int(value) < 1):
            raise InputError(f"`{name}` must be a whole number, 1 or more, not {value!r}.")


def check_size(**options: object) -> None:
    """Refuse options that are neither None nor finite numbers above 0."""
    for name, value in options.items():
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < inf):
            raise InputError(f"`{name}` must be a number above 0, not {value!r}.")
