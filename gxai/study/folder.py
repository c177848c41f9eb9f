"""Making a run folder without ever damaging an earlier one."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gxai.core.errors import InputError
from gxai.io.files import read_json

MANIFEST = "manifest.json"
VALIDATION = "validation.json"
REPORT = "report.html"
FORMAT = "gxai-run"
FORMAT_VERSION = 1
# What a run writes. Anything else in its folder is the user's, and is left alone.
_OWN_ENTRIES = (
    "data",
    "models",
    "scores",
    "tables",
    "prototypes",
    "concepts",
    "figures",
    REPORT,
    "jobs",
    "export",
    VALIDATION,
    MANIFEST,
)
_STAGE = ".partial-"


def is_run(folder: Path) -> bool:
    try:
        manifest = read_json(folder / MANIFEST)
    except (OSError, ValueError):
        return False
    return isinstance(manifest, dict) and manifest.get("format") == FORMAT


def check_destination(folder: Path, *, force: bool) -> None:
    """Refuse a place where writing a run would lose something."""
    if is_run(folder):
        if not force:
            raise InputError(
                f"{folder} already holds a run. Choose another --out, or add --force to replace it."
            )
    elif folder.is_file() or (folder.is_dir() and any(not p.name.startswith(".") for p in folder.iterdir())):
        raise InputError(
            f"{folder} exists and is not a gxai run, so even --force will not replace it. "
            "Choose a new or empty folder for --out."
        )


@contextmanager
def staged(folder: Path, *, force: bool) -> Iterator[Path]:
    """An empty folder whose content becomes the run in `folder`, once all of it is written."""
    check_destination(folder, force=force)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=_STAGE, dir=folder))
    try:
        (stage / "new").mkdir()
        yield stage / "new"
        _swap(folder, stage / "new", stage / "old")
    finally:
        shutil.rmtree(stage)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _swap(folder: Path, new: Path, old: Path) -> None:
    """The manifest leaves first and arrives last, so a mixture of two runs is never taken for a run."""
    old.mkdir()
    moves = [(folder / name, old / name) for name in reversed(_OWN_ENTRIES) if (folder / name).exists()]
    moves += [(new / name, folder / name) for name in _OWN_ENTRIES if (new / name).exists()]
    try:
        for source, destination in moves:
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(moves):
            if destination.exists() and not source.exists():
                destination.rename(source)
        raise


@contextmanager
def amending(folder: Path, stale: Sequence[str] = ()) -> Iterator[Path]:
    """An empty folder whose files join a run once all are written, the manifest last. What matches `stale` goes."""
    with tempfile.TemporaryDirectory(prefix=_STAGE, dir=folder) as name:
        yield (stage := Path(name))
        for path in [path for pattern in stale for path in folder.glob(pattern)]:
            path.unlink()
        for path in sorted(filter(Path.is_file, stage.rglob("*")), key=lambda path: path.name == MANIFEST):
            destination = folder / path.relative_to(stage)
            destination.parent.mkdir(parents=True, exist_ok=True)
            path.replace(destination)
