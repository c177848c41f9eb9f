"""The largest inputs that gxai takes."""

from gxai.core.errors import InputError

# 4 GB as float32, of which an analysis holds several copies.
MOST_VALUES = 1_000_000_000
MOST_SPARSE_VALUES = 500_000_000
MOST_IDS = 2_000_000
MOST_LABEL_CELLS = 50_000_000
MOST_LINE_CHARACTERS = 50_000_000
MOST_TEXT_BYTES = 20_000_000_000
MOST_WORKBOOK_BYTES = 2_000_000_000


def check_limit(source: object, count: int, most: int, what: str) -> None:
    """Refuse a count above its limit."""
    if count > most:
        raise InputError(
            f"{source} is too large: it reaches {count:,} {what}, and gxai takes up to {most:,}. "
            "Keep fewer samples or genes."
        )


def check_shape(source: object, n_rows: int, n_columns: int, n_stored: int | None = None) -> None:
    """Refuse a matrix before it is loaded. `n_stored` counts the entries of a sparse one."""
    check_limit(source, max(n_rows, n_columns), MOST_IDS, "rows or columns")
    if n_stored is None:
        check_limit(source, n_rows * n_columns, MOST_VALUES, f"values ({n_rows:,} x {n_columns:,})")
    else:
        check_limit(source, n_stored, MOST_SPARSE_VALUES, "non-zero values")
