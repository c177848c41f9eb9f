"""Adding concepts to an analysis, and looking a sample up in them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from gxai.analysis.fit import Member
from gxai.analysis.problem import Problem
from gxai.analysis.results import Analysis
from gxai.analysis.tables import CONCEPT, CONCEPT_TABLES, Parts, records
from gxai.biology.pathways import MIN_GENES
from gxai.concepts.bank import BANKS
from gxai.concepts.kept import BankKey, Banks, Search
from gxai.core.errors import InputError, known_names
from gxai.core.gene_graph import GeneGraph
from gxai.core.gene_sets import GeneSets
from gxai.core.seeds import derive
from gxai.graph.correlation import profiles_of
from gxai.graph.sources import coexpression_graph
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
    from gxai.concepts.find import find_concepts  # scikit-learn is too slow to import for `gxai explain`

    problem, own = analysis.problem, analysis.problem.settings.models
    if method == "ace":
        # One segment seldom wakes a unit that is asleep at the baseline, so ACE looks before the ReLU.
        layer, dictionary = layer or "readout", dictionary or "kmeans"
        crops = crops or ("communities" if problem.pathways is None else "pathways")
    layer, dictionary = layer or "hidden", dictionary or "nmf"
    search = Search(method, dictionary, n_concepts, layer, crops, n_subconcepts, problem.settings.seed)
    with_hidden_layer = [name for name in own if problem.settings.model(name).has_hidden_layer]
    names = known_names("model", models or with_hidden_layer or own, own)
    for member in (member for name in names for member in analysis.fits[name].members):
        known_names("layer", layer, member.estimator.network_.layer_names)
    segments: list[GeneSets | None] = [None] * len(problem.unseen)
    if crops:
        with_graph = max(own, key=lambda name: problem.settings.model(name).has_graph)
        segments = [_segments(problem, member, crops) for member in analysis.fits[with_graph].members]
    parts: list[Parts] = [{name: [] for name in CONCEPT_TABLES}]
    banks: dict[BankKey, Banks] = {}
    for name in names:
        filled = [Banks(search, each, {}) for each in segments]
        parts += find_concepts(analysis.fits[name], search, filled)
        banks |= {BankKey(name, method, dictionary, at): each for at, each in enumerate(filled)}
    rows = {"model": names, "method": [method], "dictionary": [dictionary]}
    return Analysis(problem, analysis.replacing(rows, parts), banks=banks)


def _segments(problem: Problem, member: Member, kind: str) -> GeneSets:
    estimator, sets = member.estimator, problem.pathways
    if kind == "communities":
        graph = estimator.graph_ or coexpression_graph(
            estimator.genes_, profiles_of(estimator.preprocess(problem.inputs[~member.unseen]))
        )
        sets = _communities(graph, problem.settings.seed)
    if sets is None or len(PathwayUnits(sets, estimator.genes_)) < 2:
        raise InputError(
            f"The run has too few {kind} of {MIN_GENES} genes to crop samples by. Choose other --crops."
        )
    return sets


def _communities(graph: GeneGraph, seed: int) -> GeneSets:
    """Louvain communities, the largest first."""
    network = nx.Graph()
    network.add_weighted_edges_from(zip(*graph.pairs.T.tolist(), graph.weights.tolist(), strict=True))
    # The usual resolution of 1 gives a few communities of thousands of genes; pathways have dozens.
    found = nx.community.louvain_communities(network, resolution=5.0, seed=derive(seed, "communities"))
    ordered = sorted(map(sorted, found), key=lambda genes: (-len(genes), genes))
    return GeneSets({f"community_{at}": graph.genes[genes] for at, genes in enumerate(ordered, start=1)})


def active_concepts(
    analysis: Analysis, model: str, contrast: Contrast, frame: pd.DataFrame, position: int | None
) -> list[dict[str, Any]]:
    """The contrast's concepts that one sample has, strongest first within each search."""
    fit, reference = analysis.fits[model], analysis.problem.settings.reference
    by_search, found = defaultdict[tuple, dict](dict), []
    for key in (key for key in analysis.banks if key.model == model):
        banks, member = analysis.banks[key], fit.members[key.member]
        if kept := banks.by_output.get(contrast.output):
            layer = banks.layer(member.estimator, contrast.output, reference)
            bank = BANKS[key.method](layer, kept.dictionary, kept.concepts)
            values = bank.values(member.estimator.preprocess(frame))[0]
            by_search[key[:3]][member] = pd.Series(values, kept.rows + 1)
    for search, by_member in sorted(by_search.items()):
        own = [by_member[each] for each in fit.for_sample(position).members if each in by_member]
        means = pd.DataFrame(own or list(by_member.values())).mean().sort_values(ascending=False)
        total = np.abs(means).sum() or 1
        table = analysis.tables["concepts"].set_index(CONCEPT)
        table = table.reindex(columns=["name", "direction", "agreement", "importance"])
        for number, value in means[means / total > 0.01].items():
            row = records(table.loc[[(*search, contrast.name, str(number))]].reset_index())[0]
            found.append(row | {"value": float(value), "share": float(value / total)})
    return found
