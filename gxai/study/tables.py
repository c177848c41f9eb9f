"""The result tables: their columns, and reading and writing them."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from gxai.core.errors import unknown
from gxai.io.files import replacing

_GROUP = ["model", "method", "class", "subtype"]
COLUMNS = {
    "performance": ["model", "balanced_accuracy", "low", "high", "brier", "n_train", "n_test"],
    "predictions": ["model", "sample", "split", "label", "predicted", "probability"],
    "classes": ["model", "class", "n_test", "n_explained"],
    "metrics": ["model", "method", "unit", "scope", "metric", "value"],
    "genes": [*_GROUP, "gene", "score", "direction"],
    "edges": [*_GROUP, "source", "target", "score", "support"],
    "pathways": [*_GROUP, "pathway", "n_genes", "score", "direction", "p", "q"],
    "subtypes": ["model", "method", "sample", "class", "subtype"],
    "recovery": ["model", "method", "unit", "scope", "metric", "value", "chance", "endpoint_baseline"],
}
# Read as text whatever they hold: a class may be called 1, and a gene NA.
_NAMES = ["class", "sample", "label", "predicted", "gene", "source", "target", "pathway"]


def table_path(folder: Path, name: str) -> Path:
    if name not in COLUMNS:
        raise unknown("table", name, COLUMNS)
    return folder / "tables" / f"{name}.tsv"


def write_table(folder: Path, name: str, parts: Iterable[pd.DataFrame]) -> None:
    """Write the parts one after another. A column that a part lacks is left empty."""
    with replacing(table_path(folder, name)) as path, path.open("w", encoding="utf-8", newline="") as file:
        file.write("\t".join(COLUMNS[name]) + "\n")
        for part in parts:
            part.reindex(columns=COLUMNS[name]).to_csv(
                file, sep="\t", header=False, index=False, float_format="%.7g", lineterminator="\n"
            )


def read_table(folder: Path, name: str) -> pd.DataFrame:
    numbers = {column: [""] for column in COLUMNS.get(name, []) if column not in _NAMES}
    return pd.read_csv(
        table_path(folder, name),
        sep="\t",
        dtype=dict.fromkeys(_NAMES, str),
        keep_default_na=False,
        na_values=numbers,
    )


def records(table: pd.DataFrame) -> list[dict]:
    """Rows as plain values that JSON can hold."""
    return table.astype(object).replace({np.nan: None}).to_dict("records")
