"""Adding concepts to an analysis, and looking a sample up in them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.fit import Member
from gxai.analysis.problem import Problem
from gxai.analysis.results import Analysis
from gxai.analysis.tables import CONCEPT, CONCEPT_TABLES, Parts, records
from gxai.biology.pathways import MIN_GENES
from gxai.concepts.discovery import BANKS, Search
from gxai.concepts.find import find_concepts
from gxai.concepts.kept import BankKey, Banks
from gxai.concepts.layers import layer_names
from gxai.concepts.segments import communities
from gxai.core.errors import InputError, known_names
from gxai.core.gene_sets import GeneSets
from gxai.graph.correlation import profiles_of
from gxai.graph.sources import coexpression_graph
from gxai.models.registry import MODELS
from gxai.probes.pathway_units import PathwayUnits
from gxai.tasks.task import Contrast


def with_concepts(
    analysis: Analysis,
    models: Sequence[str] | None,
    method: str,
    dictionary: str | None,
    n_concepts: int,
    layer: str | None,
    crops: str | None,
    n_subconcepts: int | None,
) -> Analysis:
    problem, own = analysis.problem, analysis.problem.settings.models
    if method == "ace":
        # One segment seldom wakes a unit that is asleep at the baseline, so ACE looks before the ReLU.
        layer, dictionary = layer or "readout", dictionary or "kmeans"
        crops = crops or ("communities" if problem.pathways is None else "pathways")
    search = Search(
        method,
        dictionary or "nmf",
        n_concepts,
        layer or "hidden",
        crops,
        n_subconcepts,
        problem.settings.seed,
    )
    names = known_names(
        "model", models or [name for name in own if MODELS[name].has_hidden_layer] or own, own
    )
    for member in (member for name in names for member in analysis.fits[name].members):
        known_names("layer", search.layer, layer_names(member.estimator.network_))
    segments: list[GeneSets | None] = [None] * len(problem.unseen)
    if crops:
        with_graph = max(own, key=lambda name: MODELS[name].has_graph)
        segments = [_segments(problem, member, crops) for member in analysis.fits[with_graph].members]
    parts: list[Parts] = [{name: [] for name in CONCEPT_TABLES}]
    banks: dict[BankKey, Banks] = {}
    for name in names:
        parts += find_concepts(
            analysis.fits[name], search, filled := [Banks(search, each, {}) for each in segments]
        )
        banks |= {BankKey(name, method, search.dictionary, at): each for at, each in enumerate(filled)}
    rows = {"model": names, "method": [method], "dictionary": [search.dictionary]}
    return Analysis(problem, analysis.replacing(rows, parts), banks=banks)


def _segments(problem: Problem, member: Member, kind: str) -> GeneSets:
    estimator, sets = member.estimator, problem.pathways
    if kind == "communities":
        graph = estimator.graph_ or coexpression_graph(
            estimator.genes_, profiles_of(estimator.preprocess(problem.inputs[~member.unseen]))
        )
        sets = communities(graph, problem.settings.seed)
    if sets is None or len(PathwayUnits(sets, estimator.genes_)) < 2:
        raise InputError(
            f"The run has too few {kind} of {MIN_GENES} genes to crop samples by. Choose other --crops."
        )
    return sets


def active_concepts(
    analysis: Analysis, model: str, contrast: Contrast, frame: pd.DataFrame, position: int | None
) -> list[dict[str, Any]]:
    """The contrast's concepts that one sample has, strongest first within each search."""
    fit, reference = analysis.fits[model], analysis.problem.settings.reference
    by_search, found = defaultdict[tuple, dict](dict), []
    for key in (key for key in analysis.banks if key.model == model):
        banks, member = analysis.banks[key], fit.members[key.member]
        if kept := banks.by_output.get(contrast.output):
            context = banks.context(member.estimator, contrast.output, reference)
            values = BANKS[key.method](context, *kept[:2]).values(member.estimator.preprocess(frame))[0]
            by_search[key[:3]][member] = pd.Series(values, kept.rows + 1)
    for search, by_member in sorted(by_search.items()):
        own = [by_member[each] for each in fit.for_sample(position).members if each in by_member]
        means = pd.DataFrame(own or list(by_member.values())).mean().sort_values(ascending=False)
        table, total = analysis.tables["concepts"].set_index(CONCEPT), np.abs(means).sum() or 1
        for number, value in means[means / total > 0.01].items():
            row = table.loc[[(*search, contrast.name, str(number))]].reindex(
                columns=["name", "direction", "agreement", "importance"]
            )
            found.append(
                records(row.reset_index())[0] | {"value": float(value), "share": float(value / total)}
            )
    return found
