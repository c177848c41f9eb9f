"""The score arrays of a run: one file per model, method and class."""

from pathlib import Path

import numpy as np
import pandas as pd

from gxai.aggregate.class_scores import row_norms
from gxai.aggregate.prototypes import member_resemblance
from gxai.attribute.registry import METHODS
from gxai.core.gene_graph import pair_keys
from gxai.io.files import write_arrays
from gxai.study.explained_class import ExplainedClass
from gxai.study.study import Study

# Sorted keys, and a score for each. A key is a position in the study's genes or pathways, or a pair of genes.
Keyed = tuple[np.ndarray, np.ndarray]


def scores_path(folder: Path, model: str, method: str, class_position: int) -> Path:
    return folder / "scores" / model / method / f"{class_position}.npz"


def evidence(explained: ExplainedClass) -> dict[str, Keyed]:
    """For each unit, the class's scores in a form that can be compared between trainings.

    The average gene or edge is taken off, or a strong class would make every pathway a finding. A mean of few
    samples is noisy, so scores are weighed by their number; masks and slopes less, as their noise is the model's.
    """
    trained, whole, method = explained.trained, explained.whole, METHODS[explained.method]
    columns = trained.study.data.frame.columns
    genes = columns.get_indexer(trained.genes)
    weight = len(explained.samples) ** (0.5 if method.signed and not method.sensitivity else 0.25)
    result = {"gene": (genes, weight * (whole.genes - whole.genes.mean()))}
    if trained.graph is not None and whole.edges is not None and explained.edges is not None:
        size = float(row_norms(explained.edges).mean()) or 1.0
        keys = pair_keys(genes[trained.graph.pairs], len(columns))
        result["edge"] = keys, weight / size * (whole.edges - whole.edges.mean())
    if len(trained.pathways):
        scores = explained.pathway_scores()
        average = whole.genes.mean() if explained.rollup == "mean" else scores.mean()
        result["pathway"] = trained.pathways.positions, weight * (scores - average)
    return result


def table_keys(study: Study, rows: pd.DataFrame, unit: str) -> np.ndarray:
    """The keys of a result table's rows."""
    genes = study.data.frame.columns
    if unit == "edge":
        return pair_keys(
            np.column_stack([genes.get_indexer(rows[end]) for end in ("source", "target")]), len(genes)
        )
    return (genes if unit == "gene" else pd.Index(list(study.pathways or ()))).get_indexer(rows[unit])


def save_scores(folder: Path, explained: ExplainedClass) -> None:
    """Keep each sample's gene scores, and the prototype. Samples are positions in the run's data.

    Each sample's edge scores would be most of the folder, and a seed repeats them, so they are not kept.
    """
    trained = explained.trained
    arrays = {
        "samples": trained.study.data.frame.index.get_indexer(explained.samples),
        "scores": explained.genes,
        "gene_prototype": explained.whole.genes,
        "resemblance": member_resemblance(explained.genes),
    }
    for unit, (keys, values) in evidence(explained).items():
        arrays |= {f"{unit}_keys": keys, f"{unit}_evidence": values}
    if explained.whole.edges is not None:
        arrays["edge_prototype"] = explained.whole.edges
    position = trained.study.classes.index(explained.label)
    write_arrays(scores_path(folder, trained.name, explained.method, position), arrays)
