"""`gxai apply`: a run's models and findings in another cohort, whose outcome only ever judges them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch

from gxai.aggregate.class_scores import directions
from gxai.analysis.adjustment import beyond_covariates
from gxai.analysis.explained import explain_members
from gxai.analysis.fit import Fit
from gxai.analysis.results import Analysis
from gxai.analysis.tables import Parts, ranked, records
from gxai.cohorts.matching import SecondCohort, second_task
from gxai.cohorts.replicates import Replicates
from gxai.cohorts.replication import Replication
from gxai.cohorts.signature import INTERCEPT, panel_table
from gxai.core.errors import InputError, some
from gxai.core.messages import CHANCE, muted, note, recording, warn, warnings_of
from gxai.core.seeds import generator
from gxai.evaluate.significance import chance_warning
from gxai.tasks.classification import Classification
from gxai.tasks.dataset import Dataset
from gxai.tasks.metrics import METRICS
from gxai.tasks.outcomes import TimeToEvent
from gxai.tasks.task import Task

_TABLES = ("cohort_predictions", "cohort_performance", "cohort_genes", "cohort_differences", "replication")
_MOST_EXPLAINED, _N_GENES = 40, 500

Judged = tuple[Task, np.ndarray] | None
Applied = tuple[np.ndarray, dict[str, Any]]


def with_cohort(
    analysis: Analysis, name: str, data: Dataset, own: Replicates, match: Mapping[str, str], signature: bool
) -> Analysis:
    problem, models = analysis.problem, analysis.problem.settings.models
    if not name.strip():
        raise InputError("Give the cohort a --name.")
    if signature and "signature" not in analysis.tables:
        raise InputError("The run has no signature yet. `gxai signature` makes one.")
    parts: Parts = {each: [] for each in _TABLES}
    with recording() as messages:
        analysis.warn_if_at_chance([] if signature else models)
        judged = second_task(problem.task, data, match)
        cohort = SecondCohort.of(analysis.fits[models[0]], data)
        tested = _among(judged, cohort.shared_with == "")
        is_read, is_ranked = _predictable(cohort, needs_covariates=not signature)
        scored = _among(tested, is_read)
        applied = {"signature": _by_signature(analysis, cohort)} if signature else {}
        for model, fit in cohort.fits(analysis, () if signature else models).items():
            (predicted, facts), genes = _by_model(analysis, fit, cohort)
            added = {} if is_ranked else _added_value(fit, cohort, scored, predicted)
            applied[model] = predicted, facts | added
            parts["cohort_genes"] += genes
        performance = {model: _performance(scored, predicted) for model, (predicted, _) in applied.items()}
        if scored is not None:
            _warn_if_at_chance(scored[0], performance)
        task = None if tested is None or signature else own.task_for_tests(problem, data, *tested)
    known = {"sample": data.frame.index, "unfamiliar": cohort.unfamiliar, "shared_with": cohort.shared_with}
    observed = pd.DataFrame({} if judged is None else judged[0].observed).reindex(data.frame.index)
    has_level = cohort.has_level and not is_ranked
    for model, (predicted, facts) in applied.items():
        samples = pd.DataFrame({"model": model} | known)
        calls = pd.DataFrame(problem.task.predictions(predicted))[is_read & has_level]
        if not has_level:
            risks = pd.Series(predicted[:, 0])[is_read]
            samples["relative_risk"] = risks - risks.mean()
        parts["cohort_predictions"].append(samples.join([calls, observed.reset_index(drop=True)]))
        about = {
            "model": model,
            "metric": problem.task.metric,
            "n_shared": (cohort.shared_with != "").sum(),
            "scaling": cohort.scaling,
            "doubts": " ".join(warnings_of(messages)),
        }
        parts["cohort_performance"].append(pd.DataFrame([performance[model] | facts | about]))
    if task is not None:
        frame = cohort.inputs.loc[task.outcome.index, cohort.first.data.frame.columns]
        tests = Replication(analysis.tables, frame, task)
        parts["replication"] = tests.of_findings(problem.settings.seed)
        parts["cohort_differences"] = tests.of_differences()
        if not parts["replication"]:
            note("Replication is not judged: it needs a few patients on both sides of a contrast.")
    named = {table: [each.assign(cohort=name) for each in own] for table, own in parts.items()}
    tested_anew = {"cohort_differences": named.pop("cohort_differences")}
    tables = analysis.replacing({"cohort": [name], "model": list(applied)}, [named])
    return Analysis(
        problem, tables | ({} if signature else analysis.replacing({"cohort": [name]}, [tested_anew]))
    )


def _among(judged: Judged, is_kept: np.ndarray) -> Judged:
    if judged is None or not (rows := judged[1] & is_kept).any():
        return None
    return judged[0].take(rows[judged[1]]), rows


def _predictable(cohort: SecondCohort, *, needs_covariates: bool) -> tuple[np.ndarray, bool]:
    """The samples that the models can read, and whether their risks can only be ranked, by the genes alone."""
    task, lacking = cohort.first.task, cohort.covariates.lacking
    are_given = cohort.covariates.are_given | (not needs_covariates)
    is_ranked = isinstance(task, TimeToEvent) and not are_given.any()
    if not are_given.all():
        text = (
            f"The run is adjusted for {some(lacking.columns[lacking.any()])}, which {(~are_given).sum():,} of "
            f"{len(lacking):,} samples lack, so those get no prediction. Give a table that has them with --labels."
        )
        if isinstance(task, Classification) and not are_given.any():
            raise InputError(text)
        warn(f"{text} They are only ranked, by the genes' part of their risk." if is_ranked else text)
    if len(strangers := cohort.inputs.index[cohort.unfamiliar]):
        warn(
            f"{len(strangers):,} of {len(cohort.inputs):,} samples look like nothing in the first cohort, or lack most of "
            f"their values, and get no prediction: {some(strangers)}."
        )
    return ~cohort.unfamiliar & (are_given | is_ranked), is_ranked


def _added_value(fit: Fit, cohort: SecondCohort, judged: Judged, predicted: np.ndarray) -> dict[str, float]:
    if judged is None or not cohort.covariates.lacking.size or judged[0].n_patients < 3:
        return {}
    task, rows = judged
    alone = fit.predict(cohort.frame[rows], torch.zeros(int(rows.sum()), len(task.sides)))
    return beyond_covariates(task, predicted[rows], alone)


def _warn_if_at_chance(task: Task, performance: dict[str, dict[str, float]]) -> None:
    # Always naming one of the classes that are present would do this well.
    n_present = sum(bool(each.samples.any()) for each in task.sides)
    chance = METRICS[task.metric].chance(n_present) if n_present > 1 else task.chance
    if doubtful := {model: row for model, row in performance.items() if row and row["low"] <= chance}:
        figures = ", ".join(
            "{} {value:.2f} (95% interval: {low:.2f} to {high:.2f})".format(model, **row)
            for model, row in doubtful.items()
        )
        reason = (
            "They do rise with the outcome, so check its units and level."
            if all(row.get("correlation_low", 0) > 0 for row in doubtful.values())
            else "The models may not carry over, the outcome may be misread, or the patients too few."
        )
        warn(
            f"In the new cohort's {task.n_patients:,} patients, these predictions are no better than chance, which gives "
            f"{METRICS[task.metric].title} {chance:.2f}: {figures}. {reason}",
            CHANCE,
        )


def _performance(judged: Judged, predicted: np.ndarray) -> dict[str, float]:
    if judged is None or (task := judged[0]).n_patients < 3:
        return {}
    return task.performance(predicted[judged[1]]) | {"value": task.score(predicted[judged[1]])}


def _by_model(analysis: Analysis, fit: Fit, cohort: SecondCohort) -> tuple[Applied, list[pd.DataFrame]]:
    model, shared, frame = fit.model, cohort.first.data.frame.columns, cohort.frame
    own, predicted = analysis.fits[model], fit.predict(frame)
    methods = analysis.problem.settings.suitable(analysis.problem.settings.methods, model)[:1]
    genes = analysis.tables["genes"].query("model == @model and method in @methods and subtype == 0")
    evidence = genes["score"].clip(lower=0)
    present = (
        evidence[genes["gene"].isin(shared)].sum() / evidence.sum()
        if evidence.any()
        else len(shared) / len(own.genes)
    )
    facts = {
        "evidence_present": present,
        "n_genes": len(shared),
        "held_out": analysis.scores[model],
        "held_out_shared": analysis.scores[model] if fit is own else fit.score,
        "refitted": fit is not own,
    }
    familiar = frame[~cohort.unfamiliar], predicted[~cohort.unfamiliar]
    return (predicted, facts), [table for method in methods for table in _explained(fit, method, *familiar)]


def _explained(fit: Fit, method: str, frame: pd.DataFrame, predicted: np.ndarray) -> list[pd.DataFrame]:
    """Each contrast's genes, from some of the samples that are predicted to be in it."""
    task, seed, tables = fit.problem.task, fit.problem.settings.seed, []
    for contrast in task.contrasts:
        rows = generator(seed, "cohort").permutation(
            np.flatnonzero(task.side_of(predicted) == contrast.output)
        )
        if len(rows):
            # Under names of their own, since a name may also be one of the first cohort's.
            own = frame.iloc[rows[:_MOST_EXPLAINED]].rename(index=lambda name: f"(new) {name}")
            with muted():
                explained = explain_members(fit, method, contrast, [own] * len(fit.members))
            ways = directions(explained.shifts(explained.everyone))
            table = pd.DataFrame({"gene": fit.genes, "score": explained.gene_scores, "direction": ways})
            tables.append(
                ranked(table, seed)
                .head(_N_GENES)
                .assign(model=fit.model, method=method, **{"class": contrast.name})
            )
    return tables


def _by_signature(analysis: Analysis, cohort: SecondCohort) -> Applied:
    """By the table alone, as a spreadsheet would. Where genes are absent, stand-ins take over, with new weights."""
    table, shared = analysis.tables["signature"], cohort.first.data.frame.columns
    weighted = table[table["gene"] != INTERCEPT]
    panel, sizes = weighted.drop_duplicates("gene"), weighted["weight"].abs()
    (chosen,) = records(analysis.tables["signature_sizes"].query("chosen"))
    if doubt := chance_warning(chosen | {"model": "signature's"}, analysis.problem.task):
        warn(doubt, CHANCE)
    facts = {
        "evidence_present": sizes[weighted["gene"].isin(shared)].sum() / sizes.sum(),
        "held_out": chosen["value"],
    }
    if len(absent := panel.loc[~panel["gene"].isin(shared), "gene"]):
        choices = ([row.gene, *row.stand_ins.split(", ")] for row in panel.itertuples())
        with muted():
            work = (problem := cohort.first.unadjusted).groundwork(np.ones(len(problem.folds), bool))
        usable = work.preprocessor.genes
        genes = list(dict.fromkeys(gene for each in choices for gene in [g for g in each if g in usable][:1]))
        if 2 * len(genes) < len(panel):
            raise InputError(
                f"The new cohort lacks most of the signature's genes and their stand-ins, such as {some(absent)}. "
                "Choose a signature from its genes, with `gxai signature --among`."
            )
        warn(
            f"The new cohort lacks {len(absent)} of the signature's {len(panel)} genes: {some(absent)}. Stand-ins replace "
            f"{len(genes) - len(panel) + len(absent)}, and the weights are fitted again to the first cohort, so this tests a variant of it."
        )
        table = panel_table(problem, work, usable.get_indexer(genes), [""] * len(genes))
    # The table's own, unless library sizes now come from fewer genes.
    scores, centres = [], cohort.first.data.frame.mean()
    for name in analysis.problem.names:
        own = table[table["class"] == name].set_index("gene")
        values = cohort.inputs.reindex(columns=own.index).assign(**{INTERCEPT: 1.0})
        scores.append(
            ((values - centres.reindex(own.index, fill_value=0)) / own["scale"]).fillna(0) @ own["weight"]
        )
    facts |= {"n_genes": len(own) - 1, "refitted": bool(len(absent))}
    return analysis.problem.task.from_units(np.column_stack(scores)), facts
