"""Putting p, q and stability beside a run's findings."""

import numpy as np
import pandas as pd

from gxai.core.errors import some
from gxai.core.messages import warn
from gxai.study.run import Run
from gxai.study.scores import Keyed, table_keys
from gxai.study.validation.nulls import significance
from gxai.study.validation.plan import Plan
from gxai.study.validation.repeats import stability
from gxai.study.validation.snapshots import by_class

COLUMNS = ["p", "q", "stability"]


def annotated(run: Run, plan: Plan, unit: str, model_p: pd.Series, kept: list[str]) -> pd.DataFrame:
    """The unit's table, in which the `kept` methods' values stay. Subtypes get none, as the nulls have no subtypes."""
    table, classes = run.table(f"{unit}s"), pd.Index(run._study.classes)
    values = np.where(table[["method"]].isin(kept), table.reindex(columns=COLUMNS).to_numpy(float), np.nan)
    for (model, method), rows in table.query("subtype == 0").groupby(["model", "method"]):
        if method in plan.methods[model]:
            keys, found = _statistics(run, plan, model, method, unit, model_p[model])
            cells = classes.get_indexer(rows["class"]), keys.searchsorted(table_keys(run._study, rows, unit))
            values[rows.index] = np.column_stack([found[name][cells] for name in COLUMNS])
            if untested := [
                label
                for label in rows["class"].unique()
                if np.isnan(found["q"][classes.get_loc(label)]).all()
            ]:
                warn(
                    f"The {model} model's findings for class {some(untested)} have no q: too few shuffled trainings "
                    "got any of its samples right. Raise --n-shuffles, or run again with --folds."
                )
    return table.assign(**dict(zip(COLUMNS, values.T, strict=True)))


def _statistics(
    run: Run, plan: Plan, model: str, method: str, unit: str, model_p: float
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    classes = run._study.classes
    real: dict[int, Keyed] = {}
    for position, label in enumerate(classes):
        with run._scores(model, method, label) as saved:
            if saved is not None:
                real[position] = saved[f"{unit}_keys"], saved[f"{unit}_evidence"]
    keys = next(iter(real.values()))[0]
    nulls, repeats = (
        (by_class(job.result(run._jobs), method, unit) for job in jobs[model])
        for jobs in (plan.nulls, plan.repeats)
    )
    found = significance(real, nulls, len(classes), model_p)
    return keys, found | {"stability": stability(repeats, keys, len(classes))}
