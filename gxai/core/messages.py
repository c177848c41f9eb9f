"""Notes, warnings and progress. The library is quiet unless its caller listens."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from gxai.core.errors import GxaiWarning

T = TypeVar("T")
Tracker = Callable[[Sequence[Any], str], Iterable[Any]]

NOTE, WARNING = "note", "warning"
# A kind says where a message belongs: with the check of the samples, with the methods, or before all else.
# What a method of explanation warns of has that method's name as its kind.
SAMPLES, METHODS, CHANCE, OTHER = "samples", "methods", "chance", "other"


class Message(NamedTuple):
    level: str
    kind: str
    text: str
    advice: str = ""  # for whoever runs gxai, and not for the reader of a report

    def __str__(self) -> str:
        return f"{self.text} {self.advice}".strip()


logger = logging.getLogger("gxai")
_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)
_record: ContextVar[list[Message] | None] = ContextVar("record", default=None)
_muted: ContextVar[bool] = ContextVar("muted", default=False)


def _is_new(message: Message) -> bool:
    record = _record.get()
    if _muted.get() or message in (record or ()):
        return False
    if record is not None:
        record.append(message)
    return True


def note(text: str, kind: str = OTHER, *, advice: str = "") -> None:
    """Say what was recognised, chosen or left out."""
    if _is_new(message := Message(NOTE, kind, text, advice)):
        logger.info(str(message))


def warn(text: str, kind: str = OTHER, *, advice: str = "") -> None:
    """Say that a result should be read with care."""
    if _is_new(message := Message(WARNING, kind, text, advice)):
        warnings.warn(str(message), GxaiWarning, stacklevel=2)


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


def notes_of(messages: Iterable[Message]) -> list[str]:
    return [str(each) for each in messages if each.level == NOTE]


def by_urgency(messages: Iterable[Message]) -> list[Message]:
    """A model that is no better than chance comes first, since nothing else about it matters."""
    return sorted(messages, key=lambda each: each.kind != CHANCE)


def warnings_of(messages: Iterable[Message]) -> list[str]:
    return [str(each) for each in by_urgency(messages) if each.level == WARNING]


def recording() -> AbstractContextManager[list[Message]]:
    """A context that says each message once, and keeps it. Nested ones share a record."""
    record = _record.get()
    return _holding(_record, [] if record is None else record)
