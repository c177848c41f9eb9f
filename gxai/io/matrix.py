"""Numbers with ids on both axes, as a file stores them."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Matrix:
    """What every expression format is read into. Ids may repeat, and either axis may be the genes.

    Attributes:
        source: the file, for messages.
        values: rows x columns, float32.
        rows_hold: "samples" or "genes", where the file itself says so.
        text_columns: the names of the columns that were not read as numbers, the ids' own first.
    """

    source: str
    values: np.ndarray
    rows: pd.Index
    columns: pd.Index
    rows_hold: str | None = None
    text_columns: list[str] = field(default_factory=list)

    def transposed(self) -> Self:
        return replace(self, values=self.values.T, rows=self.columns, columns=self.rows, rows_hold=None)

    def take(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        """The part where both masks are true, laid out row by row."""
        values = self.values if rows.all() and columns.all() else self.values[np.ix_(rows, columns)]
        return replace(
            self, values=np.ascontiguousarray(values), rows=self.rows[rows], columns=self.columns[columns]
        )
