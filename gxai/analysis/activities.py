"""Each sample's activity of pathways and regulators. No outcome and no model has a part in it."""

import numpy as np
import pandas as pd

from gxai.analysis.problem import Problem
from gxai.biology.activity import activity, targets_of
from gxai.biology.pathways import Pathways
from gxai.core.memory import blocks


def activities(problem: Problem, one: np.ndarray | None = None) -> dict[str, pd.DataFrame]:
    """Samples x pathways, and x regulators; or those of `one` sample, from its row of inputs.

    Each expressed gene is standardised over the cohort, so 0 is the cohort's average.
    """
    frame = problem.data.frame
    genes = frame.columns[problem.normalised.expressed]
    pathways = Pathways(problem.pathways, genes)
    sets = {"pathway": (pathways.names, pathways.members)}
    if problem.regulators is not None:
        sets["regulator"] = targets_of(problem.regulators, genes)
    if not (sets := {unit: each for unit, each in sets.items() if len(each[0])}):
        return {}
    values = np.empty((len(frame) if one is None else 1, len(genes)), np.float32)
    for columns in blocks(len(genes), len(frame)):
        cohort = problem.logarithms(genes[columns])
        own = cohort if one is None else problem.logarithms_of(one, genes[columns])
        values[:, columns] = ((own - cohort.mean()) / cohort.std().mask(lambda each: each == 0)).fillna(0)
    index = frame.index if one is None else None
    return {
        unit: pd.DataFrame(activity(values, weights), index, names, np.float32)
        for unit, (names, weights) in sets.items()
    }
