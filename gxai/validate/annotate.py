"""Each finding's p, q and stability, and those beside the rows of the tables."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from gxai.analysis.fit import Fit
from gxai.analysis.problem import Problem
from gxai.core.errors import some
from gxai.core.gene_graph import pair_keys
from gxai.core.messages import warn
from gxai.validate.jobs import Finished, Job
from gxai.validate.plan import Plan
from gxai.validate.snapshots import Keyed, by_output
from gxai.validate.stability import by_chance, stability
from gxai.validate.testing import Statistics, tested

_COLUMNS = ["p", "q", "stability", "stability_by_chance"]


def statistics(fit: Fit, plan: Plan, finished: Finished, model_p: float) -> dict[tuple[str, str], Statistics]:
    """By method and unit. `stability_by_chance` goes by place, not by key."""
    found, names = tested(fit, partial(plan.null_evidence, finished), model_p), fit.problem.names

    def results(jobs: list[Job], family: str) -> list[dict[int, Keyed]]:
        return [by_output(finished[job.key], family) for job in jobs]

    for (method, unit), (keys, columns) in found.items():
        family = f"{method}.{unit}"
        columns["stability"] = stability(results(plan.repeats, family), keys, len(names))
        whole, repeats = plan.null_places(finished, family), results(plan.shuffled_repeats, family)
        columns["stability_by_chance"] = by_chance(whole, repeats, len(names), len(keys))
        lacking = [
            each.name
            for each in fit.problem.task.contrasts
            if (fit.explained & each.samples).any() and np.isnan(columns["q"][each.output]).all()
        ]
        if lacking:
            warn(
                f"The {fit.model} model's findings for class {some(lacking)} have no q: too few shuffled trainings "
                "got any of its samples right.",
                advice="Raise --n-shuffles.",
            )
    return found


def annotated(
    problem: Problem,
    table: pd.DataFrame,
    unit: str,
    found: Mapping[tuple[str, str], Statistics],
    kept: list[str],
) -> pd.DataFrame:
    """The values of the `kept` methods stay. Subtypes get none, as the nulls have no subtypes."""
    columns, names = [*_COLUMNS, "stands_alone"] if unit == "pathway" else _COLUMNS, pd.Index(problem.names)
    values = table.reindex(columns=columns).astype(float)
    values[~table["method"].isin(kept)] = np.nan
    for ranking, rows in table.query("subtype == 0").groupby(["model", "method"]):
        if ranking in found:
            keys, own = found[ranking]
            cells = names.get_indexer(rows["class"]), keys.searchsorted(_keys(problem, rows, unit))
            places = rows.groupby("class").cumcount()
            by_name = {name: own[name][cells if own[name].ndim == 2 else places] for name in columns}
            values.loc[rows.index] = pd.DataFrame(by_name, rows.index)
    if unit == "pathway":
        values["stands_alone"] = values["stands_alone"].astype("boolean")
    return table.assign(**values)


def _keys(problem: Problem, rows: pd.DataFrame, unit: str) -> np.ndarray:
    genes = problem.data.frame.columns
    if unit == "edge":
        return pair_keys(
            np.column_stack([genes.get_indexer(rows[end]) for end in ("source", "target")]), len(genes)
        )
    return (genes if unit == "gene" else pd.Index(list(problem.pathways or ()))).get_indexer(rows[unit])
