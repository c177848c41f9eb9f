"""`gxai run`: read the prior knowledge, analyse, and save."""

from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from gxai.analysis.artefacts import samples_table, with_check
from gxai.analysis.experiment import affordable_models, experiment_tables, is_small
from gxai.analysis.options import Options
from gxai.analysis.problem import Problem
from gxai.analysis.results import analysis_of
from gxai.analysis.sample_checks import check_problem
from gxai.analysis.settings import NO_MODEL, Settings
from gxai.core.errors import InputError, known_names, some
from gxai.core.genes import count_matches
from gxai.core.messages import SAMPLES, note, recording, warn
from gxai.core.truth import Truth
from gxai.io.dataset import OPTIONS
from gxai.io.priors.gene_map import GeneMap, alias_table
from gxai.io.priors.truth import read_truth
from gxai.io.text.lines import by_role
from gxai.store.data import save_problem
from gxai.store.draft import creating
from gxai.store.manifest import COHORT, EXPERIMENT, new_manifest
from gxai.study.inputs import reference_of
from gxai.study.knowledge import read_knowledge
from gxai.study.reporting import write_report
from gxai.study.run import Run, load
from gxai.study.samples import Samples, settled
from gxai.tasks.dataset import Dataset, source_of, task_of

_PRIORS = ("gene_sets", "network", "pathways", "regulators", "id_map")
_SETTINGS = {each.name: each.metadata["meaning"] for each in fields(Options)}


def analyse(
    data: Any,
    out: str | PathLike[str],
    *,
    truth: Truth | str | PathLike[str] | None = None,
    validate: bool = False,
    report: bool = True,
    force: bool = False,
    **options: Any,
) -> Run:
    """Test what differs; train, and explain every class or the outcome; and save the run. This is `gxai run`.

    Args:
        data: what `gxai.read` gives; or an AnnData, DataFrame or file, to be read with `gxai.read`'s keywords.
        out: the run folder to write.
        truth: a simulation's truth, to score the explanations against.
        validate: go on to `Run.validate`, with its defaults.
        report: write report.html.
        force: replace an earlier run in the same folder.
        **options: those of `gxai.read`, and the following.

    Keyword Args:
        gene_sets: sets that build the graph: a file, a mapping, a decoupler table, or a list of those.
        network: edges that build the graph: a file, a frame, a networkx graph, or a list of those.
        pathways: the gene sets to score; by default `gene_sets`.
        regulators: `source`, `target` and a signed `weight`, such as CollecTRI's or PROGENy's: a file, a frame, or a list of those.
        id_map: a table from the ids in gene sets and networks to the data's, such as HGNC's.
        {settings}

    `models` may hold your own unfitted estimators too, best in a dict of names. Each fold trains a copy.

    Examples:
        >>> cohort = gxai.simulate_cohort("simu-a", n_genes=200, subclass_size=30, reference_size=30)
        >>> run = gxai.analyse(cohort.data, "analysis", gene_sets=cohort.groups, holdout=0.4, report=False)
        >>> best = run.table("genes").head()
    """
    known_names("option", list(options), [*OPTIONS, *_PRIORS, *_SETTINGS])
    given = {name: value for name, value in options.items() if value is not None}
    estimators, own, models = dict[str, Any](), {}, given.get("models", ())
    if not (isinstance(models, str | list | tuple) and all(isinstance(each, str) for each in models)):
        from gxai.models.own import described, named_estimators  # scikit-learn is slow to import

        given["models"], estimators = named_estimators(models)
        own = {name: described(each) for name, each in estimators.items()}
    chosen = Options(**{name: given[name] for name in given.keys() & _SETTINGS})
    priors = {name: given.get(name) for name in _PRIORS}
    with creating(Path(out), force=force) as draft:
        with recording() as messages:
            samples = settled(data, {name: given[name] for name in given.keys() & OPTIONS}, chosen)
            problem, aliases = _problem_of(samples, chosen, priors, estimators, own, truth is not None)
            files = source_of(problem.data).files | by_role(priors | {"graph": chosen.graph, "truth": truth})
            draft.spare(files.values())
            if problem.settings.models:
                truth = None if truth is None else _checked_truth(truth, problem.data)
                analysis = with_check(draft.save_findings(analysis_of(problem, truth)), samples.check)
                manifest = new_manifest(files, messages, EXPERIMENT if is_small(problem.task) else COHORT)
                draft.save(replace(analysis, tables={**analysis.tables, **aliases}), manifest)
                del analysis  # the report reads what it needs
            else:
                note(samples.check.summary, SAMPLES)
                if validate or truth is not None:
                    warn(
                        "This run has no models to judge. Its findings have their q already.",
                        advice="Leave out --validate and --truth.",
                    )
                tables = experiment_tables(problem) | samples_table(samples.check) | aliases
                save_problem(draft.path, problem, samples.asked)
                draft.save_tables(tables, problem.settings, new_manifest(files, messages, EXPERIMENT))
        if report:
            write_report(draft)
    run = load(out, models=estimators)
    if validate and problem.settings.models:
        run.validate(device=chosen.device)
    return run


analyse.__doc__ = (analyse.__doc__ or "").replace(
    "{settings}", "\n        ".join(f"{name}: {meaning}" for name, meaning in _SETTINGS.items())
)


def _problem_of(
    samples: Samples,
    options: Options,
    priors: dict[str, Any],
    estimators: dict[str, Any],
    own: dict[str, Any],
    has_truth: bool,
) -> tuple[Problem, dict[str, pd.DataFrame]]:
    """Checked before any time goes into training. Also gives the table of the genes' other names."""
    data, source = samples.data, source_of(samples.data)
    reference = None if samples.asked else reference_of(data, options.reference)
    task = task_of(data, reference)
    settled: dict[str, Any] = samples.settings | {
        "models": [NO_MODEL] if samples.asked else affordable_models(task, options, has_truth),
        "reference": reference,
        "own": own,
        "where": source.where,
        "survival": source.survival,
        "scale": source.stated_scale,  # or each model recognises it from its training samples
    }
    settings = Settings.of(**vars(options) | settled, output=task.usual_output)
    genes, ids = data.frame.columns, GeneMap.of(priors["id_map"])
    knowledge = read_knowledge(genes, source.gene_map, settings, **priors | {"id_map": ids})
    problem = Problem.of(data, settings, asked=samples.asked, estimators=estimators, **knowledge._asdict())
    for model in settings.models:
        problem.estimator(model)
    check_problem(problem, samples.check)
    return problem, {"aliases": alias_table(genes, source.gene_map or {}, [*source.synonyms, *ids.synonyms])}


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
