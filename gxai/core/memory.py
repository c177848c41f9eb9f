"""Cutting work into blocks, so that working memory does not grow with the data."""

BLOCK_VALUES = 4_000_000
# About how many times the smallest run holds its table, for messages.
COPIES_IN_A_RUN = 3


def blocks(count: int, values_each: int, size: int | None = None) -> list[slice]:
    """Slices over `count` items, each of `size` items, or of as many as fit in a block."""
    size = size or max(1, BLOCK_VALUES // max(1, values_each))
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
