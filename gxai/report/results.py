"""What the figures read from a run."""

from typing import Any, Protocol

import pandas as pd

from gxai.core.errors import InputError, known_names


class Results(Protocol):
    """A run, as far as the report knows it."""

    manifest: dict[str, Any]

    def table(self, name: str) -> pd.DataFrame: ...


def narrowed(table: pd.DataFrame, what: str, **wanted: object) -> pd.DataFrame:
    """The rows with these values. None stands for the first value that there is."""
    for column, value in wanted.items():
        if table.empty:
            break
        column = "class" if column == "target" else column
        known = table[column].astype(str)
        chosen = (
            known.iloc[0]
            if value is None
            else known_names(f"{column} with {what}:", str(value), known.unique())[0]
        )
        table = table[known == chosen]
    if table.empty:
        raise InputError(f"The run has no {what} to draw.")
    return table
