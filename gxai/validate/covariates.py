"""The covariates that the user named."""

import pandas as pd

from gxai.core.errors import some
from gxai.core.messages import warn
from gxai.evaluate.confounding import confounding
from gxai.tasks.task import Task

_LEAST_OVERLAP = 1 / 3


def covariate_tables(task: Task, levels: pd.DataFrame) -> list[pd.DataFrame]:
    tables = []
    for name, values in levels.items():
        table = confounding(task.labels, values).assign(covariate=name)
        if len(tied := table.loc[table["overlap"] < _LEAST_OVERLAP, "class"]):
            warn(
                f"Class {some(tied)} cannot be told from {name!r}: few samples share one of its "
                f"{values.nunique():,} levels with the other side. The class's findings may be those of the covariate."
            )
        tables.append(table)
    return tables
