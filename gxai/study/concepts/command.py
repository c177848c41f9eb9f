"""Adding concepts to a saved run, and looking a sample up in them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gxai.concepts.discovery import Search
from gxai.concepts.layers import layer_names
from gxai.concepts.segments import communities
from gxai.core.errors import InputError, known_names
from gxai.core.gene_sets import GeneSets
from gxai.core.messages import note
from gxai.graph.correlation import profiles_of
from gxai.graph.sources import coexpression_graph
from gxai.models.classifier import Classifier
from gxai.probes.pathway_units import MIN_GENES, PathwayUnits
from gxai.study.concepts.banks import load_banks, save_banks
from gxai.study.concepts.find import find_concepts
from gxai.study.findings import Tables
from gxai.study.folder import amending
from gxai.study.run import Run
from gxai.study.tables import CONCEPT, CONCEPT_TABLES, existing_tables, records, write_table

_N_GENES, _N_PATHWAYS = 6, 3


def add_concepts(
    run: Run,
    models: Sequence[str] | None,
    method: str,
    dictionary: str | None,
    n_concepts: int,
    layer: str | None,
    crops: str | None,
    n_subconcepts: int | None,
) -> dict[str, Any]:
    study, is_ace = run._study, method == "ace"
    if is_ace and crops is None:
        crops = "communities" if study.pathways is None else "pathways"
    # One segment seldom wakes a unit that is asleep at the baseline, so ACE looks before the ReLU.
    layer, dictionary = (
        layer or ("readout" if is_ace else "hidden"),
        dictionary or ("kmeans" if is_ace else "nmf"),
    )
    search = Search(method, dictionary, n_concepts, layer, crops, n_subconcepts, study.settings.seed)
    usual = [name for name in study.settings.models if name != "linear"] or ["linear"]
    names = known_names("model", models or usual, study.settings.models)
    for name in names:
        known_names("layer", layer, layer_names(run.classifier(name).network_))
    if study.settings.folds:
        note("Each fold's model has units of its own, so the concepts are those of the first.")
    segments = None if crops is None else _segments(run, crops)
    tables: Tables = defaultdict(list)
    own = "model in @names and method == @method and dictionary == @dictionary"
    with amending(run.path) as stage:
        for name in names:
            save_banks(
                stage, name, search, segments, find_concepts(run._trained(name), search, segments, tables)
            )
        for table in CONCEPT_TABLES:
            earlier = [run.table(table).query(f"not ({own})")] if table in existing_tables(run.path) else []
            write_table(stage, table, [*earlier, *tables[table]])
    found = [each for each in described(run) if each["model"] in names]
    return {
        "run": str(run.path),
        "warnings": run._warnings,
        "concepts": [each for each in found if (each["method"], each["dictionary"]) == (method, dictionary)],
        "quality": records(run.table("concept_quality")),
    }


def _segments(run: Run, kind: str) -> GeneSets:
    study = run._study
    model = run.classifier("gnn" if "gnn" in study.settings.models else study.settings.models[0])
    sets = study.pathways
    if kind == "communities":
        graph = model.graph_ or coexpression_graph(
            model.genes_, profiles_of(model.preprocess(study.data.frame[run._folds != 0]))
        )
        sets = communities(graph, study.settings.seed)
    if sets is None or len(PathwayUnits(sets, model.genes_)) < 2:
        raise InputError(
            f"The run has too few {kind} of {MIN_GENES} genes to crop samples by. Choose other --crops."
        )
    return sets


def described(run: Run) -> list[dict[str, Any]]:
    """Every concept of the run, with its best genes and pathways."""
    concepts: dict[tuple, dict[str, Any]] = {
        tuple(row[key] for key in CONCEPT): row | {"genes": [], "pathways": []}
        for row in records(run.table("concepts"))
    }
    for name, count in (("genes", _N_GENES), ("pathways", _N_PATHWAYS)):
        for key, rows in run.table(f"concept_{name}").groupby(CONCEPT).head(count).groupby(CONCEPT):
            concepts[key][name] = records(rows.drop(columns=CONCEPT))
    return list(concepts.values())


def active_concepts(run: Run, name: str, frame: pd.DataFrame, label: str) -> list[dict[str, Any]]:
    """The concepts of this class that one sample has, strongest first within each bank."""
    model: Classifier = run.classifier(name)
    table, found = run.table("concepts").set_index(CONCEPT), []
    for search, bank in load_banks(run, model, run._study.classes.index(label)):
        values = bank.values(model.preprocess(frame))[0]
        shares = values / (np.abs(values).sum() or 1)
        for at in np.argsort(-values)[: (shares > 0.01).sum()]:
            key = (name, search.method, search.dictionary, label, str(at + 1))
            about = records(table.loc[[key], ["name", "direction", "importance"]])[0]
            found.append(
                dict(zip(CONCEPT, key, strict=True))
                | about
                | {"value": float(values[at]), "share": float(shares[at])}
            )
    return found
