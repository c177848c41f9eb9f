"""Choosing the baseline for a target class."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from gxai.attribute.method import Baseline
from gxai.core.errors import InputError, unknown
from gxai.models.fitted import Fitted, internals
from gxai.models.recipes import recipe_named
from gxai.models.training_set import TrainingSet


def class_position(classes: Any, name: object) -> int:
    """Where a class stands among the classes. Letter case matters only if it has to."""
    names = [str(each) for each in classes]
    if str(name) in names:
        return names.index(str(name))
    alike = [at for at, each in enumerate(names) if each.casefold() == str(name).strip().casefold()]
    if len(alike) != 1:
        raise unknown("class", name, names)
    return alike[0]


def default_baseline(model: Fitted, target: int, reference: object | None) -> Baseline:
    """The reference class's training samples; failing that, all those outside the target class."""
    sides, training = internals(model).sides, internals(model).training
    position = None if reference is None else class_position(sides, reference)
    if len(training.class_means) == 1:
        if position is not None:
            raise InputError(
                "A reference class needs a classifier that knows its training samples' labels: give them to `gxai.wrap`."
            )
        classes, which = [0], "of all classes" if internals(model).task.usual_target is None else "in all"
    elif position is not None and position != target:
        classes, which = [position], f"of class {sides[position]}"
    elif position is None and recipe_named(model.recipe).is_published:
        classes, which = list(range(len(sides))), "of all classes"
    else:
        classes = [code for code in range(len(sides)) if code != target]
        which = f"outside class {sides[target]}"
    return _population(training, classes, which)


def all_training(model: Fitted) -> Baseline:
    training = internals(model).training
    return _population(training, list(range(len(training.class_means))), "in all")


def _population(training: TrainingSet, classes: list[int], which: str) -> Baseline:
    members = training.members_of(classes)
    return Baseline(
        mean=torch.from_numpy(training.mean_of(classes)),
        size=len(members),
        take=lambda positions: torch.from_numpy(training.rows[members[positions]]),
        description=f"the mean of the {len(members):,} training samples {which}",
    )


def given_baseline(model: Fitted, frame: pd.DataFrame) -> Baseline:
    """One row in the input's units."""
    rows = model.preprocess(frame.to_frame().T if isinstance(frame, pd.Series) else frame)
    if len(rows) != 1:
        raise InputError(f"The baseline must be one row, not {len(rows):,}. Give one sample, or a mean.")
    return Baseline(rows[0], 1, lambda positions: rows[np.asarray(positions)], "the given baseline")
