"""Studies that lead with what differs: too small to test a model on, or asked with a design formula."""

import numpy as np
import pandas as pd

from gxai.analysis.comparisons import as_shown, control_of
from gxai.analysis.differing import Differing, log_values
from gxai.analysis.options import Options
from gxai.analysis.problem import Problem
from gxai.analysis.settings import NO_MODEL
from gxai.analysis.tables import EVIDENCE, joined, without_tests
from gxai.core.errors import InputError, some
from gxai.core.messages import note, warn
from gxai.evidence.design import Design
from gxai.evidence.evidence import Evidence
from gxai.tasks.classification import Classification
from gxai.tasks.comparisons import Comparisons
from gxai.tasks.splits import check_classes, grouping_hint, measurement_hint
from gxai.tasks.task import Task

_MOST_REPLICATES, _MANY_CLASSES = 6, 20
_N_SHOWN, _N_VARIABLE = 30, 500


def is_small(task: Task) -> bool:
    """Whether no two classes have enough donors to test a classifier on."""
    return isinstance(task, Classification) and (task.patients_per_class > _MOST_REPLICATES).sum() < 2


def affordable_models(task: Task, options: Options, has_truth: bool) -> list[str]:
    """The models to train: for a small experiment none, unless something asks for them. Before any is, say what is odd about the classes."""
    classes, models = task.side_names, options.models
    if len(classes) > _MANY_CLASSES and (hint := measurement_hint(classes)):
        warn(f"The labels are {len(classes):,} different numbers, and each is taken as a class.{hint}")
    if not is_small(task) or NO_MODEL in models:
        return models
    few = f"With {_MOST_REPLICATES} replicates or fewer, there are too few to test a classifier"
    of_models = options.methods, options.folds, options.holdout, options.search, options.layers, options.width
    if models or has_truth or any(of_models):
        note(f"{few}, so the report leads with what differs.")
        return models
    note(
        f"{few}, so the run only tests what differs.",
        advice="To train models all the same, add --model mlp --model gnn.",
    )
    return [NO_MODEL]


def experiment_tables(problem: Problem) -> dict[str, pd.DataFrame]:
    """Of a run with no models."""
    task, asked = problem.task, problem.asked
    if asked is None and isinstance(task, Classification):
        check_classes(task.outcome)
        if len(lone := task.classes[task.patients_per_class < 2]):
            raise InputError(
                f"Class {some(lone)} has no replicate: a test needs two samples, from two donors. Leave it out with "
                "--classes, and check that the label column holds classes."
                + grouping_hint(task.patients)
                + measurement_hint(task.classes)
            )
    scaling, expressed, _ = problem.normalised
    values, is_counts = log_values(problem, expressed), scaling.scale == "counts"
    if asked is None:
        evidence, names = Evidence.of(values, task, trend=is_counts), problem.names
    else:
        design = Design.of_columns(asked.matrix, asked.contrasts, task.patient_codes, asked.blocks)
        evidence, names = Evidence.under(design, values, trend=is_counts), asked.names
        evidence = evidence if asked.curve is None else evidence.with_curve(asked.curve)
    differing = Differing.of(problem, names, problem.data.frame.columns[expressed], evidence)
    tables = differing.tables_of_samples(task, values)
    if asked is not None:
        tables |= _effects_within(problem, asked, values, differing.genes)
        if asked.curve is not None:  # the largest of a curve's departures has no interval of this kind
            tests = tables["differences"]
            tests.loc[tests["class"] == names[0], ["effect_low", "effect_high"]] = np.nan
    decided = {"library_sizes": scaling.method, "values": scaling.described()}
    decisions = pd.DataFrame([{"n_genes": len(expressed), "model": EVIDENCE, "fold": 0} | decided])
    tables |= leading_tables(problem, differing, values) | joined([{"decisions": [decisions]}])
    tables = tables if problem.has_replicates else without_tests(tables)
    return as_shown(tables, task) if asked is None else tables


def _effects_within(
    problem: Problem, asked: Comparisons, values: np.ndarray, genes: pd.Index
) -> dict[str, pd.DataFrame]:
    """An interaction is the difference between two effects, and says nothing of either."""
    parts = []
    for (name, group), contrast in asked.within.items():
        design = Design.of_columns(asked.matrix, contrast[None], problem.task.patient_codes, asked.blocks)
        found = Evidence.under(design, values, trend=False, moderate=False)
        effects = np.where(np.isfinite(found.se[0]), found.effect[0], np.nan)
        parts.append(pd.DataFrame({"class": name, "group": group, "gene": genes, "effect": effects}))
    return joined([{"group_effects": parts}])


def leading_tables(problem: Problem, differing: Differing, values: np.ndarray) -> dict[str, pd.DataFrame]:
    """What a report needs, to lead with the evidence: the questions, its own modules, and the samples' values."""
    asked = problem.asked
    meanings = _meanings(problem) if asked is None else asked.meanings
    groups = problem.task.labels if asked is None else asked.groups
    frame = pd.DataFrame(values, groups.index, differing.genes)
    best = [each.nsmallest(_N_SHOWN, "t_rank")["gene"] for each in differing.differences]
    shown = groups.sort_values(kind="stable")
    long = (
        frame.loc[shown.index, pd.concat(best).unique()]
        .rename_axis("sample")
        .melt(var_name="gene", ignore_index=False)
        .reset_index()
    )
    parts = {
        "comparisons": [pd.DataFrame({"class": list(meanings), "meaning": list(meanings.values())})],
        "expression": [long.assign(group=long["sample"].map(groups))],
        "components": [_components(frame).assign(group=groups).reset_index(names="sample")],
    }
    return differing.modules() | joined([parts])


def _meanings(problem: Problem) -> dict[str, str]:
    """Two classes are one comparison, and a reference class is none."""
    task, labels = problem.task, problem.task.labels
    if not isinstance(task, Classification):
        higher = "risk" if "event" in task.observed else task.outcome.name
        return {problem.names[0]: f"the change with a higher {higher}"}
    return {
        each.name: f"{each.name} against {' and '.join(sorted(set(labels[each.baseline])))}"
        for each in task.contrasts
        if each.name != control_of(task)
    }


def _components(frame: pd.DataFrame) -> pd.DataFrame:
    """The first two principal components of the most variable genes, with their shares of those genes' variance."""
    centred = (frame - frame.mean())[frame.var().nlargest(_N_VARIABLE).index].fillna(0)
    left, lengths, _ = np.linalg.svd(centred.to_numpy(), full_matrices=False)
    places, shares = np.pad(left * lengths, ((0, 0), (0, 1))), np.r_[lengths**2 / (lengths @ lengths), 0]
    return pd.DataFrame(
        {"x": places[:, 0], "y": places[:, 1], "x_share": shares[0], "y_share": shares[1]}, frame.index
    )
