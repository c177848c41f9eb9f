"""The covariates that the user named."""

from collections.abc import Sequence
from typing import TypeAlias

import pandas as pd

from gxai.core.covariates import covariate_named, levels_of
from gxai.core.dataset import Dataset
from gxai.core.errors import InputError, some
from gxai.core.messages import warn
from gxai.core.task import Task
from gxai.evaluate.confounding import confounding

Covariates: TypeAlias = Sequence[str] | pd.DataFrame

_LEAST_OVERLAP = 1 / 3


def covariate_levels(data: Dataset, covariates: Covariates) -> pd.DataFrame:
    """Samples x covariates, from names of the label table's columns or from a frame."""
    samples = data.frame.index
    if isinstance(covariates, pd.DataFrame):
        table = covariates.set_axis(covariates.index.astype(str))
        if not table.index.is_unique or len(samples.difference(table.index)):
            raise InputError(
                f"The covariates need one row for each sample of the run, such as {some(samples, 3)}."
            )
        table = table.loc[samples]
    else:
        known = pd.DataFrame(index=samples) if data.covariates is None else data.covariates
        names = [covariates] if isinstance(covariates, str) else covariates
        table = known[list(dict.fromkeys(covariate_named(known, name) for name in names))]
    return pd.DataFrame({str(name): levels_of(values) for name, values in table.items()}, samples)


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
