"""The score arrays of a run: one file per model, method and class."""

from pathlib import Path

import numpy as np
import pandas as pd

from gxai.aggregate.prototypes import member_resemblance
from gxai.core.gene_graph import pair_keys
from gxai.io.files import write_arrays
from gxai.study.explained_class import ExplainedClass
from gxai.study.study import Study

# Sorted keys, and a score for each. A key is a position in the study's genes or pathways, or a pair of genes.
Keyed = tuple[np.ndarray, np.ndarray]


def scores_path(folder: Path, model: str, method: str, class_position: int) -> Path:
    return folder / "scores" / model / method / f"{class_position}.npz"


def keyed_scores(explained: ExplainedClass) -> dict[str, Keyed]:
    """The whole class's scores for each unit, under keys that mean the same in any training."""
    trained, whole = explained.trained, explained.whole
    columns = trained.study.data.frame.columns
    genes = columns.get_indexer(trained.genes)
    result = {"gene": (genes, whole.genes)}
    if trained.graph is not None and whole.edges is not None:
        result["edge"] = pair_keys(genes[trained.graph.pairs], len(columns)), whole.edges
    if len(trained.scorer.names):
        result["pathway"] = trained.scorer.positions, trained.scorer.means(whole.genes)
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
        "resemblance": member_resemblance(explained.genes),
    }
    for unit, (keys, scores) in keyed_scores(explained).items():
        arrays |= {f"{unit}_keys": keys, f"{unit}_prototype": scores}
    position = trained.study.classes.index(explained.label)
    write_arrays(scores_path(folder, trained.name, explained.method, position), arrays)
