"""The run done again on other splits with other seeds: stability, and the verdict on the graph."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.findings import Keyed
from gxai.analysis.study import Study
from gxai.core.seeds import derive
from gxai.evaluate.significance import paired_interval
from gxai.evaluate.similarity import selected
from gxai.validate.gathering import gathers
from gxai.validate.jobs import Arrays
from gxai.validate.snapshots import snapshot

_SPOILED: dict[str, dict[str, Any]] = {"rewired": {"rewire": True}, "no-edges": {"missing": 1.0}}
_NO_EVIDENCE = "Its edge explanations carry no evidence beyond the scores of their genes."


def controls(study: Study) -> dict[str, str]:
    """Each control, and what is trained for it. With no edges the smoothing GNN is the MLP, weight for weight."""
    no_edges = "no-edges" if study.settings.training.gates else "mlp"
    return {"rewired": "rewired", "no-edges": no_edges, "mlp": "mlp", "linear": "linear"}


def repeat(study: Study, model: str, number: int) -> Arrays:
    """The same number gives every model the same split."""
    settings = replace(study.settings, seed=derive(study.settings.seed, "repeat", number), folds=None)
    if model in _SPOILED:
        model, settings = "gnn", replace(settings, graph=(settings.graph or {}) | _SPOILED[model])
    return snapshot(replace(study, settings=settings, given_folds=None), model)


def stability(repeats: Iterable[dict[int, Keyed]], keys: np.ndarray, n_outputs: int) -> np.ndarray:
    """Classes x keys: the share of the repeats in which each is among the class's best 5%."""
    counts, n_repeats = np.zeros((n_outputs, len(keys))), 0
    for found in repeats:
        n_repeats += 1
        for position, (own, scores) in found.items():
            counts[position] += np.isin(keys, own[selected(scores, ties=n_repeats)])
    return counts / n_repeats


def controls_table(study: Study, accuracies: dict[str, np.ndarray]) -> pd.DataFrame:
    rows, holdout = [], study.settings.holdout
    for control, model in controls(study).items():
        differences = accuracies["gnn"] - accuracies[model]
        rows.append(
            (control, accuracies[model].mean(), differences.mean(), *paired_interval(differences, holdout))
        )
    return pd.DataFrame(rows, columns=["control", "balanced_accuracy", "difference", "low", "high"])


def verdict(table: pd.DataFrame, gains: dict[str, float]) -> dict[str, Any]:
    """A graph can improve the genes found even where accuracy is at its ceiling, so there are two questions."""
    (helped, on_accuracy), (gathered, on_signal) = _helped(table), gathers(gains)
    sentences = [on_accuracy, on_signal, *[_NO_EVIDENCE] * (not helped and not gathered)]
    return {"graph_helped": helped, "signal_gathers": gathered, "verdict": " ".join(sentences)}


def _helped(table: pd.DataFrame) -> tuple[bool, str]:
    """The graph must beat a rewired graph and no graph."""
    rows = table.set_index("control")
    weakest = rows.loc[["rewired", "no-edges"], "low"].idxmin()
    against = {"rewired": "with a rewired graph", "no-edges": "with no edges"}

    def compared(control: str) -> str:
        row = rows.loc[control]
        return (
            f"the GNN's balanced accuracy is {row['balanced_accuracy'] + row['difference']:.3f}, against "
            f"{row['balanced_accuracy']:.3f} {against[control]} "
            f"(95% interval of the difference: {row['low']:+.3f} to {row['high']:+.3f})"
        )

    if rows.loc[weakest, "low"] > 0:
        caveat = "" if rows.loc["linear", "low"] > 0 else ", though the linear model may do as well"
        return True, f"The graph helped: {compared(weakest)}{caveat}."
    if rows.loc["no-edges", "high"] < 0:
        return False, f"The graph did harm: {compared('no-edges')}."
    return False, f"The graph brought no measurable gain in accuracy: {compared(weakest)}."
