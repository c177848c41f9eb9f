"""The whole analysis: split, train, explain, measure and save."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path

import pandas as pd

from gxai.attribute.baselines import class_position
from gxai.attribute.registry import METHODS
from gxai.core.dataset import Dataset, labels_of
from gxai.core.device import device_named
from gxai.core.errors import InputError, known_names, some
from gxai.core.genes import count_matches
from gxai.core.messages import note, recording
from gxai.core.truth import Truth
from gxai.graph.recipe import GraphRecipeLike, as_graph_recipe
from gxai.graph.sources import GeneSetsLike, NetworkLike
from gxai.io.priors.truth import read_truth, write_truth
from gxai.models.classifier import CLASSIFIERS
from gxai.models.preprocessing import checked_values
from gxai.models.recipes import recipe_named
from gxai.models.storage import save_classifier
from gxai.study.findings import FINDINGS, Tables, add_findings, add_performance
from gxai.study.folder import staged
from gxai.study.knowledge import IdMap, with_knowledge
from gxai.study.run import Run, load
from gxai.study.storage import save_study, write_manifest
from gxai.study.study import Settings, Study, suitable
from gxai.study.tables import write_table
from gxai.study.trained import check_methods, train

DEFAULT_MODELS = ("mlp", "gnn")
DEFAULT_METHODS = ("ig", "gnnexplainer")
MOST_FOLDS = 20


def analyse(
    data: Dataset,
    out: str | PathLike[str],
    *,
    reference: str | None = None,
    gene_sets: GeneSetsLike | None = None,
    network: NetworkLike | None = None,
    min_score: float | None = None,
    id_map: IdMap | None = None,
    coexpression: bool = False,
    graph: GraphRecipeLike | None = None,
    pathways: GeneSetsLike | None = None,
    truth: Truth | str | PathLike[str] | None = None,
    models: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    recipe: str = "default",
    search: bool = False,
    folds: int | None = None,
    seed: int = 0,
    device: str = "cpu",
    report: bool = True,
    force: bool = False,
) -> Run:
    """Do what `gxai run` does, and return the run. The arguments are that command's options."""
    with recording() as messages, staged(Path(out), force=force) as folder:
        data = _with_text_names(data)
        recipe_named(recipe)
        if folds is not None and folds not in range(2, MOST_FOLDS + 1):
            raise InputError(f"--folds must be a whole number from 2 to {MOST_FOLDS}, not {folds!r}.")
        classes = sorted(set(labels_of(data)))
        settings = Settings(
            *_choose(models, methods),
            reference=None if reference is None else classes[class_position(classes, reference)],
            # Left to the classifier, which recognises it from training samples alone.
            scale=data._source.stated_scale if data._source else data.scale,
            recipe=recipe,
            search=search,
            coexpression=coexpression,
            graph=None if graph is None else asdict(as_graph_recipe(graph)),
            min_score=min_score,
            folds=folds,
            seed=seed,
            device=device_named(device).type,
        )
        study = with_knowledge(Study(data, settings), gene_sets, network, pathways, id_map)
        _conduct(study, None if truth is None else _checked_truth(truth, data), folder)
        given = {
            "gene_sets": gene_sets,
            "network": network,
            "graph": graph,
            "pathways": pathways,
            "id_map": id_map,
            "truth": truth,
        }
        files = {role: Path(path) for role, path in given.items() if isinstance(path, str | PathLike)}
        write_manifest(folder, settings, (data._source.files if data._source else {}) | files, messages)
    run = load(out)
    if report:
        run.report()
    return run


def _conduct(study: Study, truth: Truth | None, folder: Path) -> None:
    folds = study.split()
    if study.settings.folds:
        note(f"Split: {study.settings.folds} folds. Each sample is tested by a model that never saw it.")
    else:
        note(f"Split: {(folds < 0).sum():,} training and {(folds >= 0).sum():,} test samples.")
    save_study(folder, study, folds)
    if truth is not None:
        write_truth(folder / "data" / "truth.json", truth)
    tables: Tables = defaultdict(list)
    for name in study.settings.models:
        trained = train(study, name, folds)
        for fold, model in enumerate(trained.classifiers):
            save_classifier(model, folder / "models" / name / str(fold))
        add_performance(tables, trained)
        check_methods(trained, study.settings.methods)
        for method in suitable(study.settings.methods, name):
            add_findings(tables, trained, method, truth, folder)
    for name in ("performance", "predictions", "classes", *FINDINGS):
        write_table(folder, name, tables[name])


def _with_text_names(data: Dataset) -> Dataset:
    """A run folder holds names as text, whatever a hand-made dataset used."""
    values, genes = checked_values(data.frame)
    samples = data.frame.index.astype(str)
    if not samples.is_unique:
        raise InputError(f"Some sample ids are repeated: {some(samples[samples.duplicated()])}. Rename them.")

    def as_text(column: pd.Series) -> pd.Series:
        if column.isna().any():
            raise InputError(f"{some(samples[column.isna()])} lack a label or a group. Leave them out.")
        return pd.Series(column.astype(str).to_numpy(), samples)

    groups = None if data.groups is None else as_text(data.groups)
    covariates = data.covariates
    if covariates is not None:
        covariates = (
            covariates.astype(str).where(covariates.notna(), "").set_axis(samples).rename(columns=str)
        )
    return replace(
        data,
        covariates=covariates,
        frame=pd.DataFrame(values, samples, genes, copy=False),
        labels=as_text(labels_of(data)),
        groups=groups,
    )


def _choose(models: Sequence[str] | None, methods: Sequence[str] | None) -> tuple[list[str], list[str]]:
    chosen = known_names("model", models or DEFAULT_MODELS, CLASSIFIERS)
    wanted = known_names("method", methods or DEFAULT_METHODS, METHODS)
    usable = [method for method in wanted if any(suitable([method], model) for model in chosen)]
    if methods and usable != wanted:
        raise InputError(
            f"{some(set(wanted) - set(usable))} needs a gene graph. Add --model gnn, or use 'ig'."
        )
    return chosen, usable


def _checked_truth(source: Truth | str | PathLike[str], data: Dataset) -> Truth:
    truth = source if isinstance(source, Truth) else read_truth(source)
    samples, genes = data.frame.index, data.frame.columns
    if len(strangers := samples.difference(list(truth.samples))):
        raise InputError(
            f"The truth does not know the samples {some(strangers)}. Give this simulation's truth.json."
        )
    planted = list(dict.fromkeys(gene for each in truth.subclasses.values() for gene in each.genes))
    if planted:
        count_matches("the truth", planted, genes)
    return truth
