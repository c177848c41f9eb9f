"""Notes, warnings and progress. The library is quiet unless its caller listens."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from gxai.core.errors import GxaiWarning

T = TypeVar("T")
Tracker = Callable[[Sequence[Any], str], Iterable[Any]]

logger = logging.getLogger("gxai")
_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)
_muted: ContextVar[bool] = ContextVar("muted", default=False)


def note(message: str) -> None:
    """Say what was recognised, chosen or left out."""
    if not _muted.get():
        logger.info(message)


def warn(message: str) -> None:
    """Say that a result should be read with care."""
    if not _muted.get():
        warnings.warn(message, GxaiWarning, stacklevel=2)


def track(items: Sequence[T], description: str) -> Iterable[T]:
    """Loop over long work, showing progress if someone is watching."""
    tracker = _tracker.get()
    return items if tracker is None or _muted.get() else tracker(items, description)


@contextmanager
def _holding(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def tracked_by(tracker: Tracker | None) -> Any:
    """A context in which `track` reports to `tracker`."""
    return _holding(_tracker, tracker)


def muted() -> Any:
    """A context for inner trainings, whose notes would repeat or mislead."""
    return _holding(_muted, True)
