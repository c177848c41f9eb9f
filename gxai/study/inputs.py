"""Data as a run needs it: names as text, and covariates whose reading is settled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from gxai.analysis.experiment import is_small
from gxai.analysis.problem import Problem
from gxai.attribute.baselines import class_position
from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.samples.covariates import (
    as_text,
    covariates_named,
    is_measurement,
    stated_kinds,
    with_plain_numbers,
)
from gxai.io.samples.formula import comparisons_of, design_table
from gxai.io.samples.patients import is_none
from gxai.io.samples.r_syntax import as_python
from gxai.models.preprocessing import checked_values
from gxai.tasks.column_names import controls_among
from gxai.tasks.comparisons import Comparisons
from gxai.tasks.covariates import levels_of
from gxai.tasks.dataset import Dataset, task_of


def with_text_names(data: Dataset) -> Dataset:
    """A run folder holds names as text, whatever a hand-made dataset used."""
    values, genes = checked_values(data.frame)
    samples = data.frame.index.astype(str)
    if not samples.is_unique:
        raise InputError(f"Some sample ids are repeated: {some(samples[samples.duplicated()])}. Rename them.")

    def named(column: pd.Series) -> pd.Series:
        if column.isna().any():
            raise InputError(f"{some(samples[column.isna()])} lack a label or a group. Leave them out.")
        return pd.Series(column.astype(str).to_numpy(), samples, name=column.name)

    groups = None if data.groups is None else named(data.groups)
    covariates = data.covariates
    if covariates is not None:
        covariates = covariates.astype(str).where(covariates.notna(), "")
        covariates = covariates.set_axis(samples).rename(columns=str)
    return replace(
        data,
        covariates=covariates,
        frame=pd.DataFrame(values, samples, genes, copy=False),
        labels=None if data.labels is None else named(data.labels),
        outcome=None if data.outcome is None else data.outcome.set_axis(samples),
        groups=groups,
    )


def with_covariates_read(
    data: Dataset, adjust: Sequence[str], numeric: Sequence[str], categorical: Sequence[str]
) -> tuple[Dataset, dict[str, list[str]]]:
    """Also gives the settings that record the reading."""
    known, names = data.covariates, covariates_named(data.covariates, adjust)
    kinds = stated_kinds(known, numeric, categorical)
    if known is not None:
        kinds |= {name: is_measurement(known[name], kinds.get(name)) for name in names}
        data = replace(data, covariates=with_plain_numbers(known, list(filter(kinds.get, kinds))))
    others = [name for name in kinds if not kinds[name]]
    return data, {"adjust": names, "numeric": list(filter(kinds.get, kinds)), "categorical": others}


def with_design(
    data: Dataset, design: str, test: str, reference: Any, numeric: Sequence[str], categorical: Sequence[str]
) -> tuple[Dataset, Comparisons]:
    """The samples that have all of the design's columns, and what it asks of them."""
    design, test = as_python(design), as_python(test)
    table = design_table(data, design, test, numeric, categorical)
    asked = comparisons_of(table, design, test, reference, data.groups)
    data = data.take(data.frame.index.isin(table.index))
    if data.labels is None:
        data = replace(data, labels=asked.groups.astype(str), outcome=None)
    return data, asked


def reference_of(data: Dataset, given: Any) -> str | None:
    """The class that the others are compared with. Among three or more, it is by default the one that is named like a control."""
    task, given = task_of(data), _one_reference(given)
    names = list(task.side_names)
    if given is not None:
        if is_none(given) and "none" not in map(str.casefold, names):
            return None
        return names[class_position(task_of(data, given).side_names, given)]
    if len(names) < 3:
        return None
    if len(controls := controls_among(names, len(names) == 3 or is_small(task))) == 1:
        note(
            f"Each class is compared with class {controls[0]!r}, which is named like a control.",
            advice="--reference names another, and --reference none compares each with all the others.",
        )
        return controls[0]
    note(
        "Each class is compared with all the others together.",
        advice="To compare each with one control, name that with --reference.",
    )
    return None


def _one_reference(reference: Any) -> Any:
    if not isinstance(reference, list | tuple | Mapping):
        return reference
    if isinstance(reference, Mapping) or len(reference) > 1:
        raise InputError(
            "--reference takes one class. Only a --design has a reference level for each column."
        )
    return next(iter(reference), None)


def covariate_levels(
    problem: Problem,
    covariates: Sequence[str] | pd.DataFrame,
    numeric: Sequence[str],
    categorical: Sequence[str],
) -> pd.DataFrame:
    """Samples x covariates to shuffle within, from names of the label table's columns or from a frame."""
    data, settings, samples = problem.data, problem.settings, problem.data.frame.index
    if isinstance(covariates, pd.DataFrame):
        known = covariates.set_axis(covariates.index.astype(str)).rename(columns=str)
        if not known.index.is_unique or len(samples.difference(known.index)):
            raise InputError(
                f"The covariates need one row for each sample of the run, such as {some(samples, 3)}."
            )
        table, kinds = known.loc[samples], dict.fromkeys(known.select_dtypes("category"), False)
    else:
        known = pd.DataFrame(index=samples) if data.covariates is None else data.covariates
        table = known[covariates_named(known, covariates)]
        kinds = stated_kinds(known, settings.numeric, settings.categorical)
    kinds |= stated_kinds(known, numeric, categorical)
    table = pd.DataFrame({name: as_text(values) for name, values in table.items()}, samples)
    measured = [name for name in table if is_measurement(table[name], kinds.get(name))]
    table = with_plain_numbers(table, measured)
    return pd.DataFrame({name: levels_of(table[name], name in measured) for name in table}, samples)
