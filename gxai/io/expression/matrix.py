"""Numbers with ids on both axes, as a file stores them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from gxai.io.text.numbers import infinite

Piece = tuple[slice, slice, Any]  # rows, columns and their values


@dataclass(frozen=True, eq=False)
class Matrix:
    """What every expression format is read into. Ids may repeat, and either axis may be the genes.

    Attributes:
        source: the file, for messages.
        values: rows x columns, float32, as an array or a SciPy sparse array.
        rows_hold: "samples" or "genes", where the file itself says so.
        row_info, column_info: what else the file says of each row and column, as text, in their order.
        text_columns: of a plain table, the names of the columns not read as numbers, the ids' own first.
        scale: what the values are, where the file says so.
        pieces: if the values were left on disk, what reads them a block at a time.
    """

    source: str
    values: Any
    rows: pd.Index
    columns: pd.Index
    rows_hold: str | None = None
    row_info: pd.DataFrame = field(default_factory=pd.DataFrame)
    column_info: pd.DataFrame = field(default_factory=pd.DataFrame)
    text_columns: list[str] = field(default_factory=list)
    scale: str = "auto"
    pieces: Callable[[], Iterator[Piece]] | None = None

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.values)

    @property
    def stored(self) -> np.ndarray:
        """The values as a 2-D array, without a sparse matrix's zeros."""
        return self.values.data[:, None] if self.is_sparse else self.values

    def is_empty_row(self) -> np.ndarray:
        """True for the rows in which every value is missing."""
        if self.is_sparse:
            return np.zeros(len(self.rows), bool)
        return np.isnan(np.fmax.reduce(self.values, axis=1))

    def transposed(self) -> Self:
        return replace(
            self,
            values=self.values.T,
            rows=self.columns,
            columns=self.rows,
            rows_hold=None,
            row_info=self.column_info,
            column_info=self.row_info,
        )

    def take(self, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> Self:
        """The part where the masks are true."""
        rows = np.ones(len(self.rows), bool) if rows is None else rows
        columns = np.ones(len(self.columns), bool) if columns is None else columns
        if rows.all() and columns.all():
            return self
        return replace(
            self,
            values=self.values[rows][:, columns] if self.is_sparse else self.values[np.ix_(rows, columns)],
            rows=self.rows[rows],
            columns=self.columns[columns],
            row_info=self.row_info if self.row_info.empty else self.row_info[rows],
            column_info=self.column_info if self.column_info.empty else self.column_info[columns],
        )


def as_float32(values: Any, source: object, rows: pd.Index, columns: pd.Index) -> Any:
    """A binary file's values in the form that a Matrix holds. An infinity is an error."""
    with np.errstate(over="ignore"):
        values = values.astype(np.float32, copy=False)
    values = sparse.csr_array(values) if sparse.issparse(values) else np.asarray(values)
    if np.isinf(values.data if sparse.issparse(values) else values).any():
        row, column = (at[0] for at in (abs(values) == np.inf).nonzero())
        raise infinite(f"{source}, row {rows[row]!r}, column {columns[column]!r}", str(values[row, column]))
    return values
