"""Data that was made in memory, as a run needs it."""

from dataclasses import replace

import pandas as pd

from gxai.core.dataset import Dataset
from gxai.core.errors import InputError, some
from gxai.models.preprocessing import checked_values


def with_text_names(data: Dataset) -> Dataset:
    """A run folder holds names as text, whatever a hand-made dataset used."""
    values, genes = checked_values(data.frame)
    samples = data.frame.index.astype(str)
    if not samples.is_unique:
        raise InputError(f"Some sample ids are repeated: {some(samples[samples.duplicated()])}. Rename them.")

    def as_text(column: pd.Series) -> pd.Series:
        if column.isna().any():
            raise InputError(f"{some(samples[column.isna()])} lack a label or a group. Leave them out.")
        return pd.Series(column.astype(str).to_numpy(), samples, name=column.name)

    groups = None if data.groups is None else as_text(data.groups)
    covariates = data.covariates
    if covariates is not None:
        covariates = (
            covariates.astype(str).where(covariates.notna(), "").set_axis(samples).rename(columns=str)
        )
    return replace(
        data,
        covariates=covariates,
        frame=pd.DataFrame(values, samples, genes, copy=False),
        labels=None if data.labels is None else as_text(data.labels),
        outcome=None if data.outcome is None else data.outcome.set_axis(samples),
        groups=groups,
    )
