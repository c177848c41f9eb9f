"""Notes, warnings and progress. The library is quiet unless its caller listens."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from gxai.core.errors import GxaiWarning

T = TypeVar("T")
Tracker = Callable[[Sequence[Any], str], Iterable[Any]]

AT_CHANCE, TOO_FEW = "no better than chance", "too few samples or donors to tell"

logger = logging.getLogger("gxai")
_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)
_record: ContextVar[dict[str, str] | None] = ContextVar("record", default=None)
_muted: ContextVar[bool] = ContextVar("muted", default=False)


def _is_new(message: str, kind: str) -> bool:
    record = _record.get()
    if _muted.get() or (record is not None and message in record):
        return False
    if record is not None:
        record[message] = kind
    return True


def note(message: str) -> None:
    """Say what was recognised, chosen or left out."""
    if _is_new(message, "note"):
        logger.info(message)


def warn(message: str) -> None:
    """Say that a result should be read with care."""
    if _is_new(message, "warning"):
        warnings.warn(message, GxaiWarning, stacklevel=2)


def track(items: Sequence[T], description: str) -> Iterable[T]:
    """Loop over long work, showing progress if someone is watching."""
    tracker = _tracker.get()
    return items if tracker is None or _muted.get() else tracker(items, description)


@contextmanager
def _holding(variable: ContextVar[Any], value: T) -> Iterator[T]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def tracked_by(tracker: Tracker | None) -> AbstractContextManager[object]:
    """A context in which `track` reports to `tracker`."""
    return _holding(_tracker, tracker)


def muted(on: bool = True) -> AbstractContextManager[object]:
    """A context for inner trainings, whose notes would repeat or mislead."""
    return _holding(_muted, on or _muted.get())


def warnings_of(messages: dict[str, str]) -> list[str]:
    """A model that is no better than chance comes first, since nothing else about it matters."""
    found = [message for message, kind in messages.items() if kind == "warning"]
    return sorted(found, key=lambda message: AT_CHANCE not in message and TOO_FEW not in message)


def recording() -> AbstractContextManager[dict[str, str]]:
    """A context that says each message once, and keeps it with its kind. Nested ones share a record."""
    record = _record.get()
    return _holding(_record, {} if record is None else record)
