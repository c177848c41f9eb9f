"""The run done again on shuffled labels, and each finding's p and q against that."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from gxai.analysis.findings import Keyed
from gxai.analysis.study import Study
from gxai.core.messages import warn
from gxai.core.seeds import generator
from gxai.core.task import Task
from gxai.evaluate.significance import LEVEL, pooled_p_values, q_values
from gxai.validate.jobs import Arrays
from gxai.validate.snapshots import aligned, snapshot

_LEAST_FREEDOM = 0.5


def strata_of(folds: np.ndarray, levels: pd.DataFrame) -> list[int]:
    """Labels stay on their side of the split, so that every null has the run's own training samples."""
    table = pd.DataFrame(np.column_stack([folds.astype(str), levels.to_numpy(str)]))
    return table.groupby(list(table)).ngroup().tolist()


def shuffled(study: Study, strata: list[int], number: int) -> Task:
    return study.task.shuffled(np.array(strata), generator(study.settings.seed, "shuffle", number))


def null(study: Study, model: str, strata: list[int], number: int) -> Arrays:
    """The run's very steps, down to keeping only the test samples that match their (shuffled) label."""
    return snapshot(replace(study, task=shuffled(study, strata, number), given_folds=study.folds), model)


def check_freedom(study: Study, strata: list[int], n_shuffles: int) -> None:
    """Warn where patients and covariates hold a class's labels in place."""
    labels = study.task.outcome
    moved = (
        sum((shuffled(study, strata, number).outcome != labels) for number in range(n_shuffles)) / n_shuffles
    )
    freedom = pd.Series(moved).groupby(labels).mean() / (1 - labels.value_counts(normalize=True))
    if len(held := freedom[freedom < _LEAST_FREEDOM]):
        warn(
            f"Patients and covariates leave the labels little room: class {held.idxmin()!r} is shuffled only "
            f"{held.min():.0%} as much as it would be freely. Real findings may get no small q."
        )


def significance(
    real: dict[int, Keyed], nulls: Iterable[dict[int, Keyed]], n_outputs: int, model_p: float
) -> dict[str, np.ndarray]:
    """p and q, as classes x the real run's keys. A model that is no better than chance gets no q under its own p."""
    keys = next(iter(real.values()))[0]
    scores = np.stack([aligned(found, keys, n_outputs) for found in chain([real], nulls)])
    p = pooled_p_values(scores)
    p[(scores[0] <= 0) & ~np.isnan(p)] = (
        1  # below average is no finding, even where the nulls are lower still
    )
    return {"p": p, "q": np.maximum(q_values(p), model_p if model_p > LEVEL else 0)}
