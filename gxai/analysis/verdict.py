"""What one sample's summary says besides its explanation: how the prediction is made up, and how firm its genes are."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.explained import Explained, explain_members
from gxai.analysis.results import Analysis
from gxai.analysis.risk import RiskGroups
from gxai.tasks.classification import Classification
from gxai.tasks.outcomes import TimeToEvent

_N_BEST = 50


def prediction_parts(analysis: Analysis, model: str, predicted: np.ndarray) -> dict[str, Any]:
    """Every class's probability; or the value's place in the cohort, and the parts of it that genes and covariates give."""
    task = analysis.problem.task
    if isinstance(task, Classification):
        each_class = [
            {"class": each.name, "probability": float(predicted[0, each.output])} for each in task.sides
        ]
        return {"probabilities": sorted(each_class, key=lambda each: -each["probability"])}
    value, (average, unit) = float(predicted[0, 0]), task.units
    genes = float(unit * predicted[0, 1])
    others = analysis.tables["predictions"].query("model == @model and split == 'test'")["value"]
    parts: dict[str, Any] = {
        "average": average,
        "from_genes": genes,
        "from_covariates": None if task.covariates is None else value - average - genes,
    }
    if isinstance(task, TimeToEvent):
        thirds = RiskGroups.of(analysis, model)
        others, group = thirds.patients["value"], str(thirds.group_of(value))
        parts |= {"risk_group": group, "observed": thirds.observed(group) if group in thirds.groups else None}
    return parts | {"percentile": float(100 * (others < value).mean())}


def agreement(
    analysis: Analysis, explained: Explained, frame: pd.DataFrame, entry: dict[str, Any]
) -> dict[str, Any]:
    """How many of the folds' models have each listed gene among their best. Those that were trained on the sample count too."""
    fit = explained.fit
    rest = [each for each in analysis.fits[fit.model].members if each not in fit.members]
    others = explain_members(
        replace(fit, members=rest), explained.method, explained.contrast, [frame] * len(rest)
    )
    scores = pd.concat([part.why.genes for part in (*explained.parts, *others.parts)])
    n_best = max(len(entry["genes"]), min(_N_BEST, scores.shape[1] // 10))

    def counted(side: str, sign: int) -> list[dict[str, Any]]:
        counts = ((sign * scores).rank(axis=1, ascending=False) <= n_best).sum()
        return [row | {"n_agreeing": int(counts[row["gene"]])} for row in entry[side]]

    return {
        "n_models": len(scores),
        "n_best": n_best,
        "genes": counted("genes", 1),
        "against": counted("against", -1),
    }
