"""The gist of a validation."""

from typing import Any

from gxai.evaluate.significance import LEVEL
from gxai.study.run import Run
from gxai.study.tables import records

_N_BEST = 5
_KEYS = ["model", "method", "class"]


def summarise_validation(run: Run) -> dict[str, Any]:
    """The verdict, the small tables, and for each class how many findings hold, with the best of them."""
    findings: dict[tuple, dict[str, Any]] = {}
    for name in ("pathways", "genes", "edges"):
        table = run.table(name).dropna(subset="q").drop(columns="subtype")
        for key, rows in table.groupby(_KEYS, sort=False):
            called = rows[rows["q"] < LEVEL].drop(columns=_KEYS)
            findings.setdefault(key, dict(zip(_KEYS, key, strict=True)))[name] = {
                "n_listed": len(rows),
                "n_called": len(called),
                "best": records(called.head(_N_BEST)),
            }
    tables = ("performance", "covariates", "controls", "checks", "removal")
    return {
        "run": str(run.path),
        **(run._validation or {}),
        **{name: records(run.table(name)) for name in tables},
        "findings": list(findings.values()),
    }
