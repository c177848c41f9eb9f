"""A user's file as lines of text."""

import gzip
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BufferedReader, TextIOWrapper
from os import PathLike
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from gxai.core.errors import InputError
from gxai.io.text.limits import MOST_LINE_CHARACTERS, MOST_TEXT_BYTES, check_limit

FilePath = str | PathLike[str]

# What Excel, R and Python write, the surest first. A table has too little prose to rank them by.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_HEAD_BYTES = 2**24


def existing_path(path: FilePath) -> Path:
    """The path, once it is known to lead to a file or a folder."""
    if not isinstance(path, str | PathLike):
        raise InputError(f"Expected the path of a file, not a {type(path).__name__}. Save it as a file.")
    try:
        found = Path(path).expanduser()
        found.stat()
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check its name and the folder you are in.") from None
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot open {path}: {error}. Check the path and its permissions.") from None
    return found


def existing_file(path: FilePath) -> Path:
    """The path, once it is known to lead to a file."""
    file = existing_path(path)
    if file.is_dir():
        raise InputError(f"{path} is a folder. Give the path of a file in it.")
    return file


def suffix_of(path: FilePath) -> str:
    """In lower case, and without .gz."""
    return Path(existing_file(path).name.lower().removesuffix(".gz")).suffix


@contextmanager
def refusing_damage(path: FilePath, kind: str, cure: str) -> Iterator[None]:
    """Around a library that reads a file, and raises a different type for each kind of damage."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{path} is not a readable {kind} ({error}). {cure}") from None


def read_lines(path: FilePath) -> Iterator[str]:
    """The lines of a text file, which is gzipped if its name ends in .gz."""
    file = existing_file(path)
    check_limit(path, file.stat().st_size, MOST_TEXT_BYTES, "bytes")
    opener = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        with opener(file, "rb") as stream:
            buffered = BufferedReader(stream, _HEAD_BYTES)
            text = TextIOWrapper(buffered, _encoding(buffered.peek()))
            while line := text.readline(MOST_LINE_CHARACTERS + 1):
                if "\0" in line:
                    raise UnicodeError
                check_limit(path, len(line), MOST_LINE_CHARACTERS, "characters in one line")
                yield line.removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f"{path} is a binary file, an archive, or text in an encoding that gxai does not read. Unpack it, or "
            "export its table as Unicode text, .xlsx or .h5ad. A gzipped file's name must end in .gz."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(
            f"{path} is cut short, damaged or not gzipped. Download or copy it again; "
            "if it is plain text, remove .gz from its name."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


def _encoding(head: bytes) -> str:
    head = head.rstrip(bytes(range(128, 256))) if len(head) == _HEAD_BYTES else head  # half a character
    matches = from_bytes(head, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")


def as_list(sources: Any) -> list[Any]:
    """Of an option that takes none, one or several."""
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def by_role(given: Mapping[str, Any]) -> dict[str, Path]:
    """The files among them. A role's second is `role_2`."""
    return {
        role if number == 1 else f"{role}_{number}": existing_path(each).resolve()
        for role, sources in given.items()
        for number, each in enumerate(as_list(sources), 1)
        if isinstance(each, str | PathLike)
    }
