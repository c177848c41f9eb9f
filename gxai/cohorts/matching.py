"""Another cohort, matched to a run's genes, scale, covariates and classes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from gxai.analysis.fit import Fit
from gxai.analysis.problem import Problem
from gxai.cohorts.covariates import usable_covariates
from gxai.cohorts.overlap import shared_samples
from gxai.cohorts.platforms import LEAST_TO_STANDARDISE, Platform
from gxai.core.errors import InputError, some, unknown
from gxai.core.genes import locate_genes
from gxai.core.messages import note, warn
from gxai.core.scale import rescaled, resolve_scale
from gxai.evidence.normalisation import TMM
from gxai.tasks.classification import Classification
from gxai.tasks.covariates import encoded_like
from gxai.tasks.dataset import Dataset
from gxai.tasks.outcomes import outcome_task
from gxai.tasks.task import Task

_LEAST_GENES = 5
# One tissue on two platforms reaches 0.5 to 1, and two tissues 0.1 to 0.3.
_LEAST_LIKENESS = 0.4


@dataclass(frozen=True, eq=False)
class SecondCohort:
    """`first` is the run's problem cut to the shared genes, and `inputs` are the new samples on its scale."""

    first: Problem
    inputs: pd.DataFrame
    as_given: pd.DataFrame | None  # for the run's own models, where those can be used
    covariates: pd.DataFrame | None  # in the cohort's own units
    shared_with: np.ndarray  # the run's sample that is the same or of the same patient, or ""
    unfamiliar: np.ndarray
    scaling: str

    @classmethod
    def of(cls, fit: Fit, data: Dataset) -> Self:
        problem, steps = fit.problem, fit.steps
        own, given = _shared(fit, data)
        encoded = encoded_like(problem.task.covariates, problem.settings.adjust, data.covariates)
        covariates = usable_covariates(problem, encoded, data.covariates)
        scale = resolve_scale(data.scale, data.frame.to_numpy())
        first, other = (
            pd.DataFrame(values, frame.index, problem.data.frame.columns[own])
            for values, frame in zip(
                _on_a_log_scale(fit, own, data, given, scale), (problem.data.frame, data.frame), strict=True
            )
        )
        shared_with = shared_samples(problem, data, first, other)
        platform = Platform(first, problem.unseen[0])
        if is_same := platform.is_same(other):
            scaling = "Its values lie where the first cohort's do, and are used as they are."
        else:
            scaling = (
                "Its values are on another scale, so each gene is given the first cohort's mean and deviation. "
                "That assumes a similar mix of patients."
            )
            other = platform.standardised(other)
            if uneven := platform.uneven_contrasts(other, problem.task):
                warn(
                    f"The new cohort's mix of classes seems to differ from the first's: it spreads quite differently along {some(uneven)}. "
                    "Standardising it then shifts every sample, and gxai cannot tell its classes or levels reliably. "
                    "Apply the run to the whole cohort that these samples came from."
                )
        note(f"The new cohort has {len(own):,} of the model's {len(fit.genes):,} genes. {scaling}")
        unfamiliar = _unfamiliar(platform, other, problem.task, is_same)
        raw = (
            data.frame.iloc[:, given]
            .set_axis(other.columns, axis=1)
            .join(data.frame.drop(columns=[*data.frame.columns[given], *other.columns], errors="ignore"))
        )
        is_usable = (
            is_same
            and len(own) == len(fit.genes)
            and scale == steps.scale
            and _same_totals(problem, data, scale)
        )
        cut = replace(problem, data=replace(problem.data, frame=first), given_folds=problem.rounds).but(
            scale="log"
        )
        return cls(
            cut.sharing,
            pd.concat([other, covariates], axis=1),
            pd.concat([raw, covariates], axis=1) if is_usable else None,
            encoded,
            shared_with,
            unfamiliar,
            scaling,
        )


def _unfamiliar(platform: Platform, other: pd.DataFrame, task: Task, is_same: bool) -> np.ndarray:
    # On the same platform one class alone is fine, though it lacks the correlations that the classes make.
    if (likeness := platform.likeness(other, task, within_classes=is_same)) < _LEAST_LIKENESS:
        warn(
            "The new cohort is unlike the first as a whole: its genes' correlations agree with the first cohort's only "
            f"{max(likeness, 0):.0%} as well as that cohort's own samples do. It may be another tissue or one class "
            "alone, or its genes may be misnamed. Do not trust its predictions."
        )
        return np.ones(len(other), bool)
    if (unfamiliar := platform.unfamiliar(other)).any():
        warn(
            f"{unfamiliar.sum():,} of {len(other):,} samples look like nothing in the first cohort: {some(other.index[unfamiliar])}."
        )
    return unfamiliar


def _on_a_log_scale(
    fit: Fit, own: np.ndarray, data: Dataset, given: np.ndarray, scale: str
) -> Iterator[np.ndarray]:
    """Each cohort's shared genes. Where both have counts, library sizes come from those genes, and one reference."""
    steps, is_alike, tmm = fit.steps, scale == fit.steps.scale, None
    for frame, columns, kind in ((fit.problem.data.frame, own, steps.scale), (data.frame, given, scale)):
        values, sizes = frame.to_numpy(np.float32), None
        if is_alike:
            values, columns = values[:, columns], np.arange(len(columns))
        if kind == "counts" and fit.problem.settings.training.normalise == "tmm":
            if frame is fit.problem.data.frame or not is_alike:
                tmm = TMM.of(values, columns) if TMM.suits(values, columns) else None
            sizes = None if tmm is None else tmm.sizes(values)
        yield rescaled(values, kind, steps.take_logarithm, sizes)[:, columns]


def _same_totals(problem: Problem, data: Dataset, scale: str) -> bool:
    """The run's models add counts up over the run's genes."""
    return scale != "counts" or bool(
        (locate_genes(problem.data.frame.columns, data.frame.columns) >= 0).all()
    )


def _shared(fit: Fit, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the model's genes that the cohort has measured, in the run and in the cohort."""
    frame, found = data.frame, locate_genes(fit.genes, data.frame.columns)
    is_measured = frame.notna().mean() >= 0.5
    if len(frame) >= LEAST_TO_STANDARDISE:
        is_measured &= frame.max() > frame.min()
    is_shared = (found >= 0) & is_measured.to_numpy()[found]
    if is_shared.sum() < min(_LEAST_GENES, len(found)):
        raise InputError(
            f"Only {is_shared.sum()} of the model's {len(found):,} genes, such as {some(fit.genes, 3)}, are measured in the new "
            f"cohort, which has {some(frame.columns, 3)}. If the ids are of two kinds, give --gene-map."
        )
    return fit.gene_keys[is_shared], found[is_shared]


def second_task(first: Task, data: Dataset, match: Mapping[str, str]) -> tuple[Task, np.ndarray] | None:
    """The new cohort's own outcome, and the samples that have one that the run knows."""
    task: Task
    if data.outcome is not None:
        task = outcome_task(data.outcome, data.groups)
    elif data.labels is not None:
        task = Classification(data.labels.astype(str), data.groups)
    else:
        return None
    if type(task) is not type(first):
        flags = {
            "Classifier": "--label-column",
            "Regressor": "--outcome-column",
            "Survival": "--time-column and --event-column",
        }
        raise InputError(
            f"The run predicts another kind of outcome. Name the new cohort's with {flags[first.kind]}."
        )
    if not isinstance(first, Classification):
        return task, np.ones(len(task.outcome), bool)
    labels = task.outcome.map(_matched(list(task.side_names), list(first.classes), match))
    reference = first.reference if first.reference in set(labels) else None
    task = Classification(labels, data.groups, reference, tuple(first.classes))
    return task.take(rows := labels.notna().to_numpy()), rows


def _spelling(name: str) -> str:
    """Signs at the end count: ER+ is not ER-."""
    return re.sub(r"(?<=\d)\.0+$|[\s_]|(?<=[^\W\d])[-.](?=\w)", "", name.casefold())


def _matched(given: list[str], known: list[str], match: Mapping[str, str]) -> dict[str, str | None]:
    def among(names: list[str], name: str) -> str | None:
        alike = [name] if name in names else [each for each in names if _spelling(each) == _spelling(name)]
        return alike[0] if len(alike) == 1 else None

    found, stated = {name: among(known, name) for name in given}, set()
    for new, old in match.items():
        if (name := among(given, str(new))) is None:
            raise unknown("class in the new cohort named", new, given)
        if old != "" and among(known, str(old)) is None:
            raise unknown("class in the run named", old, known)
        found[name] = among(known, str(old))
        stated.add(name)
    strays, unmet = (
        [name for name in given if not found[name] and name not in stated],
        sorted(set(known) - set(found.values())),
    )
    if (strays and unmet) or not any(found.values()):
        example = (strays or given)[0]
        raise InputError(
            f"The new cohort has the classes {some(strays or given, 10)}, and the run has {some(unmet, 10)}. Say which are the same, as in "
            f"--match '{example}=RUN_CLASS', or leave one out with --match '{example}='."
        )
    if strays:
        warn(f"The run has no class {some(strays)}. Those samples are predicted, but not judged.")
    return found
