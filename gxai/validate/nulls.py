"""The run done again on shuffled labels, and each finding's p and q against that."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from gxai.analysis.fit import fit_model
from gxai.analysis.study import Study
from gxai.core.classification import Classification
from gxai.core.messages import warn
from gxai.core.seeds import generator
from gxai.core.task import Task
from gxai.validate.jobs import Arrays
from gxai.validate.snapshots import bundled, evidence, snapshot, witnesses

_LEAST_FREEDOM, _MOST_DRAWS, _MOST_REPEATS = 0.5, 20, 60
_STRATUM_SIZE, _MOST_STRATA = 8, 10


def strata_of(study: Study, levels: pd.DataFrame) -> list[int]:
    """Labels stay in their folds, so that the nulls can share the run's training samples.

    A small cohort, dealt several times, would then have too few shuffles. Its nulls are dealt anew.
    """
    folds = study.folds * (len(study.rounds) == 1)
    table = pd.DataFrame(np.column_stack([folds.astype(str), _alike(study, folds), levels.to_numpy(str)]))
    return table.groupby(list(table)).ngroup().tolist()


def _alike(study: Study, folds: np.ndarray) -> np.ndarray:
    """Outcomes move only between samples for which the covariates predict about the same, so their effect stays."""
    offsets = study.task.offsets.numpy().round(4)
    count = min(
        np.clip(len(folds) // len(set(folds)) // _STRATUM_SIZE, 2, _MOST_STRATA),
        len(np.unique(offsets, axis=0)),
    )
    return KMeans(count, n_init=3, random_state=0).fit_predict(offsets).astype(str)


def shuffled(study: Study, strata: list[int], number: int) -> Task:
    """Never the true labels, nor their mirror, if there is any other."""
    random, true = generator(study.settings.seed, "shuffle", number), _grouping(study.task)
    draws = (study.task.shuffled(np.array(strata), random) for _ in range(_MOST_DRAWS))
    return next((each for each in draws if _grouping(each) != true), study.task)


def distinct_shuffles(study: Study, strata: list[int], n_shuffles: int) -> list[int]:
    """The numbers of shuffles that repeat no other. A small experiment may not have as many as are wanted."""
    first = {_grouping(study.task): -1}
    for number in range(n_shuffles + _MOST_REPEATS):
        first.setdefault(_grouping(shuffled(study, strata, number)), number)
        if len(first) > n_shuffles:
            break
    return list(first.values())[1:]


def _grouping(task: Task) -> bytes:
    """The same for classes that have only traded names."""
    outcome = (
        pd.factorize(task.outcome)[0]
        if isinstance(task, Classification)
        else pd.DataFrame(task.observed).to_numpy(float)
    )
    return outcome.tobytes()


def nulls(study: Study, model: str, strata: list[int], numbers: list[int]) -> Arrays:
    """The run's very steps, down to the choice of the samples that are explained."""
    in_place = len(study.rounds) == 1
    study = (
        replace(study, given_folds=study.rounds, laid={}) if in_place else replace(study, given_folds=None)
    )
    fits = (fit_model(replace(study, task=shuffled(study, strata, number)), model) for number in numbers)
    return bundled(
        {
            str(number): snapshot(fit, evidence, witnesses(fit))
            for number, fit in zip(numbers, fits, strict=True)
        }
    )


def check_freedom(study: Study, strata: list[int], n_shuffles: int) -> None:
    """Warn where patients and covariates hold a class's labels in place."""
    labels = study.task.labels
    moved = (
        sum((shuffled(study, strata, number).labels != labels) for number in range(n_shuffles)) / n_shuffles
    )
    freedom = pd.Series(moved).groupby(labels).mean() / (1 - labels.value_counts(normalize=True))
    if len(held := freedom[freedom < _LEAST_FREEDOM]):
        warn(
            f"Patients and covariates leave the labels little room: class {held.idxmin()!r} is shuffled only "
            f"{held.min():.0%} as much as it would be freely. Real findings may get no small q."
        )
