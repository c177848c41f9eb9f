"""Writing files so that a failure leaves no half of one."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

PARTIAL = ".partial-"
WRITTEN = ".written.json"  # the SHA-256 of each file that gxai wrote in a folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(PARTIAL + path.name)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_json(path: Path, content: Any, indent: int | None = None) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(content, indent=indent) + "\n", encoding="utf-8")


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def write_h5ad(path: Path, data: Any) -> None:
    """By way of memory, since HDF5 crashes the process after a write to a file has failed."""
    import anndata
    import h5py

    data.strings_to_categoricals()
    with h5py.File(buffer := BytesIO(), "w") as file:
        anndata.io.write_elem(file, "/", data)
        file.pop("raw", None)  # an empty one, which readers would take for damage
    path.write_bytes(buffer.getbuffer())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def fingerprint(path: Path) -> dict[str, str]:
    """A file's name and SHA-256; for a folder, that of its files in order of name."""
    digest = hashlib.sha256()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as stream:
                hashlib.file_digest(stream, lambda: digest)
    return {"name": path.name, "sha256": digest.hexdigest()}


def still_as_written(folder: Path) -> dict[str, str]:
    """Those of the folder's `WRITTEN` files that nobody has changed."""
    try:
        listed = read_json(folder / WRITTEN).items()
    except (OSError, ValueError, AttributeError):
        return {}
    return {
        name: digest
        for name, digest in listed
        if (folder / name).is_file() and fingerprint(folder / name)["sha256"] == digest
    }


def matching(folder: Path, patterns: Iterable[str]) -> list[str]:
    """The names of the files that match, relative to the folder."""
    paths = {path for pattern in patterns for path in folder.glob(pattern) if path.is_file()}
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def file_names(names: Iterable[str]) -> dict[str, str]:
    """A safe file name for each name, distinct even where the file system ignores letter case."""
    result: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^A-Za-z0-9+-]+", "_", name).strip("_")[:60] or "class"
        taken, candidate, number = {each.lower() for each in result.values()}, stem, 1
        while candidate.lower() in taken:
            number += 1
            candidate = f"{stem}_{number}"
        result[name] = candidate
    return result
