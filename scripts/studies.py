"""Studies in memory, by the same steps as `gxai run`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import gxai
from gxai.analysis.conduct import explain_fit
from gxai.analysis.fit import Fit
from gxai.analysis.measures import measure, pool
from gxai.analysis.problem import Problem
from gxai.analysis.settings import Settings
from gxai.study.inputs import with_covariates_read, with_text_names
from gxai.tasks.dataset import task_of

# The comparisons of models and methods use one split, as the paper does. `holdout=None` tests every sample.
SINGLE_SPLIT: dict[str, Any] = {"holdout": 0.4}


def real_study(
    data: gxai.Dataset, sets: gxai.GeneSets | None = None, network=None, **settings: Any
) -> Problem:
    data, covariates = with_covariates_read(with_text_names(data), settings.pop("adjust", ()), (), ())
    chosen = Settings.of(
        None, None, output=task_of(data).usual_output, **SINGLE_SPLIT | covariates | settings
    )
    return Problem.of(data, chosen, gene_sets=sets, network=network, pathways=sets)


def only(fit: Fit, rows: np.ndarray) -> Fit:
    """The fit, explaining no other samples."""
    return replace(fit, members=[replace(each, unseen=each.unseen & rows) for each in fit.members])


def measured(fit: Fit, method: str, keep=lambda explained: explained) -> list:
    """What `keep` makes of each contrast's explanations, but for the reference class's."""
    rows = np.any([each.samples for each in fit.problem.task.contrasts if each.measured], axis=0)
    return list(explain_fit(only(fit, rows), [method], keep).values())


def score_method(fit: Fit, method: str, truth) -> pd.DataFrame:
    """The model's performance and every metric of the method, one per row."""
    rows = [row for each in measured(fit, method, lambda each: measure(each, truth)) for row in each]
    rows += [
        {"unit": "sample", "scope": "global", "metric": name, "value": fit.performance[name], "n": 1}
        for name in ("balanced_accuracy", "brier")
    ]
    return pool(rows)
