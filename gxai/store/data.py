"""A run's data and prior knowledge in the run folder, so that the input files are needed no more."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.problem import Problem
from gxai.analysis.settings import Settings
from gxai.core.gene_sets import GeneSets
from gxai.io.files import write_json
from gxai.tasks.comparisons import Comparisons
from gxai.tasks.dataset import Dataset, Source, source_of


def save_problem(path: Callable[[str], Path], problem: Problem, asked: Comparisons | None = None) -> None:
    data, source = problem.data, source_of(problem.data)
    parts = {
        "genes": data.frame.columns.tolist(),
        "samples": {
            "ids": data.frame.index.tolist(),
            "labels": None if data.labels is None else data.labels.tolist(),
            "label_name": name if isinstance(name := problem.task.outcome.name, str) else None,
            "outcome": None if data.outcome is None else pd.DataFrame(data.outcome).to_dict("list"),
            "groups": None if data.groups is None else data.groups.tolist(),
            "group_name": name if isinstance(name := getattr(data.groups, "name", None), str) else None,
            "folds": problem.folds.tolist(),
            "later_rounds": problem.rounds[1:].tolist(),
        },
        "covariates": None if data.covariates is None else data.covariates.to_dict("list"),
        "layer": source.layer,
        "gene_map": source.gene_map and dict(source.gene_map),
        "gene_sets": problem.gene_sets and dict(problem.gene_sets),
        "pathways": problem.pathways and dict(problem.pathways),
        "network": None if problem.network is None else problem.network.to_dict("list"),
        "regulators": None if problem.regulators is None else problem.regulators.to_dict("list"),
        "design": asked
        and {
            "matrix": asked.matrix.to_dict("list"),
            "blocks": None if asked.blocks is None else asked.blocks.tolist(),
            "contrasts": dict(
                zip(asked.names[-len(asked.contrasts) :], asked.contrasts.tolist(), strict=True)
            ),
        },
    }
    for part, content in parts.items():
        if content:
            write_json(path(f"data/{part}.json"), content)
    np.save(path("data/expression.npy"), np.ascontiguousarray(data.frame, np.float32))


def load_problem(read: Callable[[str], Any], expression: Path, settings: Settings) -> Problem:
    """Expression values stay on disk until they are used."""
    names = ("samples", "genes", "covariates", "gene_map", "layer", "gene_sets", "network", "pathways")
    samples, genes, covariates, gene_map, layer, sets, network, pathways = (
        read(f"data/{n}.json") for n in names
    )
    frame = pd.DataFrame(np.load(expression, mmap_mode="r"), samples["ids"], genes, copy=False)
    labels, groups = (
        samples[name] and pd.Series(samples[name], frame.index) for name in ("labels", "groups")
    )
    labels = None if labels is None else labels.rename(samples["label_name"])
    groups = None if groups is None else groups.rename(samples["group_name"])
    covariates = covariates and pd.DataFrame(covariates, frame.index)
    outcome = samples["outcome"] and pd.DataFrame(samples["outcome"], frame.index).squeeze(axis=1)
    source = Source({}, settings.scale, gene_map, layer)
    return Problem.of(
        Dataset(frame, labels, groups, settings.scale, covariates, outcome=outcome, _source=source),
        settings,
        gene_sets=sets and GeneSets(sets),
        network=network and pd.DataFrame(network),
        pathways=pathways and GeneSets(pathways),
        regulators=(regulators := read("data/regulators.json")) and pd.DataFrame(regulators),
        given_folds=np.array([samples["folds"], *samples["later_rounds"]]),
    )
