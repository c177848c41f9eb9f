"""The whole validation of a saved run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gxai.attribute.method import check_counts
from gxai.core.errors import InputError, known_names, some
from gxai.core.messages import muted, note, recording, track, warn
from gxai.evaluate.performance import chance_warning
from gxai.evaluate.significance import permutation_p
from gxai.io.files import write_json
from gxai.study.folder import VALIDATION, amending
from gxai.study.run import Run
from gxai.study.storage import read_part, warnings_of
from gxai.study.tables import records, write_table
from gxai.study.validation import checks
from gxai.study.validation.annotate import annotated
from gxai.study.validation.covariates import Covariates, covariate_levels, covariate_tables
from gxai.study.validation.jobs import Job, run_jobs
from gxai.study.validation.nulls import check_freedom, strata_of
from gxai.study.validation.plan import Plan
from gxai.study.validation.repeats import controls_table, verdict
from gxai.study.validation.summary import summarise_validation

# With fewer, no accuracy could reach p = 0.05, and no interval would mean much.
LEAST_SHUFFLES, LEAST_REPEATS = 19, 3
MOST_TRAININGS = 10_000
_SLOW_MINUTES = 10


def validate(
    run: Run,
    covariates: Covariates | None,
    methods: Sequence[str] | None,
    n_shuffles: int,
    n_repeats: int,
    jobs: int,
    scheduler: str | None,
    device: str,
) -> dict[str, Any]:
    check_counts(n_shuffles=n_shuffles, n_repeats=n_repeats, jobs=jobs)
    if not (LEAST_SHUFFLES <= n_shuffles <= MOST_TRAININGS and LEAST_REPEATS <= n_repeats <= MOST_TRAININGS):
        raise InputError(
            f"Ask for at least {LEAST_SHUFFLES} shuffles and {LEAST_REPEATS} repeats, "
            f"and at most {MOST_TRAININGS:,} of each."
        )
    study = run._study.on(device)
    wanted = known_names("method in this run", methods or study.settings.methods, study.settings.methods)
    earlier = run._validation
    if covariates is None and earlier and earlier["options"]["covariates"]:
        covariates = pd.DataFrame(read_part(run.path, "levels"), study.labels.index)
        note(f"Shuffling within {some(covariates)}, as before. --no-covariates drops that.")
    levels = covariate_levels(study.data, () if covariates is None else covariates)
    options = {"covariates": list(levels), "n_shuffles": n_shuffles, "n_repeats": n_repeats}
    is_as_before = (
        earlier and earlier["options"] == options and read_part(run.path, "levels") == levels.to_dict("list")
    )
    kept = [name for name in study.settings.methods if is_as_before and name not in wanted]
    strata = strata_of(run._folds, levels)
    plan = Plan.of(study, run._folds, strata, wanted, n_shuffles, n_repeats)
    with recording() as messages:
        tables = {"covariates": covariate_tables(study.data, levels)}
        check_freedom(study, strata, n_shuffles)
        note(f"Training each model on {n_shuffles} shuffles of the labels, and on {n_repeats} other splits.")
        _note_slow_methods(run, wanted, n_shuffles + n_repeats)
        run_jobs(plan.jobs, study, run._jobs, jobs, scheduler)
        tables |= _tables(run, plan, kept)
    helped, sentence = verdict(tables["controls"][0]) if tables["controls"] else (None, None)
    record = {
        "options": options,
        "graph_helped": helped,
        "verdict": sentence,
        "warnings": warnings_of(messages),
    }
    with amending(run.path) as stage:
        for name, parts in tables.items():
            write_table(stage, name, parts)
        write_json(stage / "data" / "levels.json", levels.to_dict("list"))
        write_json(stage / VALIDATION, record, indent=2)
    return summarise_validation(run)


def _note_slow_methods(run: Run, methods: list[str], n_trainings: int) -> None:
    """A method added for a comparison can take far longer than all the trainings."""
    seconds = run.table("methods").groupby("method")["seconds"].sum().reindex(methods)
    minutes = seconds * (run._folds >= 0).sum() * n_trainings / 60
    for method, cost in minutes[minutes > _SLOW_MINUTES].items():
        note(f"{method} alone may take {cost:,.0f} minutes on one core. --method chooses what is validated.")


def _tables(run: Run, plan: Plan, kept: list[str]) -> dict[str, list[pd.DataFrame]]:
    performance = _performance(run, plan)
    model_p = performance.set_index("model")["p"]
    genes, edges, pathways = (
        annotated(run, plan, unit, model_p, kept) for unit in ("gene", "edge", "pathway")
    )
    t = checks.t_statistics(run._study, run.classifier(run._study.settings.models[0])).stack()
    genes["t"] = t.reindex(pd.MultiIndex.from_frame(genes[["class", "gene"]])).to_numpy()
    genes.loc[genes["subtype"] > 0, "t"] = np.nan
    tables = {
        "genes": [genes],
        "edges": [edges],
        "pathways": [pathways],
        "performance": [performance],
        "checks": [checks.against_t(genes)],
        "removal": [
            pd.DataFrame(dict(job.result(run._jobs))).assign(model=model, method=job.arguments["method"])
            for model, job in plan.removals.items()
        ],
        "controls": [],
    }
    if kept:
        tables["checks"].append(run.table("checks").query("method in @kept and against != 't-statistic'"))
        tables["removal"].append(run.table("removal").query("method in @kept"))
    for model, methods in track(list(plan.methods.items()), "Checking the explanations"):
        with muted():
            tables["checks"] += [checks.against_itself(run._trained(model), method) for method in methods]
    if "gnn" in plan.methods:
        tables["controls"] = [
            controls_table({name: _accuracies(run, jobs) for name, jobs in plan.repeats.items()})
        ]
    return tables


def _accuracies(run: Run, jobs: list[Job]) -> np.ndarray:
    return np.array([job.result(run._jobs)["accuracy"] for job in jobs])


def _performance(run: Run, plan: Plan) -> pd.DataFrame:
    rows = records(run.table("performance"))
    for row in rows:
        nulls = _accuracies(run, plan.nulls[row["model"]])
        row |= {"shuffled": nulls.mean(), "p": permutation_p(row["balanced_accuracy"], nulls)}
        if message := chance_warning(row, len(run._study.classes)):
            warn(message)
    return pd.DataFrame(rows)
