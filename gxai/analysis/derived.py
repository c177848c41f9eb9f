"""Views of a run that have no file: its ROC curves, its best genes' values and its label table."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gxai.analysis.comparisons import control_last
from gxai.analysis.problem import Problem
from gxai.analysis.results import Analysis
from gxai.tasks.patients import patient_weights

_N_GENES, _N_POINTS = 30, 101


def _roc(analysis: Analysis) -> pd.DataFrame:
    """Each side against all others, from held-out predictions."""
    from sklearn.metrics import auc, roc_curve

    task, grid, parts = analysis.problem.task, np.linspace(0, 1, _N_POINTS), []
    for model, fit in analysis.fits.items():
        weights = patient_weights(task.patient_codes, np.flatnonzero(fit.tested))[fit.tested]
        for contrast in task.contrasts:
            scores = task.probability(fit.predicted[fit.tested], contrast.output)
            false, true, _ = roc_curve(contrast.samples[fit.tested], scores, sample_weight=weights)
            curve = {
                "false_positive": [0, *grid],
                "true_positive": [0, *true[false.searchsorted(grid, "right") - 1]],
            }
            parts.append(
                pd.DataFrame({"model": model, "class": contrast.name, "auc": auc(false, true)} | curve)
            )
    return control_last("roc", pd.concat(parts, ignore_index=True), task)


def _values(analysis: Analysis) -> pd.DataFrame:
    """Samples x every ranking's best genes, less any covariates' part, by side."""
    task = analysis.problem.task
    best = (
        analysis.tables["genes"]
        .query("subtype == 0")
        .groupby(["model", "method", "class"])
        .head(_N_GENES)["gene"]
    )
    labels = task.labels.sort_values(kind="stable")
    values = analysis.problem.logarithms(best.unique())
    centred = np.nan_to_num((values - values.mean()).to_numpy(np.float32))
    values = (values - (centred - task.unexplained(centred))).loc[labels.index]
    return values.set_axis(pd.MultiIndex.from_arrays([labels, labels.index], names=["class", "sample"]))


def annotations(problem: Problem) -> pd.DataFrame:
    """What the label table says of each sample, with numbers as numbers unless that would change them."""
    known = problem.data.covariates
    table = pd.DataFrame(index=problem.data.frame.index)
    for name, text in () if known is None else known.replace("", None).items():
        numbers = pd.to_numeric(text, errors="coerce")
        is_numeric = numbers.count() == text.count() and not text.dropna().str.match(r"0\d").any()
        if is_numeric:
            table[name] = numbers
        elif set(text) <= {"True", "False"}:
            table[name] = text.map({"True": True, "False": False})
        else:
            table[name] = text.astype("category")
    return table


DERIVED: dict[str, Callable[[Analysis], pd.DataFrame]] = {"roc": _roc, "values": _values}
