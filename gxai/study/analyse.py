"""`gxai run`: read the prior knowledge, analyse, and save."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

from gxai.analysis.artefacts import samples_table, with_check
from gxai.analysis.experiment import affordable_models, experiment_tables, is_small
from gxai.analysis.problem import Problem
from gxai.analysis.results import analysis_of
from gxai.analysis.sample_checks import check_problem
from gxai.analysis.settings import NO_MODEL, Settings
from gxai.attribute.baselines import class_position
from gxai.core.device import device_named
from gxai.core.errors import InputError, some
from gxai.core.genes import count_matches
from gxai.core.messages import SAMPLES, note, recording, warn
from gxai.core.truth import Truth
from gxai.graph.recipe import GraphRecipeLike, as_graph_recipe
from gxai.io.dataset import OPTIONS, read
from gxai.io.priors.gene_map import GeneMap, GeneMapLike, alias_table
from gxai.io.priors.regulators import RegulatorsLike
from gxai.io.priors.sources import GeneSetsLike, NetworkLike
from gxai.io.priors.truth import read_truth
from gxai.io.samples.conditions import Where
from gxai.io.samples.patients import is_none, without_patients
from gxai.io.text.lines import as_list, by_role
from gxai.report.writing import write_report
from gxai.store.data import save_problem
from gxai.store.draft import Streamed, creating
from gxai.store.manifest import COHORT, EXPERIMENT, new_manifest
from gxai.study.inputs import (
    one_reference,
    reading_for,
)
from gxai.study.knowledge import read_knowledge
from gxai.study.run import Run, load
from gxai.study.samples import settled
from gxai.tasks.dataset import Dataset, source_of, task_of


def analyse(
    data: Any,
    out: str | PathLike[str],
    *,
    labels: Any = None,
    label_column: str | None = None,
    outcome_column: str | None = None,
    time_column: str | Sequence[str] | None = None,
    event_column: str | None = None,
    event_value: object | None = None,
    group_column: str | None = None,
    where: Where | None = None,
    pseudobulk: str | Sequence[str] | None = None,
    layer: str | None = None,
    reference: str | Sequence[str] | Mapping[str, str] | None = None,
    design: str | None = None,
    test: str | None = None,
    adjust: Sequence[str] = (),
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    gene_sets: GeneSetsLike | Sequence[GeneSetsLike] | None = None,
    network: NetworkLike | Sequence[NetworkLike] | None = None,
    min_score: float | None = None,
    id_map: GeneMapLike | None = None,
    coexpression: bool = False,
    graph: GraphRecipeLike | None = None,
    pathways: GeneSetsLike | Sequence[GeneSetsLike] | None = None,
    regulators: RegulatorsLike | Sequence[RegulatorsLike] | None = None,
    truth: Truth | str | PathLike[str] | None = None,
    models: Sequence[str] | None = None,
    methods: Sequence[str | type] | None = None,
    recipe: str = "default",
    normalise: str | None = None,
    search: bool = False,
    folds: int | None = None,
    holdout: float | None = None,
    min_set_size: int | None = None,
    max_set_size: int | None = None,
    validate: bool = False,
    seed: int = 0,
    device: str = "cpu",
    report: bool = True,
    name_samples: bool = False,
    force: bool = False,
) -> Run:
    """Test what differs; train, and explain every class or the outcome; and save the run. This is `gxai run`.

    Args:
        data: what `gxai.read` gives; or an AnnData, DataFrame or file, to be read with the next ten arguments.
        out: the run folder to write.
        labels: a table or Series with a row for each sample, or a list of tables that share an id; by default the data's own `obs` or columns.
        label_column: its column of classes.
        outcome_column: or its column of numbers.
        time_column: or its column of survival times; or two, of the event and of the last contact.
        event_column: with that, its column of events.
        event_value: the value there that means that the event happened, where that is not plain.
        group_column: its column of patients. By default such a column, barcodes and near-copies make the groups;
            "none" takes every sample as independent.
        where: the samples to keep: conditions such as `["grade>=2"]`; or for each column, a value or a list of them.
        pseudobulk: a column of donors, whose cells are summed.
        layer: which values of an AnnData.
        reference: the class that the others are compared with; by default each is compared with all others.
            With a design, each column's reference level, as `{"genotype": "WT"}` or `["genotype=WT"]`.
        design: in place of classes and models, a formula of the label table's columns, such as "~ genotype * treatment".
        test: its term to test, such as "genotype:treatment".
        adjust: columns of the label table, such as age. The genes explain only what those do not.
            Columns of batches, plates or sites are added, unless the list has "none".
        numeric: the covariates that are measurements, where the guess would be wrong.
        categorical: those whose numbers are codes, such as batches.
        gene_sets: sets that build the graph: a file, a mapping, a decoupler table, or a list of those.
        network: edges that build the graph: a file, a frame, a networkx graph, or a list of those.
        min_score: keep the network's edges with this weight or more.
        id_map: a table from the ids in gene sets and networks to the data's, such as HGNC's.
        coexpression: add co-expression edges. With no other source, they are the graph.
        graph: a graph recipe, as a TOML file or a mapping.
        pathways: the gene sets to score; by default `gene_sets`.
        regulators: `source`, `target` and a signed `weight`, such as CollecTRI's or PROGENy's: a file, a frame, or a list of those.
        truth: a simulation's truth, to score the explanations against.
        models: of "mlp", "gnn" and "linear"; by default the first two. With "none", only what differs is tested.
        methods: attribution methods, by name or as Captum's classes; by default "ig" and "gnnexplainer".
        recipe: how to preprocess and train: "default", "paper" or "paper-tcga".
        normalise: how samples are made comparable: "tmm"; "total", which is for counts and the other recipes' way; or "none".
        search: choose depth and width by cross-validation in the training samples.
        folds: the number of folds that test every sample; by default to suit the cohort.
        holdout: in place of folds, the share of samples that one split tests.
        min_set_size: score only pathways with this many genes in the data, or more.
        max_set_size: score only pathways with this many, or fewer.
        validate: go on to `Run.validate`, with its defaults.
        seed: repeats the result.
        device: "cpu", "cuda" or "auto".
        report: write report.html.
        name_samples: show the samples' ids in the report and its figures, in place of neutral codes.
        force: replace an earlier run in the same folder.

    Examples:
        >>> cohort = gxai.simulate_cohort("simu-a", n_genes=200, subclass_size=30, reference_size=30)
        >>> run = gxai.analyse(cohort.data, "analysis", gene_sets=cohort.groups, holdout=0.4, report=False)
        >>> best = run.table("genes").head()
    """
    reading = {name: each for name, each in locals().items() if name in OPTIONS and each is not None}
    if isinstance(data, Dataset):
        if is_none(reading.get("group_column")):
            data = without_patients(data)
            del reading["group_column"]
        if reading:
            raise InputError(f"The data has been read already. Give {some(reading)} to `gxai.read` instead.")
    priors = {"gene_sets": gene_sets, "network": network, "pathways": pathways, "regulators": regulators}
    reading = reading_for(reading, design, test, adjust)
    if design and (not all(map(is_none, as_list(adjust))) or set(models or ()) - {NO_MODEL}):
        raise InputError(
            "A --design has no models, and its covariates go in the formula. Leave out --model and --adjust."
        )
    with creating(Path(out), force=force) as draft:
        with recording() as messages:
            data = data if isinstance(data, Dataset) else read(data, **{"labels": data} | reading)
            data, asked, check, about = settled(data, design, test, reference, adjust, numeric, categorical)
            if asked:
                models, reference = [NO_MODEL], None
            task = task_of(data, reference := one_reference(reference))
            if not asked:
                models = affordable_models(task, models, not (methods or folds or holdout or search), seed)
            if reference is not None:
                reference = task.side_names[class_position(task.side_names, reference)]
            source = source_of(data)
            settings = Settings.of(
                models,
                methods,
                recipe,
                task.usual_output,
                normalise,
                reference=reference,
                test=test,
                **about,
                where=source.where,
                survival=source.survival,
                # Left to the classifier, which recognises it from training samples alone.
                scale=source.stated_scale,
                search=search,
                coexpression=coexpression,
                graph=None if graph is None else asdict(as_graph_recipe(graph)),
                min_score=min_score,
                folds=folds,
                holdout=holdout,
                min_set_size=min_set_size,
                max_set_size=max_set_size,
                name_samples=name_samples,
                seed=seed,
                device=device_named(device).type,
            )
            genes, ids = data.frame.columns, GeneMap.of(id_map)
            knowledge = read_knowledge(
                genes, source.gene_map, settings, gene_sets, network, pathways, regulators, ids
            )
            synonyms = [*source.synonyms, *ids.synonyms]
            aliases = {"aliases": alias_table(genes, source.gene_map or {}, synonyms)}
            problem = Problem.of(data, settings, **knowledge._asdict())
            check_problem(problem, asked, check)
            files = source.files | by_role(priors | {"id_map": id_map, "graph": graph, "truth": truth})
            draft.spare(files.values())
            if settings.models:
                truth = None if truth is None else _checked_truth(truth, data)
                analysis = with_check(analysis_of(problem, truth, Streamed(draft.path)), check)
                manifest = new_manifest(files, messages, EXPERIMENT if is_small(problem.task) else COHORT)
                draft.save(replace(analysis, tables={**analysis.tables, **aliases}), manifest)
                del analysis  # the report reads what it needs
            else:
                note(check.summary, SAMPLES)
                if validate or truth is not None:
                    warn(
                        "This run has no models to judge. Its findings have their q already.",
                        advice="Leave out --validate and --truth.",
                    )
                tables = experiment_tables(problem, asked) | samples_table(check) | aliases
                save_problem(draft.path, problem, asked)
                draft.save_tables(tables, settings, new_manifest(files, messages, EXPERIMENT))
        if report:
            write_report(draft)
    run = load(out)
    if validate and settings.models:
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
