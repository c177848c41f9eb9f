"""Worker processes that never outlive the command."""

import os
import threading
from contextlib import suppress
from functools import cache
from multiprocessing import Pipe
from typing import Any

from joblib import Parallel


def pool() -> Parallel:
    """It gives each result as soon as it is ready."""
    return Parallel(
        return_as="generator_unordered", batch_size=1, initializer=_end_with, initargs=_lifeline()[:1]
    )


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe whose writing end only this process holds, so that it closes however the process ends."""
    return Pipe(duplex=False)


def _end_with(lifeline: Any) -> None:
    """In a worker, since a process that is killed has no chance to stop its workers."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
