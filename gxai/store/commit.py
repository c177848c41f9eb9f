"""Changing a run folder so that, wherever a command is stopped, the next finds the old run or the new one.

A change is written aside. One rename commits it, and then its files move into place, which any later command can finish.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gxai.core.messages import logger
from gxai.io.files import PARTIAL, read_json, write_json
from gxai.store.manifest import MANIFEST, OWN_ENTRIES, is_run

LOCK, _COMMITTED, _STALE = ".lock", ".committed", ".stale.json"


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Be the only one to change the folder, with nothing left over from a command that was stopped."""
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise
        logger.info(f"Another gxai command is changing {folder}. Waiting for it to finish.")
        lock.acquire()
    try:
        if is_changing(folder):
            _finish(folder)
        for path in _leftovers(folder):
            _remove(path)
        yield
    finally:
        lock.release()


@contextmanager
def staged(folder: Path, stale: list[str]) -> Iterator[Path]:
    """An empty folder whose files all join the run at the end, when the files in `stale` go. Needs the lock."""
    stage = folder / f"{PARTIAL}stage"
    try:
        stage.mkdir()
        yield stage
        write_json(stage / _STALE, stale)
        stage.rename(folder / _COMMITTED)
        _finish(folder)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def is_changing(folder: Path) -> bool:
    return (folder / _COMMITTED).exists()


def settle(folder: Path) -> None:
    """Before reading: see a committed change through, and clear leftovers unless their owner is still at work."""
    if is_changing(folder):
        with locked(folder):
            return
    if _leftovers(folder) and (is_run(folder) or (folder / LOCK).exists()):
        with suppress(OSError), locked(folder, wait=False):  # the folder may also be read-only
            return


def _finish(folder: Path) -> None:
    """Every step can be repeated."""
    committed = folder / _COMMITTED
    if (committed / _STALE).exists():
        for name in filter(is_own, read_json(committed / _STALE)):
            path = folder / name
            if path.parent.resolve().is_relative_to(folder.resolve()) and not path.is_dir():
                path.unlink(missing_ok=True)
                _prune(path.parent, folder)
        (committed / _STALE).unlink()
    for path in sorted(filter(Path.is_file, committed.rglob("*")), key=lambda path: path.name == MANIFEST):
        if is_own(name := path.relative_to(committed).as_posix()):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.replace(folder / name)
    shutil.rmtree(committed)


def is_own(name: str) -> bool:
    """A folder from someone else must not be able to name other files."""
    return name.split("/")[0] in OWN_ENTRIES and ".." not in Path(name).parts


def _leftovers(folder: Path) -> list[Path]:
    return [*folder.glob(f"{PARTIAL}*"), *folder.glob(f"jobs/{PARTIAL}*")]


def _prune(inner: Path, folder: Path) -> None:
    """Remove the folders that are left empty."""
    with suppress(OSError):
        while inner != folder:
            inner.rmdir()
            inner = inner.parent


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
