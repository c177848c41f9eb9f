"""One sample explained by a saved run's models."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gxai.aggregate.class_scores import directions
from gxai.aggregate.pathways import pathway_table
from gxai.aggregate.prototypes import correlation
from gxai.attribute.baselines import class_position, default_baseline
from gxai.attribute.driver import explain
from gxai.attribute.method import check_counts
from gxai.attribute.registry import METHODS
from gxai.core.errors import InputError, known_names, some, unknown
from gxai.core.explanation import Explanation
from gxai.core.gene_graph import pair_keys
from gxai.core.messages import recording, warn
from gxai.core.scale import detect_scale
from gxai.evaluate.gaps import N_POINTS, prediction_gaps
from gxai.io.dataset import read_unlabelled
from gxai.models.classifier import Classifier
from gxai.probes.pathway_units import PathwayUnits
from gxai.study.findings import ranked
from gxai.study.run import Run
from gxai.study.storage import read_part, warnings_of
from gxai.study.study import Study, suitable
from gxai.study.tables import existing_tables, records


def explain_sample(
    run: Run,
    sample: str,
    data: str | PathLike[str] | pd.DataFrame | None,
    models: Sequence[str] | None,
    methods: Sequence[str] | None,
    options: Mapping[str, Any],
    target: str | None,
    top: int,
    device: str,
) -> dict[str, Any]:
    """The prediction, and an entry for each model and method."""
    check_counts(top=top)
    study = run._study.on(device)
    names = known_names("model", models or study.settings.models, study.settings.models)
    wanted = known_names("method", methods or study.settings.methods, METHODS)
    study = study.with_methods(wanted, options) if options else study
    if not (names := [name for name in names if suitable(wanted, name)]):
        raise InputError(
            f"{some(wanted)} needs a gene graph. Choose another --method, or a run with --model gnn."
        )

    position = None if data is not None else _position(sample, study.data.frame.index)
    fold = 0 if position is None else int(run._folds[position])
    classifiers = {name: run.classifier(name, fold=max(fold, 0)) for name in names}
    with recording() as messages:
        run._warn_if_at_chance(names)
        if data is None:
            frame = study.data.frame.iloc[[position]]
        else:
            frame = _new_sample(run, sample, data, classifiers[names[0]])
        if fold < 0:
            warn(f"The models were trained on {sample!r}, so their confidence in it is no evidence.")
        entries = [
            _entry(run, study, model, frame, position, method, target, top)
            for name, model in classifiers.items()
            for method in suitable(wanted, name)
        ]
        if len({entry["predicted"] for entry in entries}) > 1:
            opinions = dict.fromkeys(f"{entry['model']} says {entry['predicted']}" for entry in entries)
            warn(f"The models disagree on this sample: {', '.join(opinions)}.")
    return {
        "sample": str(sample),
        "label": None if position is None else study.labels.iloc[position],
        "split": "new" if position is None else "train" if fold < 0 else "test",
        "predicted": entries[0]["predicted"],
        "probability": entries[0]["probability"],
        "explanations": entries,
        "concepts": _concepts(run, frame, entries),
        "warnings": warnings_of(messages),
    }


def _concepts(run: Run, frame: pd.DataFrame, entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if "concepts" not in existing_tables(run.path):
        return []
    from gxai.study.concepts.command import active_concepts  # its libraries are slow to import

    targets = {entry["model"]: entry["target"] for entry in entries}
    return [each for name, label in targets.items() for each in active_concepts(run, name, frame, label)]


def _position(sample: str, samples: pd.Index) -> int:
    positions = np.flatnonzero(samples.astype(str) == str(sample))
    if len(positions) != 1:
        raise unknown("sample", sample, samples)
    return int(positions[0])


def _new_sample(
    run: Run, sample: str, data: str | PathLike[str] | pd.DataFrame, model: Classifier
) -> pd.DataFrame:
    fitted = model._preprocessor
    if not isinstance(data, pd.DataFrame):
        as_in_run = {name: read_part(run.path, name) for name in ("gene_map", "layer")}
        data = read_unlabelled(data, genes=fitted.input_genes, scale=fitted.scale, sample=sample, **as_in_run)
    frame = data.iloc[[_position(sample, data.index)]]
    values = fitted.align(frame)
    found = detect_scale(values)
    if (found == "log") != (fitted.scale == "log") and run._study.settings.scale == "auto":
        raise InputError(
            f"The values of {sample!r} look like {found!r}, and the run's scale is {fitted.scale!r}. "
            "Give the sample in the units of the run's expression table."
        )
    if n_missing := int(np.isnan(values[0, fitted.kept]).sum()):
        lack = f"{sample!r} has no value for {n_missing:,} of the model's {len(fitted.kept):,} genes"
        if 2 * n_missing > len(fitted.kept):
            raise InputError(f"{lack}. A prediction needs at least half of them.")
        warn(f"{lack}; training means stand in.")
    return frame


def _entry(
    run: Run,
    study: Study,
    model: Classifier,
    frame: pd.DataFrame,
    position: int | None,
    method: str,
    target: str | None,
    top: int,
) -> dict[str, Any]:
    settings, device, options = study.settings, study.settings.device, study.explain_options(method)
    why = explain(model, frame, method, target=target, **options)
    units = PathwayUnits(study.pathways, model.genes_)
    probabilities = model.predict_proba(frame)[0]
    explained = class_position(model.classes_, why.target.iloc[0])
    scores, shifts = why.genes.to_numpy()[0], model.preprocess(frame).numpy()[0] - why.baseline.to_numpy()[0]

    by_pathway = (
        units.roll_up(scores, options.get("rollup", "mean"))
        if why.pathways is None
        else why.pathways.to_numpy()[0]
    )

    def best(table: pd.DataFrame) -> list[dict]:
        return records(ranked(table, settings.seed).head(top))

    as_in_run = study.method_options(method) == run._study.method_options(method)
    entry = {
        "model": model._name,
        "method": method,
        "options": why.options,
        "predicted": model.classes_[probabilities.argmax()],
        "probability": float(probabilities.max()),
        "target": model.classes_[explained],
        "target_probability": float(probabilities[explained]),
        "baseline": default_baseline(model, explained, settings.reference).description,
        **records(prediction_gaps(model, frame, why, device=device))[0],
        "genes": best(pd.DataFrame({"gene": model.genes_, "score": scores, "direction": directions(shifts)})),
        "edges": [],
        "edge_gaps": None,
        "pathways": best(pathway_table(units, by_pathway, shifts)),
        "resemblance": _resemblance(run, model, why, position) if as_in_run else None,
    }
    if why.edges is not None:
        entry["edges"] = best(why.edges.columns.to_frame(index=False).assign(score=why.edges.to_numpy()[0]))
        direction = dict(zip(model.genes_, directions(shifts).tolist(), strict=True))
        for edge in entry["edges"]:
            edge |= {f"{end}_direction": direction[edge[end]] for end in ("source", "target")}
        entry["edge_gaps"] = records(
            prediction_gaps(model, frame, why, unit="edge", n_points=N_POINTS, device=device)
        )[0]
    return entry


def _resemblance(
    run: Run, model: Classifier, why: Explanation, position: int | None
) -> dict[str, Any] | None:
    """Correlations with the target's prototype, beside the range of the samples that made it."""
    with run._scores(model._name, why.method, why.target.iloc[0]) as saved:
        if saved is None or len(members := saved["resemblance"]) < 2:
            return None
        kept, n_genes = model._preprocessor.kept, len(model._preprocessor.input_genes)
        own = members[saved["samples"] == position]
        if not len(own):
            own = [
                correlation(
                    why.genes.to_numpy()[0], saved["gene_prototype"][saved["gene_keys"].searchsorted(kept)]
                )
            ]
        low, high = np.quantile(members, [0.05, 0.95]).tolist()
        result = {"genes": float(own[0]), "edges": None, "low": low, "high": high, "n_samples": len(members)}
        if why.edges is not None and model.graph_ is not None:
            columns = saved["edge_keys"].searchsorted(pair_keys(kept[model.graph_.pairs], n_genes))
            result["edges"] = correlation(why.edges.to_numpy()[0], saved["edge_prototype"][columns])
        return result
