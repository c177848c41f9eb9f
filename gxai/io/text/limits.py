"""The largest inputs that gxai takes."""

import numpy as np

from gxai.core.errors import InputError
from gxai.core.memory import COPIES_IN_A_RUN

# 4 GB as float32, of which an analysis holds several copies.
MOST_VALUES = 1_000_000_000
MOST_SPARSE_VALUES = 500_000_000
MOST_IDS = 2_000_000
MOST_LABEL_CELLS = 50_000_000
MOST_TEXT_CELLS = 20_000_000  # of a table that is held as text
MOST_LINE_CHARACTERS = 50_000_000
MOST_TEXT_BYTES = 20_000_000_000
MOST_WORKBOOK_BYTES = 2_000_000_000
# STRING's largest human table has 12 million rows.
MOST_PRIOR_ROWS = 30_000_000


class TooLarge(InputError):
    """An input that gxai, or this process, cannot hold."""


def check_limit(source: object, count: int, most: int, what: str) -> None:
    """Refuse a count above its limit."""
    if count > most:
        raise TooLarge(
            f"{source} is too large: it reaches {count:,} {what}, and gxai takes up to {most:,}. "
            "Keep fewer samples or genes."
            + (" Single cells can be summed with --pseudobulk." if "values" in what else "")
        )


def check_prior_rows(source: object, count: int) -> None:
    check_limit(source, count, MOST_PRIOR_ROWS, "edges or members of sets")


def check_shape(source: object, n_rows: int, n_columns: int, n_stored: int | None = None) -> None:
    """Refuse a matrix before it is loaded. `n_stored` counts the entries of a sparse one."""
    check_limit(source, max(n_rows, n_columns), MOST_IDS, "rows or columns")
    if n_stored is None:
        check_limit(source, n_rows * n_columns, MOST_VALUES, f"values ({n_rows:,} x {n_columns:,})")
    else:
        check_limit(source, n_stored, MOST_SPARSE_VALUES, "non-zero values")


def check_room(source: object, n_rows: int, n_columns: int, n_stored: int | None = None) -> None:
    """Refuse also a matrix within the limits for which this process cannot get the memory: to analyse a dense one, or to read a sparse one."""
    check_shape(source, n_rows, n_columns, n_stored)
    # A sparse matrix has an index beside each value, and is held twice while its parts are joined.
    size = 4 * n_rows * n_columns if n_stored is None else 16 * n_stored
    needed = size * COPIES_IN_A_RUN if n_stored is None else size + size // 8
    try:
        np.empty(needed, np.uint8)  # never written to, so it costs nothing
    except MemoryError:
        raise TooLarge(
            f"{source} is too large for the memory at hand: its {n_rows:,} x {n_columns:,} values need "
            f"{size / 1e9:.1f} GB to be read, and a run {COPIES_IN_A_RUN * size / 1e9:.1f} GB or more. Allow "
            "more memory, or keep fewer samples or genes. Single cells can be summed with --pseudobulk."
        ) from None
