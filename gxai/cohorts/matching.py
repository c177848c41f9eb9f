"""Another cohort, matched to a run's genes, scale, covariates and classes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from gxai.analysis.fit import Fit, fit_model
from gxai.analysis.problem import Problem
from gxai.analysis.results import Analysis
from gxai.cohorts.covariates import NewCovariates
from gxai.cohorts.mix import Mix, mix_of
from gxai.cohorts.overlap import shared_samples
from gxai.cohorts.platforms import LEAST_TO_STANDARDISE, Platform, are_centred
from gxai.core.errors import InputError, some, unknown
from gxai.core.genes import locate_genes
from gxai.core.messages import muted, note, warn
from gxai.core.scale import resolve_scale
from gxai.evidence.scaling import Scaling
from gxai.tasks.classification import Classification
from gxai.tasks.covariates import Standardiser
from gxai.tasks.dataset import Dataset, source_of
from gxai.tasks.metrics import METRICS
from gxai.tasks.outcomes import TimeToEvent, outcome_task
from gxai.tasks.task import Task, regression_on

_LEAST_GENES = 5
_LEAST_KEPT = 1 / 3  # of the lead over chance
# One tissue on two platforms reaches 0.5 to 1, and two tissues 0.1 to 0.3.
_LEAST_LIKENESS = 0.4
_SAME_LEVEL = 1.0  # doublings; a whole cohort that lies further off is in other units


@dataclass(frozen=True, eq=False)
class SecondCohort:
    """New samples, for `apply` and `explain` alike.

    `first` is the run's problem cut to the shared genes, and `inputs` are the new samples on its scale.
    """

    first: Problem
    data: Dataset
    logs: pd.DataFrame  # on the cohort's own platform
    inputs: pd.DataFrame
    as_given: pd.DataFrame | None  # for the run's own models, where those can be used
    covariates: NewCovariates
    unfamiliar: np.ndarray
    scaling: str
    has_level: bool  # or its risks only compare its samples with each other

    @classmethod
    def of(cls, fit: Fit, data: Dataset) -> Self:
        problem, task = fit.problem, fit.problem.task
        own, given = _shared(fit, data)
        scale, platform, logs = _on_its_scale(fit, own, data, given)
        is_same, is_centred = platform.is_same(logs), are_centred(logs)
        if not platform.is_near(logs):
            _check_alike(platform, logs, task)
        mix = None
        if platform.has_its_means(logs) and (is_centred or isinstance(task, Classification)):
            mix = mix_of(platform.frame, logs, task, is_centred=True)
            is_same &= mix.is_usual and mix.is_told
        elif not is_same:
            mix = mix_of(platform.frame, logs, task, is_centred=is_centred)
        covariates = NewCovariates.of(problem, data, may_share_batches=is_same)
        if is_same or mix is None:
            other, scaling = logs, "Its values lie where the first cohort's do, and are used as they are."
        else:
            scaling = _scaling(mix, task)
            other = platform.standardised(logs, mix.weights) + _by_covariates(platform, task, covariates, mix)
        note(f"The new cohort has {len(own):,} of the model's {len(fit.genes):,} genes. {scaling}")
        raw = (
            data.frame.iloc[:, given]
            .set_axis(other.columns, axis=1)
            .join(data.frame.drop(columns=[*data.frame.columns[given], *other.columns], errors="ignore"))
        )
        is_usable = (
            is_same
            and len(own) == len(fit.genes)
            and scale == fit.steps.scale
            and _same_totals(problem, data, scale)
        )
        cut = replace(problem, data=replace(problem.data, frame=platform.frame), given_folds=problem.rounds)
        return cls(
            cut.but(scale="log", normalise="none").sharing,
            data,
            logs,
            pd.concat([other, covariates.usable], axis=1),
            pd.concat([raw, covariates.usable], axis=1) if is_usable else None,
            covariates,
            platform.unfamiliar(other) | (logs.isna().mean(axis=1) > 0.5).to_numpy(),
            scaling,
            mix is None or mix.is_told,
        )

    @cached_property
    def shared_with(self) -> np.ndarray:
        """The run's sample that is the same or of the same patient, or ""."""
        return shared_samples(self.first, self.data, self.first.data.frame, self.logs)

    @property
    def frame(self) -> pd.DataFrame:
        """What the models of `fits` read."""
        return self.inputs if self.as_given is None else self.as_given

    def fits(self, analysis: Analysis, models: Iterable[str]) -> dict[str, Fit]:
        """The run's own, or else those that the first cohort gives with the shared genes."""
        fits = {model: analysis.fits[model] for model in models}
        if self.as_given is not None:
            return fits
        for model in fits:
            note(f"Refitting the {model} model to the first cohort's {self.logs.shape[1]:,} shared genes.")
            with muted():
                fits[model] = fit_model(
                    replace(self.first, message_passing=fits[model].passes_messages), model
                )
        _check_enough_left(analysis, fits)
        return fits


def _on_its_scale(
    fit: Fit, own: np.ndarray, data: Dataset, given: np.ndarray
) -> tuple[str, Platform, pd.DataFrame]:
    """A few samples can look like another scale by chance. So unless one is stated, the run's holds if it fits."""
    problem, values = fit.problem, data.frame.to_numpy()
    found, genes = resolve_scale(data.scale, values), problem.data.frame.columns[own]
    # Whole numbers tell little, but logarithms are only doubted where the run's own scale had to be stated.
    is_open = problem.settings.scale != "auto" or "log" not in (found, fit.steps.scale)
    may_be_the_runs = is_open and source_of(data).stated_scale == "auto" and not (values < 0).any()
    for scale in dict.fromkeys([fit.steps.scale, found] if may_be_the_runs else [found]):
        first, other = _on_a_log_scale(fit, own, data, given, scale)
        platform = Platform(pd.DataFrame(first, problem.data.frame.index, genes), problem.unseen[0])
        logs = pd.DataFrame(other, data.frame.index, genes)
        if scale == found or platform.unfamiliar(logs).mean() < 0.5:
            break
    return scale, platform, logs


def _check_alike(platform: Platform, other: pd.DataFrame, task: Task) -> None:
    # One class alone lacks the correlations that the classes make.
    if (whole := platform.likeness(other, task, within_classes=False)) < _LEAST_LIKENESS and (
        within := platform.likeness(other, task, within_classes=True)
    ) < _LEAST_LIKENESS:
        raise InputError(
            "The new cohort is unlike the first as a whole: its genes' correlations agree with the first cohort's only "
            f"{max(whole, within, 0):.0%} as well as that cohort's own samples do. Check that it is the same tissue, "
            "and that its genes have the right names."
        )


def _scaling(mix: Mix, task: Task) -> str:
    """Refuses a mix that cannot be told, unless the ranks of the samples are a result by themselves."""
    text = "Its values are on another scale, so each gene is given the first cohort's mean and deviation"
    what = "mix of classes" if isinstance(task, Classification) else "level"
    if not mix.is_told and not isinstance(task, TimeToEvent):
        raise InputError(
            f"The new cohort was measured in another way, and its {what} cannot be told from that difference, so any "
            "prediction could be shifted. Give the whole cohort that these samples came from, with all of its genes, "
            "and with values that have not been centred or made z-scores."
        )
    if not mix.is_told:
        return f"{text}. Its level of risk cannot be told from its platform, so its samples are only ranked."
    if mix.is_usual:
        return f"{text}. Its {what}, estimated without its outcome, is like the first cohort's."
    if isinstance(task, Classification):
        shares = zip(task.classes, np.bincount(task.codes, mix.weights), strict=True)
        what += " (" + ", ".join(f"{name} {share:.0%}" for name, share in shares) + ")"
    return f"{text} at this cohort's {what}, which differs, and is estimated without its outcome."


def _by_covariates(platform: Platform, task: Task, covariates: NewCovariates, mix: Mix) -> np.ndarray | float:
    """What standardising took from each gene of a cohort that is older, say, and that the models will take off again."""
    if task.covariates is None or covariates.usable is None:
        return 0.0
    own, values = task.standard_covariates.numpy(), platform.frame - platform.frame.mean()
    new = Standardiser.of(task.covariates.to_numpy())(covariates.usable.to_numpy())
    change = (new.mean(axis=0) - mix.weights @ own).astype(np.float32)
    return change @ regression_on(own, values.fillna(0).to_numpy())


def _check_enough_left(analysis: Analysis, refitted: Mapping[str, Fit]) -> None:
    task, scores = analysis.problem.task, analysis.scores
    models = [model for model in refitted if scores[model] > task.chance]
    if not models or set(refitted) <= set(analysis.doubts()):
        return
    best = max(models, key=lambda model: refitted[model].score)
    before, after = analysis.fits[best], refitted[best]
    if after.score - task.chance < _LEAST_KEPT * (scores[best] - task.chance):
        raise InputError(
            f"Too little of the model is left. The new cohort has {len(after.genes):,} of its {len(before.genes):,} genes. With "
            f"those, the first cohort's held-out {METRICS[task.metric].title} falls from {scores[best]:.2f} to "
            f"{after.score:.2f}. If the ids are of two kinds, give --gene-map."
        )


def _on_a_log_scale(
    fit: Fit, own: np.ndarray, data: Dataset, given: np.ndarray, scale: str
) -> tuple[np.ndarray, np.ndarray]:
    """Each cohort's shared genes. Where both have one scale, they are normalised by those genes, and one reference."""
    recipe = fit.problem.settings.training
    first, other = fit.problem.data.frame.to_numpy(np.float32), data.frame.to_numpy(np.float32)
    if is_alike := scale == fit.steps.scale:
        first, other = first[:, own], other[:, given]
        own = given = np.arange(len(own))
    usual = fit.steps.scaling
    # A gene's share of a library changes with the genes that are counted.
    usual = (
        Scaling.of(first, "counts") if usual.scale == "counts" else replace(usual, method="", reference=None)
    )
    scaling = usual.normalised(first, own, recipe.normalise)
    has_levels = scale != "counts" and recipe.normalise == "tmm" and len(other) >= LEAST_TO_STANDARDISE
    if not is_alike or (has_levels and abs(usual.doublings(first, other)) >= _SAME_LEVEL):
        theirs = Scaling.of(other, scale).normalised(other, given, recipe.normalise)
    elif has_levels and scaling.reference is None:  # its samples may differ in level where the first's do not
        theirs = usual.normalised(other, given, recipe.normalise)
    else:
        theirs = scaling
    return (
        scaling.applied(first[:, own], scaling.sizes(first), recipe.take_logarithm),
        theirs.applied(other[:, given], theirs.sizes(other), recipe.take_logarithm),
    )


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
    strays = [name for name in given if not found[name] and name not in stated]
    unmet = sorted(set(known) - set(found.values()))
    if (strays and unmet) or not any(found.values()):
        example = (strays or given)[0]
        raise InputError(
            f"The new cohort has the classes {some(strays or given, 10)}, and the run has {some(unmet, 10)}. Say which are the same, as in "
            f"--match '{example}=RUN_CLASS', or leave one out with --match '{example}='."
        )
    if strays:
        warn(f"The run has no class {some(strays)}. Those samples are predicted, but not judged.")
    return found
