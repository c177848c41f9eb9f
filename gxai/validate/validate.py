"""The whole validation of an analysis."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.results import Analysis
from gxai.analysis.settings import suitable
from gxai.analysis.study import Study
from gxai.analysis.tables import Parts, joined, records
from gxai.attribute.method import check_counts
from gxai.core.errors import InputError, known_names, some
from gxai.core.messages import muted, note, recording, track, warn, warnings_of
from gxai.evaluate.significance import chance_warning, permutation_p
from gxai.validate import checks
from gxai.validate.annotate import Statistics, annotated, statistics
from gxai.validate.covariates import Covariates, covariate_levels, covariate_tables
from gxai.validate.gathering import gathering
from gxai.validate.jobs import Finished, Job, run_jobs
from gxai.validate.nulls import check_freedom, null, strata_of
from gxai.validate.removal import removal
from gxai.validate.repeats import controls, controls_table, repeat, verdict
from gxai.validate.snapshots import by_output

# With fewer, no accuracy could reach p = 0.05, and no interval would mean much.
LEAST_SHUFFLES, LEAST_REPEATS = 19, 3
MOST_TRAININGS = 10_000
_SLOW_MINUTES = 10


@dataclass(frozen=True)
class _Plan:
    """Jobs by model. `repeats` also holds the controls of a GNN."""

    nulls: dict[str, list[Job]]
    repeats: dict[str, list[Job]]
    removals: list[Job]
    gathering: list[Job]


def _plan(study: Study, strata: list[int], wanted: list[str], n_shuffles: int, n_repeats: int) -> _Plan:
    methods = {model: suitable(wanted, model) for model in study.settings.models}
    nulls = {
        model: [Job.of(study, null, model, own, strata=strata, number=at) for at in range(n_shuffles)]
        for model, own in methods.items()
    }
    repeats = {
        model: [Job.of(study, repeat, model, methods.get(model, []), number=at) for at in range(n_repeats)]
        for model in [*methods, *(controls(study).values() if "gnn" in methods else ())]
    }
    removals = [Job.of(study, removal, model, own[:1]) for model, own in methods.items() if own]
    return _Plan(
        nulls, repeats, removals, [Job.of(study, gathering, "gnn", [], strata=strata)] * ("gnn" in methods)
    )


def validate(
    analysis: Analysis,
    finished: Finished,
    covariates: Covariates | None,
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
    study, earlier = analysis.study.but(device=device), analysis.validation
    wanted = known_names("method in this run", methods or study.settings.methods, study.settings.methods)
    if covariates is None and analysis.levels:
        covariates = pd.DataFrame(analysis.levels, study.data.frame.index)
        note(f"Shuffling within {some(covariates)}, as before. --no-covariates drops that.")
    levels = covariate_levels(study.data, () if covariates is None else covariates)
    options = {"covariates": list(levels), "n_shuffles": n_shuffles, "n_repeats": n_repeats}
    is_as_before = earlier and earlier["options"] == options and analysis.levels == levels.to_dict("list")
    kept = [name for name in study.settings.methods if is_as_before and name not in wanted]
    plan = _plan(study, strata := strata_of(study.folds, levels), wanted, n_shuffles, n_repeats)
    with recording() as messages:
        parts = {"covariates": covariate_tables(study.data, levels)}
        check_freedom(study, strata, n_shuffles)
        note(f"Training each model on {n_shuffles} shuffles of the labels, and on {n_repeats} other splits.")
        _note_slow_methods(analysis, wanted, n_shuffles + n_repeats)
        jobs = [
            job
            for each in (plan.removals, plan.gathering, *plan.nulls.values(), *plan.repeats.values())
            for job in each
        ]
        run_jobs(jobs, study, finished, n_workers, scheduler)
        tables = joined([parts, _tables(analysis, study, plan, finished, kept)])
    record: dict[str, Any] = {"options": options} | dict.fromkeys(
        ["graph_helped", "signal_gathers", "verdict"]
    )
    for job in plan.gathering:
        record |= verdict(tables["controls"], {name: float(gain) for name, gain in finished[job.key].items()})
    record["warnings"] = warnings_of(messages)
    return Analysis(study, tables, validation=record, levels=levels.to_dict("list"))


def _note_slow_methods(analysis: Analysis, methods: list[str], n_trainings: int) -> None:
    """A method added for a comparison can take far longer than all the trainings."""
    seconds = analysis.tables["methods"].groupby("method")["seconds"].sum().reindex(methods)
    minutes = seconds * np.sum(analysis.study.unseen) * n_trainings / 60
    for method, cost in minutes[minutes > _SLOW_MINUTES].items():
        note(f"{method} alone may take {cost:,.0f} minutes on one core. --method chooses what is validated.")


def _tables(analysis: Analysis, study: Study, plan: _Plan, finished: Finished, kept: list[str]) -> Parts:
    def scores(jobs: list[Job]) -> np.ndarray:
        return np.array([finished[job.key]["score"] for job in jobs])

    performance = analysis.tables["performance"].set_index("model")
    for model, fit in analysis.fits.items():
        nulls = scores(plan.nulls[model])
        performance.loc[model, ["shuffled", "p"]] = nulls.mean(), permutation_p(fit.score, nulls)
    for row in records(performance.reset_index()):
        if message := chance_warning(row, study.task.chance):
            warn(message)

    real: dict[tuple[str, str, str], dict] = defaultdict(dict)
    for (model, method, output), findings in analysis.findings.items():
        for unit, keyed in findings.evidence.items() if method in plan.nulls[model][0].methods else ():
            real[model, method, unit][output] = keyed
    found: dict[str, dict[tuple[str, str], Statistics]] = {"gene": {}, "edge": {}, "pathway": {}}
    for (model, method, unit), own in real.items():
        others = (
            (by_output(finished[job.key], method, unit) for job in jobs[model])
            for jobs in (plan.nulls, plan.repeats)
        )
        found[unit][model, method] = statistics(
            study, model, own, next(others), next(others), performance["p"][model]
        )
    parts = {
        f"{unit}s": [annotated(study, analysis.tables[f"{unit}s"], unit, found[unit], kept)] for unit in found
    }

    t, (genes,) = checks.plain_statistics(next(iter(analysis.fits.values()))), parts["genes"]
    genes["t"] = t.stack().reindex(pd.MultiIndex.from_frame(genes[["class", "gene"]])).to_numpy()
    genes.loc[genes["subtype"] > 0, "t"] = np.nan
    parts |= {
        "performance": [performance.reset_index()],
        "checks": [checks.against_t(analysis, t)],
        "controls": [],
    }
    parts["removal"] = [
        pd.DataFrame(dict(finished[job.key])).assign(model=job.model, method=job.methods[0])
        for job in plan.removals
    ]
    if kept:
        parts["checks"].append(
            analysis.tables["checks"].query("method in @kept and against != 't-statistic'")
        )
        parts["removal"].append(analysis.tables["removal"].query("method in @kept"))
    for model, fit in track(list(analysis.fits.items()), "Checking the explanations"):
        with muted():
            parts["checks"] += [checks.against_itself(fit, method) for method in plan.nulls[model][0].methods]
    if "gnn" in plan.nulls:
        by_model = {name: scores(jobs) for name, jobs in plan.repeats.items()}
        parts["controls"] = [controls_table(study, by_model)]
    return parts
