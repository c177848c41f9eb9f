"""Fits and explanations as rows of the result tables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gxai.aggregate.class_scores import directions
from gxai.analysis.adjustment import added_value
from gxai.analysis.explained import Explained
from gxai.analysis.findings import Key
from gxai.analysis.fit import Fit, Member
from gxai.analysis.measures import measure, pool
from gxai.analysis.tables import Parts, ranked
from gxai.biology.modules import modules_table
from gxai.core.messages import CHANCE, warn
from gxai.core.truth import Truth
from gxai.evaluate.gaps import GAPS
from gxai.evaluate.significance import chance_warning
from gxai.models.fitted import internals

N_TABLE_EDGES, _N_JOINING_EDGES = 50_000, 5_000
_FEW_SAMPLES = 5
_BY_CONTRAST = ("genes", "edges", "pathways", "modules", "subtypes", "curves", "gaps")


@dataclass(frozen=True, eq=False)
class Described:
    parts: Parts
    measures: list[dict]
    options: dict[str, Any]
    seconds: float


def performance_tables(fit: Fit) -> Parts:
    """How well the model predicts, and how many samples each contrast's findings rest on."""
    task, model = fit.problem.task, {"model": fit.model}
    sizes = {"n_train": int((~fit.members[0].unseen).sum()), "n_test": int(fit.tested.sum())}
    samples = {
        "sample": task.outcome.index,
        "split": np.where(fit.tested, "test", "train"),
    } | task.observed
    performance = model | fit.performance | {"metric": task.metric, "value": fit.score} | added_value(fit)
    if message := chance_warning(performance, task):
        warn(message, CHANCE)
    counts = []
    for contrast in task.contrasts:
        name, count = contrast.name, fit.explained[contrast.samples].sum()
        counts.append(
            model | {"class": name, "n_test": fit.tested[contrast.samples].sum(), "n_explained": count}
        )
        if not count:
            warn(
                f"The {fit.model} model got no test sample of class {name!r} right, so that class has no findings."
            )
        elif count < _FEW_SAMPLES:
            samples_named = "1 sample" if count == 1 else f"{count} samples"
            warn(f"The {fit.model} model's findings for class {name!r} rest on only {samples_named}.")
    return {
        "performance": [pd.DataFrame([performance | sizes])],
        "predictions": [pd.DataFrame(model | samples | task.predictions(fit.predicted))],
        "classes": [pd.DataFrame(counts)],
        "decisions": [
            pd.DataFrame([model | {"fold": at} | _decisions(each) for at, each in enumerate(fit.members)])
        ],
    }


def _decisions(member: Member) -> dict[str, Any]:
    fitted = internals(member.estimator)
    return {
        "n_genes": len(fitted.preprocessor.kept),
        "library_sizes": fitted.preprocessor.scaling.method,
    } | fitted.decisions


def describe(explained: Explained, truth: Truth | None) -> Described:
    fit, seed = explained.fit, explained.fit.problem.settings.seed
    parts: Parts = {name: [] for name in _BY_CONTRAST}
    for subtype, prototype in explained.prototypes.items():
        genes = {"gene": fit.genes, "score": prototype.genes, "direction": directions(prototype.shifts)}
        parts["genes"].append(ranked(pd.DataFrame(genes), seed).assign(subtype=subtype))
        merits = fit.pathways.merits(prototype.genes, explained.rollup)
        pathways = fit.pathways.table(explained.pathway_scores(subtype), merits, prototype.shifts)
        parts["pathways"].append(ranked(pathways, seed).assign(subtype=subtype))
        if fit.graph is not None and prototype.edges is not None:
            edges = fit.graph.to_frame().assign(score=prototype.edges, support=prototype.support)
            # Most edges carry nothing. Those that join the best genes are kept, whatever they score.
            weaker = prototype.genes[fit.graph.pairs].min(axis=1)
            order = np.lexsort((-weaker, -prototype.edges))
            is_joining = np.isin(order, np.argsort(-weaker, kind="stable")[:_N_JOINING_EDGES])
            is_kept = is_joining | (np.cumsum(~is_joining) <= N_TABLE_EDGES - is_joining.sum())
            parts["edges"].append(edges.iloc[order[is_kept]].assign(subtype=subtype))
    if parts["edges"]:
        parts["modules"].append(modules_table(parts["genes"][0], parts["edges"][0], fit.pathways))
    subtypes = pd.DataFrame({"sample": explained.samples, "subtype": explained.subtypes})
    parts["subtypes"].append(subtypes.sort_values("subtype", kind="stable"))
    if explained.contrast.measured:
        for unit, (gaps, curves) in explained.gaps.items():
            parts["gaps"].append(gaps[GAPS].reset_index(names="sample").assign(unit=unit))
            parts["curves"].append(curves[GAPS].reset_index(names="share").assign(unit=unit))
    keys = {"model": fit.model, "method": explained.method, "class": explained.contrast.name}
    return Described(
        {name: [each.assign(**keys) for each in tables] for name, tables in parts.items()},
        measure(explained, truth),
        explained.parts[0].why.options,
        sum(part.seconds for part in explained.parts),
    )


def findings_tables(fit: Fit, methods: Sequence[str], described: Mapping[Key, Described]) -> Parts:
    parts = {
        name: [part for each in described.values() for part in each.parts[name]] for name in _BY_CONTRAST
    }
    parts |= {"methods": [], "metrics": [], "recovery": []}
    for method in fit.problem.settings.suitable(methods, fit.model):
        keys = {"model": fit.model, "method": method}
        own = [each for key, each in described.items() if key.method == method]
        seconds = sum(each.seconds for each in own) / max(1, fit.explained.sum())
        options = json.dumps(own[0].options if own else {})
        parts["methods"].append(pd.DataFrame([keys | {"seconds": seconds, "options": options}]))
        metrics = pool([row for each in own for row in each.measures]).assign(**keys)
        parts["metrics"].append(metrics.query("scope != 'given' and metric != 'ari'"))
        parts["recovery"].append(metrics.dropna(subset="chance"))
    return parts
