"""Columns of batches, plates and sites, which are allowed for unless the user says otherwise."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from gxai.core.errors import InputError
from gxai.core.groups import joined_groups
from gxai.core.messages import METHODS, note
from gxai.io.samples.cells import spelling_key
from gxai.tasks.column_names import names_batches
from gxai.tasks.covariates import SAMPLES_PER_LEVEL
from gxai.tasks.dataset import Dataset, source_of

OPT_OUT = "--adjust none leaves it out."


def with_batches(data: Dataset, handled: Collection[str]) -> tuple[Dataset, list[str]]:
    """The columns to adjust for, besides those `handled`. Batches too small for an effect of their own become groups."""
    names = []
    for name in _batch_columns(data, handled):
        assert data.covariates is not None
        column = data.covariates[name]
        sizes = column.map(column.value_counts())
        if column.nunique() > len(column) / SAMPLES_PER_LEVEL and sizes.max() >= 2 * SAMPLES_PER_LEVEL:
            column = column.mask(sizes < SAMPLES_PER_LEVEL, "(other)")
            data = replace(data, covariates=data.covariates.assign(**{name: column}))
        if column.nunique() <= len(column) / SAMPLES_PER_LEVEL:
            note(f"Column {name!r} holds batches, so all tests and models allow for it.", advice=OPT_OUT)
            names.append(name)
        else:
            data = _grouped_by(data, column)
    return data, names


def _batch_columns(data: Dataset, handled: Collection[str]) -> list[str]:
    if data.covariates is None:
        return []
    taken = {str(each).casefold() for each in (*handled, getattr(data.groups, "name", ""))}
    found, others = [], [column for name, column in data.covariates.items() if name.casefold() in taken]
    for name, column in data.covariates.items():
        given = column[column != ""]
        if not names_batches(name) or name.casefold() in taken or not 1 < given.nunique() < len(given):
            continue
        if any((pd.factorize(each)[0] == pd.factorize(column)[0]).all() for each in others):
            continue  # the same batches under another name
        # A column such as `cohort` may only say the class again, in the same words.
        if data.labels is None or not column.map(spelling_key).equals(data.labels.map(spelling_key)):
            found.append(name)
            others.append(column)
    return found


def _grouped_by(data: Dataset, column: pd.Series) -> Dataset:
    if source_of(data).is_independent:
        return data
    if data.groups is None:
        groups = joined_groups(column).rename(column.name)
    else:
        groups = joined_groups(data.groups, column).rename(data.groups.name)
        if groups.nunique() == data.groups.nunique():
            return data
        if groups.nunique() < min(data.groups.nunique(), column.nunique()) / 2:
            raise InputError(
                f"Column {column.name!r} holds {column.nunique():,} batches, too many to adjust for in {len(column):,} "
                f"samples, and they cut across the patients. Merge them, or use --design. {OPT_OUT}"
            )
    note(
        f"Column {column.name!r} holds batches of very few samples, so each batch's samples count as one group.",
        METHODS,
        advice=OPT_OUT,
    )
    return replace(data, groups=groups)
