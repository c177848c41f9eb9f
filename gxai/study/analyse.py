"""`gxai run`: read the prior knowledge, analyse, and save."""

from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path

from gxai.analysis.artefacts import checked_samples, with_check
from gxai.analysis.results import analysis_of
from gxai.analysis.settings import Settings
from gxai.analysis.study import Study
from gxai.attribute.baselines import class_position
from gxai.core.covariates import covariate_named
from gxai.core.dataset import Dataset, source_of, task_of
from gxai.core.device import device_named
from gxai.core.errors import InputError, some
from gxai.core.genes import count_matches
from gxai.core.messages import recording, warn
from gxai.core.splits import measurement_hint
from gxai.core.truth import Truth
from gxai.graph.recipe import GraphRecipeLike, as_graph_recipe
from gxai.io.priors.gene_map import GeneMapLike
from gxai.io.priors.sources import GeneSetsLike, NetworkLike
from gxai.io.priors.truth import read_truth
from gxai.io.text.lines import by_role
from gxai.report.writing import write_report
from gxai.store.draft import creating
from gxai.store.manifest import new_manifest
from gxai.study.inputs import with_text_names
from gxai.study.knowledge import with_knowledge
from gxai.study.run import Run, load

_MANY_CLASSES = 20


def analyse(
    data: Dataset,
    out: str | PathLike[str],
    *,
    reference: str | None = None,
    adjust: Sequence[str] = (),
    gene_sets: GeneSetsLike | Sequence[GeneSetsLike] | None = None,
    network: NetworkLike | Sequence[NetworkLike] | None = None,
    min_score: float | None = None,
    id_map: GeneMapLike | None = None,
    coexpression: bool = False,
    graph: GraphRecipeLike | None = None,
    pathways: GeneSetsLike | Sequence[GeneSetsLike] | None = None,
    truth: Truth | str | PathLike[str] | None = None,
    models: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    recipe: str = "default",
    search: bool = False,
    folds: int | None = None,
    holdout: float | None = None,
    min_set_size: int | None = None,
    max_set_size: int | None = None,
    validate: bool = False,
    seed: int = 0,
    device: str = "cpu",
    report: bool = True,
    force: bool = False,
) -> Run:
    """Do what `gxai run` does, and return the run. The arguments are that command's options."""
    given = {
        "gene_sets": gene_sets,
        "network": network,
        "graph": graph,
        "pathways": pathways,
        "id_map": id_map,
        "truth": truth,
    }
    with creating(Path(out), force=force) as draft:
        with recording() as messages:
            data = with_text_names(data)
            task, adjust = task_of(data, reference), [adjust] if isinstance(adjust, str) else adjust
            classes = task.side_names
            if hint := measurement_hint(classes) * (len(classes) > _MANY_CLASSES):
                warn(
                    f"The labels are {len(classes):,} different numbers, and each is taken as a class.{hint}"
                )
            settings = Settings.of(
                models,
                methods,
                recipe,
                task.usual_output,
                reference=None if reference is None else classes[class_position(classes, reference)],
                adjust=list(dict.fromkeys(covariate_named(data.covariates, name) for name in adjust)),
                # Left to the classifier, which recognises it from training samples alone.
                scale=source_of(data).stated_scale,
                search=search,
                coexpression=coexpression,
                graph=None if graph is None else asdict(as_graph_recipe(graph)),
                min_score=min_score,
                folds=folds,
                holdout=holdout,
                min_set_size=min_set_size,
                max_set_size=max_set_size,
                seed=seed,
                device=device_named(device).type,
            )
            data, check = checked_samples(data, settings)
            study = with_knowledge(Study.of(data, settings), gene_sets, network, pathways, id_map)
            planted = None if truth is None else _checked_truth(truth, data)
            draft.save(
                with_check(analysis_of(study, planted), check),
                new_manifest(source_of(data).files | by_role(given), messages),
            )
        if report:
            write_report(draft)
    run = load(out)
    if validate:
        run.validate(device=device)
    return run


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
