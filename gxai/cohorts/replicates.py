"""What a test of replication must allow for in another cohort: the run's covariates, and its own cells and batches."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gxai.analysis.adjustment import is_explained
from gxai.analysis.problem import Problem
from gxai.core.errors import some
from gxai.core.messages import note, warn
from gxai.tasks.covariates import encoded, encoded_like
from gxai.tasks.dataset import Dataset
from gxai.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Replicates:
    batches: pd.DataFrame  # samples x columns of text
    groups: pd.Series | None  # patients, or batches too small for an effect of their own
    are_lone_cells: bool  # of unknown donors

    def task_for_tests(self, problem: Problem, data: Dataset, task: Task, rows: np.ndarray) -> Task | None:
        """`task` is that of the samples at `rows`. None where no test would mean anything."""
        if self.are_lone_cells:
            warn(
                "Replication is not judged: the new samples are cells of unknown donors, which are no replicates.",
                advice="Name the donors with --group-column.",
            )
            return None
        batches = list(self.batches)
        others = [
            each for each in problem.settings.adjust if each.casefold() not in map(str.casefold, batches)
        ]
        known = encoded_like(problem.task.covariates, others, data.covariates)
        covariates = pd.concat([known, encoded(self.batches, ())], axis=1)[rows]
        task = replace(task, patients=None if self.groups is None else self.groups[rows])
        adjusted = replace(task, covariates=covariates) if covariates.size else task
        if batches and is_explained(adjusted):
            warn(
                f"Replication is not judged: in the new cohort, the outcome cannot be told from {some(batches)}."
            )
            return None
        if batches:
            note(f"The tests of replication allow for the new cohort's {some(batches)}.")
        return adjusted
