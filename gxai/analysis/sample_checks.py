"""A run's check of its samples: near-copies become one patient, and samples that look like another class are named."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gxai.analysis.adjustment import check_adjustable
from gxai.analysis.differing import log_values
from gxai.analysis.problem import Problem
from gxai.core.errors import InputError, some
from gxai.core.groups import joined_groups
from gxai.core.messages import SAMPLES, note, warn
from gxai.core.scale import ENOUGH_GENES, LARGEST_LOG, detect_scale
from gxai.evidence.sample_check import SampleCheck
from gxai.evidence.swaps import look_alikes
from gxai.tasks.dataset import Dataset, source_of


def check_problem(problem: Problem, check: SampleCheck) -> None:
    """Refuse what cannot be answered, and say what is odd. The check's table gains the samples that look swapped."""
    check_adjustable(problem)
    if problem.has_replicates:
        _name_swaps(check, problem)
    else:
        warn(
            "The samples are single cells, and no column gives several donors for a class. Cells of one donor are "
            "no replicates, so nothing gets a p or a q, and performance says nothing of other donors.",
            advice="Name the donors with --group-column.",
        )
    for finding in check.findings:
        warn(finding.text, finding.kind, advice=finding.advice)
    if columns := _explaining_swaps(problem.data, check.table["looks_like"]):
        warn(
            f"Column {some(columns)} divides the samples just as their expression does. If that is a batch, no sample "
            "was swapped, and the findings are the batch's.",
            SAMPLES,
            advice="Name it with --adjust.",
        )


def _explaining_swaps(data: Dataset, looks_like: pd.Series) -> list[str]:
    if data.labels is None or data.covariates is None or not looks_like.any():
        return []
    apparent = looks_like.where(looks_like != "", data.labels)
    return [
        name
        for name, column in data.covariates.items()
        if column.nunique() <= 2 * apparent.nunique() and apparent.groupby(column).nunique().max() == 1
    ]


def without_faults(data: Dataset) -> Dataset:
    """A sample that is all zeros, or not logarithms among logarithms, would set every gene's variance."""
    values = data.frame.to_numpy()
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    is_empty = ~((low < 0) | (high > 0)) & (values.shape[1] >= ENOUGH_GENES)
    is_linear = np.zeros(len(values), bool)
    if source_of(data).stated_scale == "auto" and detect_scale(values) == "log":
        is_linear = high > LARGEST_LOG
    faults = {
        "whose every value is zero or missing": is_empty,
        "whose values are not logarithms, as the others' are": is_linear,
    }
    for fault, rows in faults.items():
        if rows.all():
            raise InputError(f"There are only samples {fault}. Check the expression table.")
        if rows.any():
            warn(f"Left out {rows.sum():,} samples {fault}: {some(data.frame.index[rows])}.", SAMPLES)
    return data.take(~(is_empty | is_linear)) if (is_empty | is_linear).any() else data


def with_copies_joined(data: Dataset, check: SampleCheck, conditions: list[pd.Series]) -> Dataset:
    """`conditions` are any classes, and then the factors that are allowed for. The check keeps the copies that count."""
    samples, copies = data.frame.index, check.table["copy_of"]
    patients = samples.to_series() if data.groups is None else data.groups
    firsts = copies.where(copies != "", samples.to_series())
    # Triplicates of very different tissues lie as close as copies do. Where they are all that there is of a class,
    # or of every condition, they are its replicates.
    is_whole = pd.Series(False, samples)
    if conditions:
        is_whole = firsts.groupby(conditions[0]).transform("nunique") == 1
        is_whole |= (firsts.groupby(conditions).nunique() == 1).all()
    are_replicates = firsts.isin(firsts[is_whole]) & ~firsts.isin(firsts[_are_identical(data, copies)])
    check.table["copy_of"] = copies = copies.mask(are_replicates | (copies.map(patients) == patients), "")
    if not copies.any():
        return data
    groups = joined_groups(patients, firsts.mask(are_replicates, ""))
    note(
        f"Samples: near-copies count as one patient, which leaves {groups.nunique():,}.",
        SAMPLES,
        advice="--group-column none takes every sample as independent.",
    )
    return replace(data, groups=groups.rename(getattr(data.groups, "name", None)))


def _are_identical(data: Dataset, copies: pd.Series) -> list[str]:
    frame = data.frame
    return [name for name, first in copies[copies != ""].items() if frame.loc[name].equals(frame.loc[first])]


def _name_swaps(check: SampleCheck, problem: Problem) -> None:
    """For the check alone: no label is changed, and no model learns of it."""
    task, frame, settings, asked = problem.task, problem.data.frame, problem.settings, problem.asked
    labels = problem.data.labels if asked is None else asked.groups.astype(str)
    if labels is None:
        return
    values = log_values(problem, problem.normalised.expressed)
    if asked is not None:
        values = _less_covariates(values, asked.matrix.to_numpy()[:, ~asked.contrasts.any(axis=0)], labels)
    elif task.covariates is not None:
        values = _less_covariates(values, task.standard_covariates.numpy(), labels)
    rows = (check.table["fault"] == "").to_numpy()
    if settings.cells:  # by now, each stands for all of its donor's cells of that class
        rows = rows & ~pd.DataFrame({"label": labels, "patient": task.patient_codes}).duplicated().to_numpy()
    if rows.any():
        found = look_alikes(values if rows.all() else values[rows], labels[rows], task.patient_codes[rows])
        check.table["looks_like"] = found.reindex(frame.index, fill_value="")


def _less_covariates(values: np.ndarray, covariates: np.ndarray, labels: pd.Series) -> np.ndarray:
    """Their effects are estimated within the classes, or a batch that holds most of a class would take its difference."""
    table = pd.DataFrame(covariates)
    within = table.astype(float) - table.groupby(labels.to_numpy()).transform("mean")
    solver = np.linalg.pinv(within.to_numpy().round(6), 1e-5).astype(np.float32)
    effects = solver @ np.nan_to_num(values - np.nanmean(values, axis=0))
    return values - covariates.astype(np.float32) @ effects
