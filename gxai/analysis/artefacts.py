"""Whether technical differences alone predict the outcome."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gxai.analysis.problem import Problem
from gxai.analysis.results import Analysis
from gxai.analysis.tables import joined
from gxai.core.errors import some
from gxai.core.gene_sets import members
from gxai.core.genes import locate_genes
from gxai.core.messages import METHODS, SAMPLES, note, warn
from gxai.evidence.sample_check import SampleCheck
from gxai.tasks.covariates import Standardiser
from gxai.tasks.metrics import METRICS

# A smaller difference between the sides is no artefact, however steady: a third of a doubling, or a share of the genes.
_MATERIAL = {"depth": 1 / 3, "missing values": 0.005, "detected genes": 0.05}
_AS_GOOD = 0.75  # of the best model's lead over chance
_N_LEADING = 10


def samples_table(check: SampleCheck) -> dict[str, pd.DataFrame]:
    return joined([{"samples": [check.table.reset_index(names="sample")]}])


def with_check(analysis: Analysis, check: SampleCheck) -> Analysis:
    problem, table, n_genes = analysis.problem, check.table, analysis.problem.data.frame.shape[1]
    task, metric = problem.unadjusted.task, METRICS[problem.task.metric].title
    measures = [
        table["level"],
        table["n_missing"] / n_genes,
        table["n_detected"] / (n_genes - table["n_missing"]).clip(lower=1),
    ]
    technical = pd.DataFrame(dict(zip(_MATERIAL, measures, strict=True)), dtype=np.float32)
    score = _predicts(problem, technical)["value"]
    note(
        f"{check.summary} As a control, sequencing depth, missing values and the number of detected genes alone reach {score:.2f} in {metric}; chance is {task.chance:.2f}.",
        SAMPLES,
    )
    medians = technical.groupby(task.labels).median()
    if material := [name for name, least in _MATERIAL.items() if np.ptp(medians[name]) > least]:
        found = _predicts(problem, technical[material])
        best = max(fit.score for fit in analysis.fits.values())
        if found["low"] > task.chance and found["value"] - task.chance >= _AS_GOOD * (best - task.chance):
            warn(
                f"The samples' {' and '.join(material)} alone predict the outcome: {metric} is {found['value']:.2f}, against {best:.2f} "
                "from the genes. The findings may be technical.",
                advice="Check --scale, and how the samples were processed.",
            )
    _note_unknown_genes(analysis)
    return replace(analysis, tables={**analysis.tables, **samples_table(check)})


def _predicts(problem: Problem, measures: pd.DataFrame) -> dict[str, float]:
    """Held out, on the first round of the run's cross-validation."""
    task, tested = replace(problem.task, covariates=measures), problem.folds >= 0
    scores = np.zeros((len(measures), len(task.side_names)))
    for unseen in (problem.folds == fold for fold in range(problem.folds.max() + 1)):
        own = task.take(~unseen)
        inputs = Standardiser.of(measures[~unseen].to_numpy())(measures[unseen].to_numpy())
        weights = own.in_units(own.covariate_effects.numpy().T)
        scores[unseen] = own.from_units(weights[:, 0] + inputs @ weights[:, 1:].T)
    task = task.take(tested)
    return task.performance(scores[tested]) | {"value": task.score(scores[tested])}


def _note_unknown_genes(analysis: Analysis) -> None:
    problem = analysis.problem
    names = {gene for sets in (problem.gene_sets, problem.pathways) if sets for gene in members(sets)}
    names |= set() if problem.network is None else {*problem.network["source"], *problem.network["target"]}
    best = (
        analysis.tables["genes"].query("subtype == 0").groupby(["model", "method", "class"]).head(_N_LEADING)
    )
    leading = pd.Index(best["gene"].unique())
    if names and len(unknown := leading[locate_genes(leading, pd.Index(sorted(names))) < 0]):
        note(
            f"Prior knowledge: {len(unknown)} of the {len(leading)} leading genes are in no gene set or network: {some(unknown, 15)}.",
            METHODS,
            advice="If their symbols are outdated, give HGNC's table as --gene-map (`gxai fetch hgnc`).",
        )
