"""What files of gene sets and of networks have in common."""

from pathlib import Path

from gxai.core.errors import InputError
from gxai.io.text.lines import FilePath, existing_file
from gxai.io.text.rows import count_rows

# STRING's largest human table has about 600 MB unpacked, and 12 million rows.
MOST_BYTES = 2_000_000_000
MOST_ROWS = 30_000_000


def checked_format(path: FilePath) -> str:
    """The file's suffix, less .gz, once its size and its rows are known to be within the limits."""
    file = existing_file(path)
    if file.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over the limit of {MOST_BYTES / 1e9:g} GB. Keep one species only.")
    check_rows(path, count_rows(path, MOST_ROWS + 1) - 1)  # one may be a header
    return Path(file.name.lower().removesuffix(".gz")).suffix


def check_rows(path: FilePath, count: int) -> None:
    if count > MOST_ROWS:
        raise InputError(
            f"{path} is over the limit of {MOST_ROWS:,} edges or members. Keep one species only."
        )
