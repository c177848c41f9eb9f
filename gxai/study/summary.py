"""The gist of a run."""

from typing import Any

import pandas as pd

from gxai.study.folder import REPORT
from gxai.study.run import Run
from gxai.study.tables import records

_N_GENES, _N_OTHERS = 8, 3


def summarise(run: Run) -> dict[str, Any]:
    """Performance, the methods' metrics, and each class's best genes, edges and pathways."""
    classes = run.table("classes")
    findings: dict[tuple, dict[str, Any]] = {}
    sizes = classes.set_index(["model", "class"])["n_explained"]
    for name, count in (("genes", _N_GENES), ("edges", _N_OTHERS), ("pathways", _N_OTHERS)):
        table = run.table(name).query("subtype == 0").drop(columns="subtype")
        for (model, method, label), rows in _best(table, count):
            empty = {"model": model, "method": method, "class": label, "n_samples": int(sizes[model, label])}
            finding = findings.setdefault(
                (model, method, label), empty | {"genes": [], "edges": [], "pathways": []}
            )
            finding[name] = records(rows.drop(columns=["model", "method", "class"]))
    for key, subtypes in run.table("subtypes").groupby(["model", "method", "class"])["subtype"]:
        findings[key]["subtype_sizes"] = subtypes[subtypes > 0].value_counts().sort_index().tolist()
    return {
        "run": str(run.path),
        "report": (run.path / REPORT).exists(),
        "warnings": run.manifest["warnings"],
        "chance": 1 / classes["class"].nunique(),
        "performance": records(run.table("performance")),
        "metrics": records(run.table("metrics")),
        "recovery": records(run.table("recovery")),
        "classes": records(classes),
        "example": _example(run),
        "findings": list(findings.values()),
    }


def _best(table: pd.DataFrame, count: int) -> Any:
    keys = ["model", "method", "class"]
    return table.groupby(keys, sort=False).head(count).groupby(keys, sort=False)


def _example(run: Run) -> str:
    """A test sample worth explaining: one outside the reference class."""
    predictions = run.table("predictions").query("split == 'test'")
    return predictions.loc[predictions["label"] != run.manifest["options"]["reference"], "sample"].iloc[0]
