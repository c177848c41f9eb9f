"""The result tables: their columns, and reading and writing them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, unknown
from gxai.io.files import replacing

GROUP = ["model", "method", "class", "subtype"]
CONCEPT = ["model", "method", "dictionary", "class", "concept"]
CONCEPT_TABLES = {
    "concepts": [*CONCEPT, "importance", "name", "direction", "top_samples"],
    "concept_samples": [*CONCEPT, "sample", "value"],
    "concept_genes": [*CONCEPT, "gene", "score", "direction"],
    "concept_pathways": [*CONCEPT, "pathway", "n_genes", "score", "direction"],
    "concept_quality": [
        *CONCEPT[:-1],
        "error",
        "sparsity",
        "n_dead",
        "stability",
        "accuracy_kept",
        "pgi",
        "global_pgi",
        "pgr",
    ],
}
COLUMNS = {
    "performance": ["model", "balanced_accuracy", "low", "high", "brier", "n_train", "n_test"],
    "predictions": ["model", "sample", "split", "label", "predicted", "probability"],
    "classes": ["model", "class", "n_test", "n_explained"],
    "metrics": ["model", "method", "unit", "scope", "metric", "value"],
    "genes": [*GROUP, "gene", "score", "direction"],
    "edges": [*GROUP, "source", "target", "score", "support"],
    "pathways": [*GROUP, "pathway", "n_genes", "score", "direction", "p", "q"],
    "subtypes": ["model", "method", "sample", "class", "subtype"],
    "recovery": ["model", "method", "unit", "scope", "metric", "value", "chance", "endpoint_baseline"],
    "curves": ["model", "method", "class", "unit", "share", "pgi", "pgu", "pgr"],
    "methods": ["model", "method", "seconds", "options"],
    "embedding": ["model", "method", "space", "sample", "class", "subtype", "x", "y"],
    "interactions": ["model", "class", "first", "second", "interaction", "support"],
    "controls": ["control", "balanced_accuracy", "difference", "low", "high"],
    "covariates": ["covariate", "n_levels", "cramers_v", "class", "overlap"],
    "checks": ["model", "method", "unit", "against", "correlation", "overlap"],
    "removal": ["model", "method", "n_removed", "top", "random"],
    **CONCEPT_TABLES,
}
# Columns that a table has only once `gxai validate` has added them.
_VALIDATED = {
    "performance": ["shuffled", "p"],
    "genes": ["p", "q", "stability", "t"],
    "edges": ["p", "q", "stability"],
    "pathways": ["stability"],
}
_MADE_BY = dict.fromkeys(["controls", "covariates", "checks", "removal"], "validate") | {
    "interactions": "interactions",
    "embedding": "report",
}
_MADE_BY |= dict.fromkeys(CONCEPT_TABLES, "concepts")
# Read as text whatever they hold: a class may be called 1, and a gene NA.
_NAMES = {"class", "sample", "label", "predicted", "gene", "source", "target", "pathway", "covariate"}
_NAMES |= {"first", "second", "concept", "name", "top_samples"}
_OTHER_TEXT = {"model", "method", "dictionary", "split", "unit", "scope", "metric", "direction", "options"}
_OTHER_TEXT |= {"control", "against", "space"}


def table_path(folder: Path, name: str) -> Path:
    if name not in COLUMNS:
        raise unknown("table", name, COLUMNS)
    return folder / "tables" / f"{name}.tsv"


def existing_tables(folder: Path) -> list[str]:
    return [name for name in COLUMNS if table_path(folder, name).exists()]


def write_table(folder: Path, name: str, parts: Sequence[pd.DataFrame]) -> None:
    """Write the parts one after another. A column that a part lacks is left empty."""
    added = [column for column in _VALIDATED.get(name, []) if any(column in part for part in parts)]
    columns = [*COLUMNS[name], *added]
    with replacing(table_path(folder, name)) as path, path.open("w", encoding="utf-8", newline="") as file:
        file.write("\t".join(columns) + "\n")
        for part in parts:
            part.reindex(columns=columns).to_csv(
                file, sep="\t", header=False, index=False, float_format="%.7g", lineterminator="\n"
            )


def read_table(folder: Path, name: str) -> pd.DataFrame:
    path = table_path(folder, name)
    if name in _MADE_BY and not path.exists():
        raise InputError(f"The run has no table {name!r} yet. `gxai {_MADE_BY[name]}` makes it.")
    blank = {column: [""] for column in COLUMNS[name] + _VALIDATED.get(name, []) if column not in _NAMES}
    # Measures stay fractions even in a table where all happen to be 0 or 1.
    measures = [
        each for each in blank if each not in _OTHER_TEXT and each != "subtype" and not each.startswith("n_")
    ]
    types = dict.fromkeys(_NAMES, str) | dict.fromkeys(measures, float)
    return pd.read_csv(path, sep="\t", dtype=types, keep_default_na=False, na_values=blank)


def records(table: pd.DataFrame) -> list[dict]:
    """Rows as plain values that JSON can hold."""
    return table.astype(object).replace({np.nan: None}).to_dict("records")
