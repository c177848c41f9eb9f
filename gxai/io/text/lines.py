"""A user's file as lines of text."""

import gzip
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any

from gxai.core.errors import InputError
from gxai.io.text.limits import MOST_LINE_CHARACTERS, MOST_TEXT_BYTES, check_limit

FilePath = str | PathLike[str]

# No text has these control codes, unless it is UTF-16. The match only chooses the message.
_BINARY = re.compile(rb"(?!\xff\xfe|\xfe\xff|(.\0){4}).*[\0-\x08]", re.DOTALL)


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


def read_lines(path: FilePath) -> Iterator[str]:
    """The lines of a text file."""
    with opened_text(path) as stream:
        while line := stream.readline(MOST_LINE_CHARACTERS + 1):
            if "\0" in line:
                raise UnicodeError
            if len(line) > MOST_LINE_CHARACTERS:
                check_limit(path, len(line), MOST_LINE_CHARACTERS, "characters in one line")
            yield line


@contextmanager
def opened_text(path: FilePath) -> Iterator[IO[str]]:
    """A UTF-8 file, which is gzipped if its name ends in .gz."""
    file = existing_file(path)
    check_limit(path, file.stat().st_size, MOST_TEXT_BYTES, "bytes")
    opener = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        with opener(file, "rt", encoding="utf-8-sig") as stream:
            yield stream
    except UnicodeError:
        with opener(file, "rb") as raw:
            if _BINARY.match(raw.read(4096)):
                raise InputError(
                    f"{path} is a binary file or an archive, of a kind that gxai does not read. Unpack it, or export "
                    "its table as CSV, .xlsx or .h5ad. A gzipped file's name must end in .gz."
                ) from None
        raise InputError(
            f"{path} is not plain UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8') or as .xlsx."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(
            f"{path} is cut short, damaged or not gzipped. Download or copy it again; "
            "if it is plain text, remove .gz from its name."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


def as_list(sources: Any) -> list[Any]:
    """Of an option that takes none, one or several."""
    return [] if sources is None else list(sources) if isinstance(sources, list | tuple) else [sources]


def by_role(given: Mapping[str, Any]) -> dict[str, Path]:
    """The files among them. A role's second is `role_2`."""
    return {
        role + f"_{number}" * (number > 1): existing_path(each).resolve()
        for role, sources in given.items()
        for number, each in enumerate(as_list(sources), 1)
        if isinstance(each, str | PathLike)
    }
