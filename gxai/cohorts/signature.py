"""A short signature: a linear model of a few genes, and how much each size of it loses."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from torch import Tensor

from gxai.aggregate.class_scores import class_score
from gxai.analysis.fit import Fit, Member
from gxai.analysis.problem import Problem
from gxai.analysis.results import Analysis
from gxai.analysis.tables import joined
from gxai.attribute.driver import explain
from gxai.cohorts.panel import candidates, narrowed_to, stand_ins
from gxai.core.errors import InputError, check_counts, known_names, some
from gxai.core.genes import locate_genes
from gxai.core.messages import CHANCE, muted, note, track, warn
from gxai.core.seeds import generator
from gxai.evaluate.significance import chance_warning
from gxai.models.fitted import Fitted, fit_on, internals
from gxai.models.groundwork import Groundwork
from gxai.tasks.classification import Classification

INTERCEPT = "(intercept)"
SIZES = (5, 10, 20, 30, 50, 75, 100, 150, 200)
LARGEST = 500
_MOST_EXPLAINED = 100
_FREEDOM = 0.08  # times the root of the size
_Z_95 = 1.96


def with_signature(
    analysis: Analysis, size: int | None, among: Sequence[str] | None, model: str | None
) -> Analysis:
    check_counts(size=size)
    models, problem = analysis.problem.settings.models, analysis.problem.unadjusted
    fit = analysis.fits[known_names("model", model or analysis.leading_models[0], models)[0]]
    allowed = _allowed(fit, among)
    if size and size > min(LARGEST, allowed.sum()):
        raise InputError(
            f"A signature can have up to {min(LARGEST, allowed.sum()):,} genes here. Lower --size."
        )
    if analysis.problem.settings.adjust:
        note("The genes are ranked by the adjusted model. The signature itself has no covariates.")
    sizes = sorted(
        {*(each for each in SIZES if each <= allowed.sum()), size or min(SIZES[0], int(allowed.sum()))}
    )
    scores, by_size = [], [list[Member]() for _ in range(len(sizes) + 1)]
    for member in track(fit.members, f"Choosing genes in each fold, by the {fit.model} model"):
        with muted():
            scores.append(_training_scores(fit, member))
            seen, steps = ~member.unseen, internals(member.estimator).preprocessor
            work = problem.groundwork(seen, None if fit.model in problem.settings.own else steps)
            panels = [
                *_panels(problem, work, seen, scores[-1], allowed, sizes),
                np.arange(work.rows.shape[1]),
            ]
            for members, columns in zip(by_size, panels, strict=True):
                members.append(Member(_fitted(problem, work.of_genes(columns), seen), member.unseen))
    curve = _curve(
        [Fit("signature", problem, members) for members in by_size], [*sizes, len(fit.genes)], size
    )
    with muted():
        work = problem.groundwork(everyone := np.ones(len(problem.folds), bool))
    count = int(curve.loc[curve["chosen"], "size"].iloc[0])
    (panel,) = _panels(problem, work, everyone, np.mean(scores, axis=0), allowed, [count])
    usable = np.flatnonzero(allowed[work.preprocessor.kept])
    others = stand_ins(work.rows[:, usable], usable.searchsorted(panel))
    table = panel_table(
        problem, work, panel, [", ".join(work.preprocessor.genes[usable[each]]) for each in others]
    )
    earlier = [name for name in ("cohort_predictions", "cohort_performance") if name in analysis.tables]
    kept = analysis.replacing({"model": ["signature"]}, [{name: [] for name in earlier}])
    parts = {"signature": [table], "signature_sizes": [curve], "signature_reference": [_reference(work)]}
    return Analysis(analysis.problem, kept | joined([parts]))


def _reference(work: Groundwork) -> pd.DataFrame:
    """What a new sample of a linear or a log table is normalised against."""
    steps = work.preprocessor
    reference = (
        np.nan if steps.scale == "counts" or steps.scaling.reference is None else steps.scaling.reference
    )
    return pd.DataFrame({"gene": steps.input_genes, "reference": reference}).dropna()


def panel_table(problem: Problem, work: Groundwork, panel: np.ndarray, others: list[str]) -> pd.DataFrame:
    """From all samples. A contrast's score is its intercept + the sum of weight * (value - centre) / scale."""
    model = _fitted(problem, work.of_genes(panel), np.ones(len(problem.folds), bool))
    steps, layer = internals(model).preprocessor, model.network_.readout
    weights = problem.task.in_units(np.column_stack([layer.bias, layer.weight]).astype(float))
    genes = pd.DataFrame(
        {"gene": steps.genes, "centre": steps.centre, "scale": steps.spread, "stand_ins": others}
    )
    genes = pd.concat(
        [pd.DataFrame([{"gene": INTERCEPT, "centre": 0.0, "scale": 1.0, "stand_ins": ""}]), genes]
    )
    return pd.concat(
        genes.assign(weight=weights[each.output], **{"class": each.name}) for each in problem.task.contrasts
    )


def _allowed(fit: Fit, among: Sequence[str] | None) -> np.ndarray:
    """For each of the problem's genes, whether a signature may have it."""
    genes = fit.problem.data.frame.columns
    allowed = np.isin(np.arange(len(genes)), fit.gene_keys)
    if among is None:
        return allowed
    allowed &= np.isin(np.arange(len(genes)), locate_genes(among, genes))
    if allowed.sum() < 2:
        raise InputError(
            f"Fewer than two of the genes in --among, such as {some(among, 3)}, are among the model's, such as "
            f"{some(fit.genes, 3)}. Use the same kind of id."
        )
    note(f"The signature is chosen among {allowed.sum():,} genes, of the {len(set(among)):,} names given.")
    return allowed


def _training_scores(fit: Fit, member: Member) -> np.ndarray:
    """Contrasts x the problem's genes, from samples that the member was trained on, so that the others stay unseen."""
    problem, seen = fit.problem, ~member.unseen
    task, frame = problem.task.take(seen), problem.inputs[seen]
    scores = np.zeros((len(task.contrasts), problem.data.frame.shape[1]), np.float32)
    method = "ig" if problem.settings.model(fit.model).has_gradients else "occlusion"
    for contrast in task.contrasts:
        rows = generator(problem.settings.seed, "signature").permutation(np.flatnonzero(contrast.samples))
        own = frame.iloc[rows[:_MOST_EXPLAINED]]
        why = explain(
            member.estimator, own, method, target=contrast.name, reference=problem.settings.reference
        )
        scores[contrast.output, internals(member.estimator).preprocessor.kept] = class_score(
            why.genes.to_numpy()
        )
    return scores


def _panels(
    problem: Problem,
    work: Groundwork,
    seen: np.ndarray,
    scores: np.ndarray,
    allowed: np.ndarray,
    sizes: list[int],
) -> list[np.ndarray]:
    """For each size, positions among the groundwork's genes."""
    task, usable = problem.task.take(seen), np.flatnonzero(allowed[work.preprocessor.kept])
    rows = work.rows[:, usable]
    statistics = work.evidence(task).t[:, usable]
    best = usable[candidates(rows, scores[:, work.preprocessor.kept[usable]], statistics, max(sizes))]

    @cache  # the small sizes take the same first rounds
    def weights_of(*genes: int) -> Tensor:
        return _fitted(problem, work.of_genes(np.array(genes)), seen).network_.readout.weight

    return [narrowed_to(size, best, lambda genes: weights_of(*genes)) for size in sizes]


def _fitted(problem: Problem, work: Groundwork, seen: np.ndarray) -> Fitted:
    model = problem.but(own={}).estimator("linear")
    if isinstance(problem.task, Classification):  # any other outcome's penalty is tuned
        model.set_params(penalty=1 / (_FREEDOM * work.rows.shape[1] ** 0.5))
    return fit_on(model, work, problem.task.take(seen))


def _curve(fits: list[Fit], sizes: list[int], wanted: int | None) -> pd.DataFrame:
    """Unless a size is wanted, the smallest within one standard error of the best is chosen."""
    task = fits[0].problem.task
    table = pd.DataFrame([each.performance | {"value": each.score, "metric": task.metric} for each in fits])
    panels = (table := table.assign(size=sizes))[:-1]
    best = panels.loc[panels["value"].idxmax()]
    enough = panels["value"] >= best["value"] - (best["high"] - best["low"]) / (2 * _Z_95)
    chosen = sizes.index(wanted) if wanted else enough.idxmax()
    if doubt := chance_warning({"model": "signature's"} | table.loc[chosen].to_dict(), task):
        warn(doubt, CHANCE)
    return table.assign(chosen=table.index == chosen)
