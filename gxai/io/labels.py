"""A label table, and which of its columns the user means."""

from dataclasses import dataclass

import pandas as pd

from gxai.core.errors import InputError, some, unknown
from gxai.core.messages import note
from gxai.io.names import tidy
from gxai.io.table import read_table
from gxai.io.text import FilePath


@dataclass(frozen=True, eq=False)
class LabelTable:
    """Text about samples. The columns of `cells` are numbered, since `names` may repeat or be ""."""

    source: str
    names: list[str]
    cells: pd.DataFrame

    def column(self, name: str) -> int:
        """The position of a column, named in any letter case."""
        wanted = tidy(str(name))
        found = [at for at, each in enumerate(self.names) if each == wanted] or [
            at for at, each in enumerate(self.names) if each.casefold() == wanted.casefold()
        ]
        if not found:
            raise unknown(f"column in {self.source} named", name, filter(None, self.names))
        if any(not self.cells[at].equals(self.cells[found[0]]) for at in found):
            raise InputError(f"{self.source} has {len(found)} columns named {name!r}. Rename all but one.")
        return found[0]

    def only_class_column(self, taken: set[int | None]) -> int:
        """The one column that could hold classes, besides those that are taken."""
        free = [at for at in self.cells if at not in taken and self.cells[at].any()]
        # A column in which no value repeats holds ids or measurements.
        likely = [at for at in free if not self.cells[at].is_unique] or free
        if not likely:
            raise InputError(f"{self.source} has no column of classes. Add one beside the sample ids.")
        if len(likely) > 1:
            raise InputError(
                f"Several columns of {self.source} could hold the classes: "
                f"{some((self.names[at] for at in likely), 12)}. Name one with --label-column."
            )
        note(f"Classes come from column {self.names[likely[0]]!r} of {self.source}.")
        return likely[0]


def read_label_table(path: FilePath) -> LabelTable:
    """A delimited file with a header."""
    table = read_table(path)
    cells = table.text().iloc[1:]
    if cells.empty:
        raise InputError(f"{path} has a header but no rows. Add one row per sample.")
    return LabelTable(table.source, table.header.cells, cells)
