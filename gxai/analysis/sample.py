"""One sample explained by the members that never saw it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gxai.aggregate.class_scores import directions
from gxai.aggregate.prototypes import correlation
from gxai.analysis.activities import activities
from gxai.analysis.changes import counterfactual_of, n_keeping
from gxai.analysis.experiment import is_small
from gxai.analysis.explained import COSTLY_POINTS, Explained, explain_members
from gxai.analysis.findings import Findings, Key
from gxai.analysis.own_class import against_own_class, ranges_of
from gxai.analysis.own_regulators import own_regulators
from gxai.analysis.results import Analysis
from gxai.analysis.settings import Settings
from gxai.analysis.tables import listed_modules, of_ranking, ranked, records
from gxai.analysis.verdict import agreement, prediction_parts
from gxai.attribute.baselines import default_baseline
from gxai.attribute.registry import method_class, method_names
from gxai.biology.pathways import RANKS
from gxai.core.errors import InputError, check_counts, known_names, unknown
from gxai.core.explanation import Entry, Explanation
from gxai.core.messages import recording, warn, warnings_of
from gxai.evaluate.gaps import N_POINTS, prediction_gaps
from gxai.tasks.classification import Classification

_N_RELATED = 3  # times as many pathways as are listed can be named as their relatives
_OF_THE_SUMMARY = "model", "method", "target", "predicted", "probability", "value"
# What says where a sample stands in the cohort, which needs its covariates.
_OF_LEVEL = {"value", "hazard_ratio", "percentile", "risk_group", "observed", "from_covariates"}
_LEAST_LINK = 0.01  # of the best gene's score


def explaining_models(
    settings: Settings, models: Sequence[str] | None, methods: Sequence[str | type] | None
) -> list[str]:
    wanted = method_names(methods or settings.methods)
    names = known_names("model", models or settings.models, settings.models)
    settings = replace(settings, stand_ins=[]) if methods else settings
    if not (names := [name for name in names if settings.suitable(wanted, name)]):
        raise settings.unsuitable(wanted)
    return names


def explain_sample(
    analysis: Analysis,
    active_concepts: Callable[..., list[dict[str, Any]]],
    sample: str,
    new: pd.DataFrame | None,
    lacking: Sequence[str],
    models: Sequence[str] | None,
    methods: Sequence[str | type] | None,
    options: Mapping[str, Any],
    target: str | None,
    top: int,
    device: str,
    counterfactual: bool = False,
) -> dict[str, Any]:
    """The prediction, an entry for each model and method, and a summary by the ranking that leads the report.

    `new` is what the models read of new samples, and `lacking` names the covariates that this one is without.
    """
    check_counts(top=top)
    problem, before = analysis.problem.but(device=device), analysis.problem.settings
    wanted = method_names(methods or before.methods)
    if options:
        problem = replace(problem, settings=problem.settings.with_methods(wanted, options))
    problem = problem.but(stand_ins=[] if methods else before.stand_ins)
    names = explaining_models(before, models, methods)
    table = problem.inputs if new is None else new
    found = np.flatnonzero(table.index.astype(str) == str(sample))
    if len(found) != 1:
        raise unknown("sample", sample, table.index)
    task, frame, position = problem.task, table.iloc[found], int(found[0]) if new is None else None
    split, label = "new", None
    if position is not None:
        split, label = "train" if problem.folds[position] < 0 else "test", task.outcome.iloc[position]
    if counterfactual and not isinstance(task, Classification):
        raise InputError(
            "A counterfactual changes a class, and this run predicts a number or survival. Leave it out."
        )
    suitable = {name: problem.settings.suitable(wanted, name) for name in names}
    pairs = [(name, method) for name in analysis.leading_models for method in suitable.get(name, ())]
    lead = next((pair for pair in analysis.rankings if pair in pairs), pairs[0])
    # All steps read this one problem, so the cohort is normalised once.
    entries, concepts, change, first = [], [], None, replace(analysis.fits[names[0]], problem=problem)
    active = activities(problem, first.steps.align(frame)[0]).get("pathway", pd.DataFrame([{}])).iloc[0]
    with recording() as messages:
        analysis.warn_if_at_chance(names)
        if is_small(task):
            warn(
                "There are too few replicates to test these models. Take their explanations as leads at most."
            )
        if split == "train":
            warn(f"The models were trained on {sample!r}, so their confidence in it is no evidence.")
        for name in names:
            fit = replace(analysis.fits[name].for_sample(position), problem=problem)
            predicted = fit.predict(frame)
            parts = prediction_parts(analysis, name, predicted)
            side = task.sides[task.side_of(predicted)[0]]
            contrast = side if target is None else problem.contrast(target)
            for method in suitable[name]:
                explained = explain_members(fit, method, contrast, [frame] * len(fit.members))
                entry = _entry(explained, predicted, active, top)
                entry |= _in_the_run(analysis, explained, entry["predicted"], position, top)
                entry |= {key: parts[key] for key in ("percentile", "risk_group") if key in parts}
                entries.append(entry)
                if (name, method) != lead:
                    continue
                summary = {key: entry[key] for key in _OF_THE_SUMMARY} | {"own_class": None}
                summary |= parts | agreement(analysis, explained, frame, entry)
                if counterfactual:
                    other = None if contrast.name == side.name else contrast.name
                    change = counterfactual_of(fit, frame, other)
                if isinstance(task, Classification):
                    own = side if label is None else problem.contrast(label)
                    summary["own_class"] = against_own_class(analysis, explained, frame, position, own)
            concepts += active_concepts(analysis, name, contrast, frame, position)
        regulators = own_regulators(first, frame, position, problem.contrast(summary["target"]), top)
        _warn_of_disagreement(entries, label)
    for each in (summary, *entries) if lacking else ():
        each.update(dict.fromkeys(_OF_LEVEL & set(each)))
    return {
        "sample": str(sample),
        **({"label": None} if position is None else records(pd.DataFrame(task.observed))[position]),
        "split": split,
        "lacking": list(lacking),
        **{key: entries[0][key] for key in ("predicted", "probability", "value")},
        "summary": summary,
        "explanations": entries,
        "counterfactual": change,
        **regulators,
        "concepts": concepts,
        "warnings": warnings_of(messages),
    }


def _warn_of_disagreement(entries: list[Entry], label: object) -> None:
    said = {entry["model"]: entry["predicted"] for entry in entries}
    for model, name in said.items():
        if label is not None and name not in (None, label):
            warn(
                f"The {model} model calls this sample {name}, and its label is {label}. One of the two is wrong."
            )
    if len(set(said.values())) > 1:
        opinions = (f"{model} says {name}" for model, name in said.items())
        warn(f"The models disagree on this sample: {', '.join(opinions)}.")


def _whole(explained: Explained) -> Explanation:
    """The mean of the members' explanations."""
    fit, sample = explained.fit, explained.samples
    edges = None
    if fit.graph is not None and explained.edges is not None:
        edges = pd.DataFrame(explained.edges, sample, fit.graph.edges)
    return replace(
        explained.parts[0].why,
        genes=pd.DataFrame(explained.genes, sample, fit.genes),
        edges=edges,
        raised=pd.DataFrame([directions(explained.whole.shifts) == "up"], sample, fit.genes),
        gene_sets=fit.problem.pathways,
    )


def _pathways(explained: Explained, active: pd.Series) -> pd.DataFrame:
    sets, scores, rollup = explained.fit.pathways, explained.genes[0], explained.rollup
    by_pathway = sets.roll_up(scores, rollup) if rollup else explained.perturbed_pathways[0]
    table = sets.table(by_pathway, sets.merits(scores, rollup), explained.whole.shifts)
    return table.assign(attribution=sets.members @ scores, activity=table["pathway"].map(active))


def _entry(explained: Explained, predicted: np.ndarray, active: pd.Series, top: int) -> Entry:
    fit, contrast, (first, *others) = explained.fit, explained.contrast, explained.parts
    settings, scores, entry = fit.problem.settings, explained.genes[0], Entry()
    direction = pd.Series(directions(explained.whole.shifts), fit.genes, object)
    entry.whole, entry.pathways = _whole(explained), _pathways(explained, active)

    def best(table: pd.DataFrame) -> list[dict]:
        return records(ranked(table, settings.seed).head(top))

    def gaps(n_points: int | None, unit: str | None = None) -> dict[str, float]:
        count = COSTLY_POINTS if explained.is_costly else n_points
        measure = partial(prediction_gaps, unit=unit, n_points=count, device=settings.device)
        own = (measure(each.estimator, each.frame, each.why) for each in explained.parts)
        return pd.concat(own).mean().to_dict()

    table = pd.DataFrame({"gene": fit.genes, "score": scores, "direction": direction.to_numpy()})
    genes, against, pathways = best(table), best(table.assign(score=-scores)), entry.pathways
    if explained.rollup == RANKS:  # or one programme's subsets would take every place
        strong = ranked(pathways, settings.seed).head(_N_RELATED * top)
        relatives = strong[strong["pathway"] != strong["family"]].groupby("family")["pathway"].agg(list)
        heads = pathways[pathways["pathway"] == pathways["family"]]
        pathways = heads.assign(relatives=[relatives.get(each, []) for each in heads["pathway"]])
    baseline = default_baseline(first.estimator, contrast.output, settings.reference).description
    if others:
        baseline += f", and likewise for each of {len(explained.parts)} models"
    if adjust := settings.adjust:
        verb = "is" if len(adjust) == 1 else "are"
        baseline += f", once {' and '.join(adjust)} {verb} allowed for (the prediction includes them; these scores do not)"
    entry |= {
        "model": fit.model,
        "method": explained.method,
        "options": first.why.options,
        **records(pd.DataFrame(fit.problem.task.predictions(predicted)))[0],
        "target": contrast.name,
        "target_probability": float(fit.problem.task.probability(predicted, contrast.output)[0]),
        "baseline": baseline,
        **gaps(None),
        "genes": genes,
        "against": [each | {"score": -each["score"]} for each in against if each["score"] > 0],
        "edges": [],
        "uses_edges": None,
        "edge_gaps": None,
        "subgraph": None,
        "pathways": best(pathways),
        "share_listed": sum(max(each["score"], 0) for each in genes) / (float(scores.clip(0).sum()) or 1),
    }
    _add_values(entry, explained)
    if fit.graph is not None and explained.edges is not None:
        least = _least_link(explained)
        entry["edges"] = [
            edge | {f"{end}_direction": str(direction[edge[end]]) for end in ("source", "target")}
            for edge in best(fit.graph.edges.to_frame(index=False).assign(score=explained.edges[0]))
            if edge["score"] > least
        ]
        entry["uses_edges"] = bool((np.abs(explained.edges[0]) > least).any())
        entry["edge_gaps"] = gaps(N_POINTS, "edge")
    if "share_kept" in first.why.diagnostics:
        means = pd.concat(each.why.diagnostics for each in explained.parts).mean()
        count = n_keeping(explained) if entry["predicted"] == contrast.name else None
        entry["subgraph"] = records(means.to_frame().T)[0] | {"n_keeping": count, "of": len(fit.genes)}
    return entry


def _least_link(explained: Explained) -> float:
    """A link carries something if it scores above this."""
    return max(method_class(explained.method).neutral, _LEAST_LINK * float(np.abs(explained.genes[0]).max()))


def _add_values(entry: dict[str, Any], explained: Explained) -> None:
    """Each listed gene's value on a log scale, and where 90% of each side's samples lie."""
    fit, rows = explained.fit, [*entry["genes"], *entry["against"]]
    problem, names = fit.problem, list({row["gene"]: None for row in rows})
    own = problem.logarithms_of(fit.steps.align(explained.parts[0].frame)[0], names)
    cohort = problem.logarithms(names)
    for row in rows:
        row["value"] = None if np.isnan(value := float(own[row["gene"]])) else value
        row["ranges"] = ranges_of(cohort[row["gene"]], problem.task.labels)


def _in_the_run(
    analysis: Analysis, explained: Explained, predicted: str | None, position: int | None, top: int
) -> dict[str, Any]:
    """The explanation beside the run's findings, and the prediction beside those of its test samples."""
    problem, model, method = explained.fit.problem, explained.fit.model, explained.method
    # "Low" rests on the same genes as "high", and has no findings of its own.
    reported = problem.task.contrasts[min(explained.contrast.output, len(problem.names) - 1)]
    is_as_in_run = problem.settings.options_of(method) == analysis.problem.settings.options_of(method)
    findings = analysis.findings.get(Key(model, method, reported.output)) if is_as_in_run else None
    performance = next(row for row in records(analysis.tables["performance"]) if row["model"] == model)
    tested = analysis.tables["predictions"].query("model == @model and split == 'test'")
    labels = tested.loc[tested["predicted"] == predicted, "label"]
    counts = {"n_alike": len(labels), "n_wrong": int((labels != predicted).sum())}
    return {
        "resemblance": findings and _resemblance(explained, findings, position),
        "modules": _modules(analysis, explained, reported.name)[:top],
        "track_record": {name: performance[name] for name in ("metric", "value")} | counts,
    }


def _modules(analysis: Analysis, explained: Explained, name: str) -> list[dict]:
    """The class's modules, by the sum of this sample's scores."""
    rows = of_ranking(analysis.tables["modules"], (explained.fit.model, explained.method, name))
    scores = pd.Series(explained.genes[0], explained.fit.genes).reindex(rows["gene"], fill_value=0)
    return sorted(listed_modules(rows.assign(score=scores.to_numpy())), key=lambda each: -each["score"])


def _resemblance(explained: Explained, findings: Findings, position: int | None) -> dict[str, Any] | None:
    """Correlations with the contrast's prototype, beside the range of the samples that made it."""
    if len(members := findings.resemblance) < 2:
        return None
    result: dict[str, Any] = {"genes": None, "edges": None}
    for unit in explained.units:
        columns = findings.keys[unit].searchsorted(getattr(explained.fit, f"{unit}_keys"))
        pair = getattr(explained, f"{unit}s")[0], findings.prototype[unit][columns]
        # Links that carry nothing are constant, or differ by rounding alone.
        if unit == "gene" or all((np.abs(each) > _least_link(explained)).any() for each in pair):
            result[f"{unit}s"] = correlation(*pair)
    if len(own := members[findings.samples == position]):  # computed without the sample itself
        result["genes"] = float(own[0])
    low, high = np.quantile(members, [0.05, 0.95]).tolist()
    return result | {"low": low, "high": high, "n_samples": len(members)}
