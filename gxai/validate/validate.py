"""The whole validation of an analysis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.comparisons import t_of_each
from gxai.analysis.experiment import is_small
from gxai.analysis.problem import Problem
from gxai.analysis.results import Analysis
from gxai.analysis.tables import Parts, joined, records
from gxai.core.errors import InputError, check_counts, known_names, some
from gxai.core.messages import CHANCE, WARNING, muted, note, recording, track, warn, warnings_of
from gxai.evaluate.significance import chance_warning, permutation_p
from gxai.validate import checks
from gxai.validate.annotate import annotated, statistics
from gxai.validate.covariates import covariate_tables
from gxai.validate.jobs import Finished, for_workers, run_jobs
from gxai.validate.nulls import Shuffling, check_freedom, distinct_shuffles, strata_of
from gxai.validate.plan import Plan
from gxai.validate.repeats import controls_table, verdict
from gxai.validate.testing import Statistics

# With fewer, no accuracy could reach p = 0.05, and no interval would mean much.
LEAST_SHUFFLES, LEAST_REPEATS = 19, 3
MOST_TRAININGS = 10_000
_SLOW_MINUTES = 10


def validate(
    analysis: Analysis,
    finished: Finished,
    levels: pd.DataFrame | None,
    methods: Sequence[str] | None,
    n_shuffles: int,
    n_repeats: int,
    n_workers: int,
    scheduler: str | None,
    device: str,
) -> Analysis:
    check_counts(n_shuffles=n_shuffles, n_repeats=n_repeats, jobs=n_workers)
    if not (LEAST_SHUFFLES <= n_shuffles <= MOST_TRAININGS and LEAST_REPEATS <= n_repeats <= MOST_TRAININGS):
        raise InputError(
            f"Ask for at least {LEAST_SHUFFLES} shuffles and {LEAST_REPEATS} repeats, "
            f"and at most {MOST_TRAININGS:,} of each."
        )
    if not analysis.problem.has_replicates:
        raise InputError(
            "The run's samples are cells of unknown donors, and shuffling cells would call their donors' differences. "
            "Run it again with --group-column."
        )
    problem, earlier = analysis.problem.but(device=device), analysis.validation
    problem.check_trainable(*problem.settings.models)
    wanted = known_names("method in this run", methods or problem.settings.methods, problem.settings.methods)
    if levels is None:
        levels = pd.DataFrame(analysis.levels, problem.data.frame.index)
        if analysis.levels:
            note(f"Shuffling within {some(levels)}, as before. --no-covariates drops that.")
    options = {"covariates": list(levels), "n_shuffles": n_shuffles, "n_repeats": n_repeats}
    is_as_before = earlier and earlier["options"] == options and analysis.levels == levels.to_dict("list")
    kept = [name for name in problem.settings.methods if is_as_before and name not in wanted]
    strata = strata_of(problem, levels)
    distinct = distinct_shuffles(problem, strata, n_shuffles)
    if not distinct:
        raise _cannot_shuffle(list(levels))
    plans = {}
    for model in problem.settings.models:
        shuffling = Shuffling(strata, analysis.fits[model].passes_messages)
        suitable = problem.settings.suitable(wanted, model)
        plans[model] = Plan.of(problem, model, suitable, shuffling, distinct, n_repeats)
    with recording() as messages:
        parts = {"covariates": covariate_tables(problem.task, levels)}
        if is_small(problem.task) or len(distinct) < LEAST_SHUFFLES:
            _warn_of_small(len(distinct))
        check_freedom(problem, strata, n_shuffles)
        note(
            f"Training each model on {len(distinct)} shuffles of the labels, and on {n_repeats} other splits."
        )
        _note_slow_methods(analysis, wanted, n_shuffles + n_repeats)
        jobs = [job for plan in plans.values() for job in plan.jobs]
        run_jobs(jobs, for_workers(problem), finished, n_workers, scheduler, "Training and explaining again")
        tables = joined([parts, _tables(analysis, problem, plans, finished, kept)])
    record: dict[str, Any] = (
        dict.fromkeys(["options", "graph_helped", "signal_gathers", "verdict"])
        | (earlier or {})
        | {"options": options}
    )
    for job in (job for plan in plans.values() for job in plan.enrichment):
        gains = {name: float(gain) for name, gain in finished[job.key].items()}
        record |= verdict(tables["controls"], gains, problem)
    record["warnings"] = warnings_of(messages)
    record["messages"] = [each._asdict() for each in messages if each.level == WARNING]
    return Analysis(problem, tables, validation=record, levels=levels.to_dict("list"))


def _cannot_shuffle(covariates: list[str]) -> InputError:
    if not covariates:
        return InputError(
            "There are too few patients to shuffle their labels, so nothing can be tested. Add samples."
        )
    return InputError(
        f"The labels cannot be shuffled within the levels of {some(covariates)}, so the outcome cannot be told from "
        "that, and any finding may be the covariate's. Add samples that mix them, or leave it out of --covariate."
    )


def _warn_of_small(n_shuffles: int) -> None:
    least = (
        f"The labels can be shuffled in only {n_shuffles} different ways, so no model's p can be under {1 / (n_shuffles + 1):.2f}, and none of its findings can be called."
        if n_shuffles < LEAST_SHUFFLES
        else "Shuffled labels stay close to the true ones, so even real findings will seldom be called."
    )
    warn(
        f"There are too few replicates to test what a model relies on. {least} What differs has its q already, in the report."
    )


def _note_slow_methods(analysis: Analysis, methods: list[str], n_trainings: int) -> None:
    """A method added for a comparison can take far longer than all the trainings."""
    seconds = analysis.tables["methods"].groupby("method")["seconds"].sum().reindex(methods)
    minutes = seconds * np.sum(analysis.problem.unseen) * n_trainings / 60
    for method, cost in minutes[minutes > _SLOW_MINUTES].items():
        note(f"{method} alone may take {cost:,.0f} minutes on one core. --method chooses what is validated.")


def _tables(
    analysis: Analysis, problem: Problem, plans: dict[str, Plan], finished: Finished, kept: list[str]
) -> Parts:
    performance = analysis.tables["performance"].set_index("model")
    fits = analysis.fits
    for model, fit in fits.items():
        nulls = plans[model].null_scores(finished)
        performance.loc[model, ["shuffled", "p"]] = nulls.mean(), permutation_p(fit.score, nulls)
    for row in records(performance.reset_index()):
        if message := chance_warning(row, problem.task):
            warn(message, CHANCE)

    found: dict[str, dict[tuple[str, str], Statistics]] = {"gene": {}, "edge": {}, "pathway": {}}
    for model, fit in track(list(fits.items()), "Testing the findings"):
        plan, model_p = plans[model], performance.loc[model, "p"]
        own = fit.but(methods=plan.methods, device=problem.settings.device)
        for (method, unit), each in statistics(own, plan, finished, model_p).items():
            found[unit][model, method] = each
    parts = {
        f"{unit}s": [annotated(problem, analysis.tables[f"{unit}s"], unit, found[unit], kept)]
        for unit in found
    }

    tests = t_of_each(analysis.tables["differences"], problem.task)
    t, (genes,) = tests.set_index(["class", "gene"])["t"], parts["genes"]
    genes["t"] = t.reindex(pd.MultiIndex.from_frame(genes[["class", "gene"]])).to_numpy()
    genes.loc[genes["subtype"] > 0, "t"] = np.nan
    parts |= {
        "performance": [performance.reset_index()],
        "checks": [checks.against_t(analysis, t.unstack().reindex(problem.names))],
        "controls": [],
    }
    parts["removal"] = [
        pd.DataFrame(dict(finished[job.key])).assign(model=job.model, method=job.methods[0])
        for plan in plans.values()
        for job in plan.removal
    ]
    if analysis.validation:
        parts["checks"].append(
            analysis.tables["checks"].query("method in @kept and against != 't-statistic'")
        )
        parts["removal"].append(analysis.tables["removal"].query("method in @kept"))
    for model, plan in track(list(plans.items()), "Checking the explanations"):
        with muted():
            parts["checks"] += [checks.against_itself(fits[model], each) for each in plan.methods]
        if model == problem.settings.graph_model:
            parts["controls"] = [controls_table(problem, [finished[job.key] for job in plan.repeats])]
    return parts
