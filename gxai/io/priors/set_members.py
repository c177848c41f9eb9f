"""The genes in a gene set's cells, which may carry weights, or be whole lists."""

import re
from collections.abc import Callable, Sequence
from functools import cache

_WEIGHTED = re.compile(
    r"([^\s,;:=|/(]+)\s*[,;:=|(\s]\s*(?:[-+]?\d*\.?\d+(?:e[-+]?\d+)?|[-+])\)?", re.IGNORECASE
)
_SEEN_AS = {"/": "/", "|": r"\|\D|\|.*\|", r"\s": r"\S+ \S+ \S"}  # how each mark shows that it separates
_COMMON = 0.3  # of the cells
_N_JUDGED = 2000


def member_reader(cells: Sequence[str]) -> Callable[[str], tuple[str, ...]]:
    """From a cell to its genes, in a file that has these cells. A few genes have a slash or a space in their names, so those separate only where they are common."""
    judged = [each for each in cells[:: 1 + len(cells) // _N_JUDGED] if each]

    def is_common(pattern: str, least: float = _COMMON) -> bool:
        return sum(bool(re.search(pattern, each)) for each in judged) > least * len(judged)

    has_weights = is_common(f"(?i)^{_WEIGHTED.pattern}$", 0.9)
    marks = ",;" + "".join(mark for mark, pattern in _SEEN_AS.items() if is_common(pattern))
    separator = re.compile(rf"\s*[{marks}][\s{marks}]*")

    @cache  # which also lets the sets share their strings
    def genes_in(cell: str) -> tuple[str, ...]:
        if has_weights and (found := _WEIGHTED.fullmatch(cell)):
            return (found[1],)
        listed = re.sub(r"^(?:\[|\{|c\()(.*)[]})]$", r"\1", cell)  # as Python and R print a list
        parts = (each.strip("'\"") for each in separator.split(listed))
        return tuple(each for each in parts if each and not re.fullmatch(r"[-+]?\d*\.\d+", each))

    return genes_in
