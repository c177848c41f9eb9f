"""From a trained model to rows of the result tables, and to the arrays that later commands need."""

import json
from collections import defaultdict
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from gxai.aggregate.class_scores import directions
from gxai.aggregate.pathways import pathway_table
from gxai.aggregate.prototypes import Prototype
from gxai.core.messages import note, warn
from gxai.core.ranking import best_first
from gxai.core.seeds import generator
from gxai.core.truth import Truth
from gxai.evaluate.gaps import GAPS
from gxai.evaluate.performance import chance_warning, performance
from gxai.io.files import file_names, replacing
from gxai.study.explained_class import ExplainedClass, explain_classes
from gxai.study.measures import measure, pool
from gxai.study.scores import save_scores
from gxai.study.tables import GROUP
from gxai.study.trained import Trained

Tables = defaultdict[str, list[pd.DataFrame]]

FINDINGS = ("metrics", "genes", "edges", "pathways", "subtypes", "recovery", "curves", "methods")
N_TABLE_EDGES = 50_000
N_PROTOTYPE_EDGES = 1_000
_FEW_SAMPLES = 5


def assess(trained: Trained) -> dict[str, float]:
    """Balanced accuracy, its interval and the Brier score, on test samples."""
    tested, groups = trained.folds >= 0, trained.study.data.groups
    return performance(
        trained.study.labels[tested],
        trained.probabilities[tested],
        None if groups is None else groups[tested],
    )


def add_performance(tables: Tables, trained: Trained) -> None:
    """How well the model classifies, and how many samples each class's result will rest on."""
    labels, tested, name = trained.study.labels, trained.folds >= 0, trained.name
    result = assess(trained)
    sizes = {"n_train": int((trained.folds != 0).sum()), "n_test": int(tested.sum())}
    tables["performance"].append(pd.DataFrame([{"model": name} | result | sizes]))
    predictions = {
        "model": name,
        "sample": labels.index,
        "split": np.where(tested, "test", "train"),
        "label": labels,
        "predicted": trained.probabilities.idxmax(axis=1),
        "probability": trained.probabilities.max(axis=1),
    }
    tables["predictions"].append(pd.DataFrame(predictions))
    counts = (
        pd.DataFrame({"n_test": tested, "n_explained": trained.explained}).groupby(labels.to_numpy()).sum()
    )
    tables["classes"].append(counts.reset_index(names="class").assign(model=name))

    if message := chance_warning({"model": name} | result, len(counts)):
        warn(message)
    for label, count in counts["n_explained"].items():
        if not count:
            warn(
                f"The {name} model got no test sample of class {label!r} right, so that class has no findings."
            )
        elif count < _FEW_SAMPLES:
            warn(
                f"The {name} model's findings for class {label!r} rest on only {count} sample{'s' * (count > 1)}."
            )


def add_findings(tables: Tables, trained: Trained, method: str, truth: Truth | None, folder: Path) -> None:
    """Explain every class with one method, and measure the explanations."""
    note(f"Explaining the {trained.name} model with {method}.")
    keys = {"model": trained.name, "method": method}
    measures, seconds, options = [], 0.0, {}
    for explained in explain_classes(trained, method):
        save_scores(folder, explained)
        for subtype, prototype in explained.prototypes.items():
            _add_prototype(tables, explained, subtype, prototype, folder)
        members = {"sample": explained.samples, "class": explained.label, "subtype": explained.subtypes}
        tables["subtypes"].append(pd.DataFrame(keys | members).sort_values("subtype", kind="stable"))
        measures += measure(explained, truth)
        seconds += sum(part.seconds for part in explained.parts)
        options = explained.parts[0].why.options
        if explained.label != trained.study.settings.reference:
            tables["curves"] += [
                curves[GAPS]
                .reset_index(names="share")
                .assign(**keys, **{"class": explained.label}, unit=unit)
                for unit, (_, curves) in explained.gaps.items()
            ]
        del explained  # or its edge scores would stay in memory beside the next class's
    cost = {"options": json.dumps(options), "seconds": seconds / max(1, trained.explained.sum())}
    tables["methods"].append(pd.DataFrame([keys | cost]))
    metrics = pool(measures).assign(**keys)
    tables["metrics"].append(metrics.query("scope != 'given' and metric != 'ari'"))
    tables["recovery"].append(metrics.dropna(subset="chance"))


def ranked(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Best score first."""
    return table.iloc[best_first(table["score"].to_numpy(), generator(seed, "ties").permutation(len(table)))]


def _add_prototype(
    tables: Tables, explained: ExplainedClass, subtype: int, prototype: Prototype, folder: Path
) -> None:
    trained, seed = explained.trained, explained.trained.study.settings.seed
    keys = {"model": trained.name, "method": explained.method, "class": explained.label, "subtype": subtype}
    genes = pd.DataFrame(
        {"gene": trained.genes, "score": prototype.genes, "direction": directions(prototype.shifts)}
    )
    tables["genes"].append(ranked(genes, seed).assign(**keys))
    pathways = pathway_table(trained.pathways, explained.pathway_scores(subtype), prototype.shifts)
    tables["pathways"].append(ranked(pathways, seed).assign(**keys))
    if trained.graph is not None and prototype.edges is not None:
        edges = trained.graph.to_frame().assign(score=prototype.edges, support=prototype.support)
        edges = ranked(edges, seed).head(N_TABLE_EDGES)
        tables["edges"].append(edges.drop(columns=["weight", "origin"]).assign(**keys))
        stem = group_stem(trained.study.classes, trained.name, explained.method, explained.label, subtype)
        with replacing(folder / "prototypes" / f"{stem}.graphml") as path:
            nx.write_graphml(prototype_graph(genes, edges.head(N_PROTOTYPE_EDGES)), path)


def group_stem(classes: list[str], model: str, method: str, label: str, subtype: int) -> str:
    """A safe file name for one class's or subtype's results."""
    return f"{model}.{method}.{file_names(classes)[label]}" + f".{subtype}" * bool(subtype)


def prototype_graph(genes: pd.DataFrame, edges: pd.DataFrame) -> nx.Graph:
    """The edges and their genes, with their filled columns as attributes."""
    genes, edges = (each.drop(columns=GROUP, errors="ignore").dropna(axis=1) for each in (genes, edges))
    graph = nx.from_pandas_edgelist(edges, edge_attr=True)
    nx.set_node_attributes(graph, genes.set_index("gene").loc[list(graph)].to_dict("index"))
    return graph
