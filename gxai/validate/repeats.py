"""The run done again on other splits with other seeds: stability, and the verdict on the graph."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.fit import fit_model
from gxai.analysis.problem import Problem
from gxai.analysis.settings import USUAL_HOLDOUT
from gxai.core.seeds import derive
from gxai.evaluate.significance import paired_interval
from gxai.models.registry import short_name
from gxai.tasks.metrics import METRICS
from gxai.validate.jobs import Arrays
from gxai.validate.network_enrichment import is_enriched
from gxai.validate.nulls import Shuffling
from gxai.validate.snapshots import snapshot
from gxai.validate.stability import places

_SPOILED: dict[str, dict[str, Any]] = {"rewired": {"rewire": True}, "no-edges": {"missing": 1.0}}
_CONTROLS = (*_SPOILED, "mlp", "linear")
_NO_EVIDENCE = "So its links carry no evidence beyond that of their genes."


def repeat(problem: Problem, model: str, number: int, shuffling: Shuffling | None = None) -> Arrays:
    """One new split for the model and, after a GNN, for its controls."""
    seed = derive(problem.settings.seed, "repeat", number)
    labelled = problem if shuffling is None else shuffling.of(problem, 0)
    split = replace(labelled, given_folds=None, groundworks={})
    split = split.but(seed=seed, folds=None, holdout=_held_out(problem))
    arrays = snapshot(fit_model(split, model), places)
    if model == problem.settings.graph_model and shuffling is None:
        for control in _CONTROLS:
            if control in _SPOILED:
                fit = fit_model(split.but(graph=(problem.settings.graph or {}) | _SPOILED[control]), model)
            else:
                fit = fit_model(split.but(own={}), control)
            arrays[control] = np.array(fit.score)
    return arrays


def _held_out(problem: Problem) -> float:
    return problem.settings.holdout or USUAL_HOLDOUT


def controls_table(problem: Problem, repeats: list[Mapping[str, np.ndarray]]) -> pd.DataFrame:
    rows, holdout = [], _held_out(problem)
    for control in _CONTROLS:
        own, others = (np.array([each[name] for each in repeats]) for name in ("score", control))
        differences = own - others
        rows.append((control, others.mean(), differences.mean(), *paired_interval(differences, holdout)))
    table = pd.DataFrame(rows, columns=["control", "value", "difference", "low", "high"])
    return table.assign(**{problem.task.metric: table["value"]})


def verdict(table: pd.DataFrame, gains: dict[str, float], problem: Problem) -> dict[str, Any]:
    """A graph can improve the genes found even where accuracy is at its ceiling, so there are two questions."""
    (helped, on_accuracy), (enriched, on_signal) = _helped(table, problem), is_enriched(gains)
    sentences = [on_accuracy, on_signal] if helped or enriched else [on_accuracy, on_signal, _NO_EVIDENCE]
    return {"graph_helped": helped, "signal_gathers": enriched, "verdict": " ".join(sentences)}


def _helped(table: pd.DataFrame, problem: Problem) -> tuple[bool, str]:
    """The graph must beat no graph. A fixed average could gain from any graph, so it must beat a rewired one too."""
    rows, metric = table.set_index("control"), METRICS[problem.task.metric].title
    weakest = rows.loc[["rewired", "no-edges"], "low"].idxmin()
    against = {"rewired": "with a rewired graph", "no-edges": "with no edges"}

    def compared(control: str) -> str:
        row = rows.loc[control]
        return (
            f"the {short_name(str(problem.settings.graph_model))}'s {metric} is {row['value'] + row['difference']:.3f}, against "
            f"{row['value']:.3f} {against[control]} "
            f"(95% interval of the difference: {row['low']:+.3f} to {row['high']:+.3f})"
        )

    if rows.loc[weakest, "low"] > 0:
        caveat = "" if rows.loc["linear", "low"] > 0 else ", though the linear model may do as well"
        return True, f"The graph helped: {compared(weakest)}{caveat}."
    if problem.settings.uses_posterior(str(problem.settings.graph_model)) and rows.loc["no-edges", "low"] > 0:
        return (
            True,
            f"The graph helped: {compared('no-edges')}. A rewired graph may do as well, by links that it has by chance.",
        )
    if rows.loc["no-edges", "high"] < 0:
        return False, f"The graph did harm: {compared('no-edges')}."
    return False, f"The graph brought no measurable gain in accuracy: {compared(weakest)}."
