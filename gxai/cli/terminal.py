"""Results go to standard output; notes, warnings and progress to standard error."""

import io
import json
import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

from gxai.core.errors import GxaiWarning
from gxai.core.messages import logger, tracked_by


def _console(*, stderr: bool = False) -> Console:
    # No markup and no emoji codes: a class may be called [bold] or :cat:.
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    return console


def say(text: str = "", style: str | None = None) -> None:
    _console().print(text, style=style, soft_wrap=True)


def show_warnings(messages: Sequence[str]) -> None:
    """The run's standing warnings, as part of a result, which may be read without standard error."""
    for message in messages:
        say(f"Warning: {message}", "yellow")


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers get three decimals, and None a blank."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*map(_text, row))
    _console().print(table)


def _text(cell: object) -> str:
    if cell is None:
        return ""
    return f"{cell:.3f}" if isinstance(cell, float) else str(cell)


def show_records(title: str, rows: Sequence[dict[str, Any]], *keys: str, **renamed: str) -> None:
    """The columns `keys`, and then those that are `renamed`, under any title; nothing if there are no rows."""
    if rows:
        say(f"\n{title}" if title else "", "bold")
        show_table([*keys, *renamed.values()], [[row[key] for key in (*keys, *renamed)] for row in rows])


def emit(result: Any, as_json: bool, show: Callable[[Any], None]) -> None:
    """Print a command's result for a program or for a person."""
    if as_json:
        click.echo(json.dumps(result, indent=2, allow_nan=False))
    else:
        show(result)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _console(stderr=True).print(record.getMessage(), style="dim", soft_wrap=True)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _console(stderr=True).print(f"Warning: {message}", style="yellow", soft_wrap=True)


def _track(items: Sequence[Any], description: str) -> Iterator[Any]:
    console = _console(stderr=True)
    if console.is_terminal:
        yield from track(items, description, console=console, transient=True)
        return
    last = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last > 10:
            console.print(f"{description}: {done / len(items):.0%}")
            last = time.monotonic()
        yield item


@contextmanager
def reporting() -> Iterator[None]:
    """A context in which the library's messages reach the terminal."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name that the terminal cannot show is no reason to fail
    handler, level = _Notes(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings(), tracked_by(_track):
            # The libraries' warnings speak to programmers.
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", GxaiWarning)
            warnings.showwarning = _show_warning
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
