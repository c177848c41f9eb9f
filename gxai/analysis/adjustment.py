"""What the genes add to covariates."""

from dataclasses import replace

import numpy as np

from gxai.analysis.fit import Fit, fit_model
from gxai.analysis.problem import Problem
from gxai.core.errors import InputError, some
from gxai.core.messages import muted, note
from gxai.evaluate.confounding import confounding
from gxai.tasks.covariates import levels_of
from gxai.tasks.task import Task

_LEAST_OVERLAP, _LEAST_LEFT = 0.1, 0.03


def check_adjustable(problem: Problem) -> None:
    """Refuse an outcome that is a covariate by another name."""
    if problem.task.covariates is None or problem.data.covariates is None:
        return
    plain = problem.unadjusted.task
    if problem.data.labels is not None:
        for name in problem.settings.adjust:
            table = confounding(
                plain.labels, levels_of(problem.data.covariates[name], name in problem.settings.numeric)
            )
            if len(tied := table.loc[table["overlap"] < _LEAST_OVERLAP, "class"]):
                raise InputError(
                    f"Class {some(tied)} cannot be told from {name!r}: hardly any of its samples share a level with "
                    "another class, so any difference may be that of the covariate. Leave that class out, or add samples that "
                    f"mix them. If each class has several of its levels, --group-column '{name}' compares those. To ignore it, "
                    "add --adjust none."
                )
    if is_explained(problem.task):
        raise InputError(
            f"The outcome cannot be told from {some(problem.settings.adjust)}, which leave nothing for genes to "
            "explain. Adjust for fewer covariates; --adjust none leaves out the batches."
        )


def is_explained(task: Task) -> bool:
    """Whether the covariates leave next to nothing of some contrast."""
    plain = replace(task, covariates=None)
    return bool((task.design.var(axis=0) < _LEAST_LEFT * plain.design.var(axis=0)).any())


def added_value(fit: Fit) -> dict[str, float]:
    """The metric of the covariates alone and of the genes alone, and the 95% interval of what the genes add."""
    if fit.problem.task.covariates is None:
        return {}
    note(f"Training the {fit.model} model on the genes alone, for comparison.")
    with muted():
        genes_alone = fit_model(fit.problem.unadjusted, fit.model).score
    both, alone = fit.predicted[fit.tested], fit.predicted_by_covariates[fit.tested]
    found = beyond_covariates(fit.problem.task.take(fit.tested), both, alone)
    # In the order of the table's columns.
    return {"covariates_alone": found["covariates_alone"], "genes_alone": genes_alone} | found


def beyond_covariates(task: Task, both: np.ndarray, alone: np.ndarray) -> dict[str, float]:
    """From the predictions with the genes and without: the metric of the latter, and the 95% interval of the gain."""
    low, high = task.score_interval(lambda part, rows: part.score(both[rows]) - part.score(alone[rows]))
    return {"covariates_alone": task.score(alone), "added_low": low, "added_high": high}
