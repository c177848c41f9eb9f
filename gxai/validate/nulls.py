"""The run done again on shuffled labels, and each finding's p and q against that."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from gxai.analysis.fit import fit_model
from gxai.analysis.problem import Problem
from gxai.core.messages import warn
from gxai.core.seeds import generator
from gxai.tasks.classification import Classification
from gxai.tasks.task import Task
from gxai.validate.jobs import Arrays
from gxai.validate.snapshots import evidence_of, snapshot
from gxai.validate.stability import places

_LEAST_FREEDOM, _MOST_DRAWS, _MOST_REPEATS = 0.5, 20, 60
_STRATUM_SIZE, _MOST_STRATA = 8, 10


def strata_of(problem: Problem, levels: pd.DataFrame) -> list[int]:
    """Labels stay in their folds, so that the nulls can share the run's training samples.

    With repeated cross-validation, a small cohort would then have too few shuffles. Its nulls are split anew.
    """
    folds = problem.folds * (len(problem.rounds) == 1)
    table = pd.DataFrame(np.column_stack([folds.astype(str), _alike(problem, folds), levels.to_numpy(str)]))
    return table.groupby(list(table)).ngroup().tolist()


def _alike(problem: Problem, folds: np.ndarray) -> np.ndarray:
    """Outcomes move only between samples for which the covariates predict about the same, so their effect stays."""
    offsets = problem.task.offsets.numpy().round(4)
    count = min(
        np.clip(len(folds) // len(set(folds)) // _STRATUM_SIZE, 2, _MOST_STRATA),
        len(np.unique(offsets, axis=0)),
    )
    return KMeans(count, n_init=3, random_state=0).fit_predict(offsets).astype(str)


def shuffled(problem: Problem, strata: list[int], number: int) -> Task:
    """Never the true labels, nor their mirror, if there is any other."""
    random, true = generator(problem.settings.seed, "shuffle", number), _grouping(problem.task)
    draws = (problem.task.shuffled(np.array(strata), random) for _ in range(_MOST_DRAWS))
    return next((each for each in draws if _grouping(each) != true), problem.task)


class Shuffling(NamedTuple):
    """Chance next to never keeps the trained messages, and trying them doubles the time. So they are tried only if the run has them."""

    strata: list[int]
    message_passing: bool

    def of(self, problem: Problem, number: int) -> Problem:
        folds = problem.rounds if len(problem.rounds) == 1 else None
        task = shuffled(problem, self.strata, number)
        return replace(problem, task=task, given_folds=folds, message_passing=self.message_passing)


def distinct_shuffles(problem: Problem, strata: list[int], n_shuffles: int) -> list[int]:
    """The numbers of shuffles that repeat no other. A small experiment may not have as many as are wanted."""
    first = {_grouping(problem.task): -1}
    for number in range(n_shuffles + _MOST_REPEATS):
        first.setdefault(_grouping(shuffled(problem, strata, number)), number)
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


def nulls(
    problem: Problem, model: str, shuffling: Shuffling, numbers: list[int], with_places: bool = False
) -> Arrays:
    """The run's very steps, down to the choice of the samples that are explained.

    Shuffle 0 is the one that is repeated on other splits. Stability by chance needs its findings' places too.
    """
    if len(problem.rounds) == 1:
        problem = replace(problem, groundworks={})
    found = {}
    for number in numbers:
        fit = fit_model(shuffling.of(problem, number), model)
        found[str(number)] = evidence_of(fit)
        if with_places and number == 0:
            found["places"] = snapshot(fit, places)
        del fit  # before the next is trained
    return {f"{name}/{part}": array for name, arrays in found.items() for part, array in arrays.items()}


def check_freedom(problem: Problem, strata: list[int], n_shuffles: int) -> None:
    """Warn where patients and covariates hold a class's labels in place."""
    labels = problem.task.labels
    moved = (
        sum((shuffled(problem, strata, number).labels != labels) for number in range(n_shuffles)) / n_shuffles
    )
    freedom = pd.Series(moved).groupby(labels).mean() / (1 - labels.value_counts(normalize=True))
    if len(held := freedom[freedom < _LEAST_FREEDOM]):
        warn(
            f"Patients and covariates leave the labels little room: class {held.idxmin()!r} is shuffled only "
            f"{held.min():.0%} as much as it would be freely. Real findings may get no small q."
        )
