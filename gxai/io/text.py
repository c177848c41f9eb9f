"""A user's file as lines of text."""

import gzip
import zlib
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from gxai.core.errors import InputError

FilePath = str | PathLike[str]


def existing_file(path: FilePath) -> Path:
    """The path, once it is known to lead to a file."""
    if not isinstance(path, str | PathLike):
        raise InputError(f"Expected the path of a file, not a {type(path).__name__}. Save it as a file.")
    try:
        file = Path(path).expanduser()
        if file.is_dir():
            raise InputError(f"{path} is a folder. Give the path of a file in it.")
        file.stat()
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check its name and the folder you are in.") from None
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot open {path}: {error}. Check the path and its permissions.") from None
    return file


def read_lines(path: FilePath) -> Iterator[str]:
    """The lines of a UTF-8 file, which is gzipped if its name ends in .gz."""
    file = existing_file(path)
    opener = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        with opener(file, "rt", encoding="utf-8-sig") as stream:
            for line in stream:
                if "\0" in line:
                    raise UnicodeError
                yield line
    except UnicodeError:
        raise InputError(
            f"{path} is not plain UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8'). "
            "If it is gzipped, end its name in .gz; unpack any other archive."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(
            f"{path} is cut short, damaged or not gzipped. Download or copy it again; "
            "if it is plain text, remove .gz from its name."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
