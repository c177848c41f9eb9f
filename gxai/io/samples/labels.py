"""A label table, and which of its columns the user means."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

import pandas as pd

from gxai.core.errors import InputError, some, unknown
from gxai.core.messages import note
from gxai.io.text.limits import MOST_LABEL_CELLS, check_limit
from gxai.io.text.names import name_key, tidy
from gxai.io.text.table import Table

# Punctuation that means something: ER+ is not ER-.
_SIGNS = re.compile(r"[+<>=!~^*|&]|-$")


@dataclass(frozen=True, eq=False)
class LabelTable:
    """Text about samples. The columns of `cells` are numbered, since `names` may repeat or be "".

    With `in_order` there are no ids, and the rows follow the samples of the expression data.
    """

    source: str
    names: list[str]
    cells: pd.DataFrame
    in_order: bool = False

    def column(self, name: str) -> int:
        """The position of a column, named in any letter case or punctuation."""
        wanted = tidy(str(name)).removeprefix("!Sample_")  # as the line reads in a GEO file
        keys: list[Callable[[str], str]] = [str, str.casefold, name_key]
        matches = ([at for at, each in enumerate(self.names) if key(each) == key(wanted)] for key in keys)
        found = next(filter(None, matches), []) if name_key(wanted) or wanted in self.names else []
        found = [at for at in found if _SIGNS.findall(wanted) in ([], _SIGNS.findall(self.names[at]))]
        if not found:
            raise unknown(f"column in {self.source} named", name, filter(None, self.names))
        if any(not self.cells[at].equals(self.cells[found[0]]) for at in found):
            raise InputError(f"{self.source} has {len(found)} columns named {name!r}. Rename all but one.")
        return found[0]

    def only_class_column(self, taken: set[int | None]) -> int:
        """The one column that could hold classes, besides those that are taken."""
        free = [at for at in self.cells if at not in taken and self.cells[at].any()]
        # A column in which no value repeats holds ids or measurements.
        likely = [at for at in free if 1 < self.cells[at].nunique() < len(self.cells)] or free
        if not likely:
            raise InputError(f"{self.source} has no column of classes. Add one beside the sample ids.")
        if len(likely) > 1:
            raise InputError(
                f"Several columns of {self.source} could hold the classes: "
                f"{some((self.names[at] for at in likely), 12)}. Name one with --label-column."
            )
        note(f"Classes come from column {self.names[likely[0]]!r} of {self.source}.")
        return likely[0]


def to_label_table(table: Table) -> LabelTable:
    """The rows under a table's header."""
    width = len(table.names)
    cells = replace(table, rows=islice(table.rows, MOST_LABEL_CELLS // width + 1)).text().iloc[1:]
    check_limit(table.source, cells.size, MOST_LABEL_CELLS, "cells as a label table")
    if cells.empty:
        raise InputError(f"{table.source} has a header but no rows. Add one row per sample.")
    return LabelTable(table.source, table.names, cells)
