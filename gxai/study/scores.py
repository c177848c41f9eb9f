"""The score arrays of a run: one file per model, method and class."""

from pathlib import Path

import numpy as np

from gxai.aggregate.prototypes import member_resemblance
from gxai.io.files import replacing
from gxai.study.explained_class import ExplainedClass


def scores_path(folder: Path, model: str, method: str, class_position: int) -> Path:
    return folder / "scores" / model / method / f"{class_position}.npz"


def save_scores(folder: Path, explained: ExplainedClass) -> None:
    """Keep each sample's gene scores, and the prototype. Samples and genes are positions in the run's data.

    Each sample's edge scores would be most of the folder, and a seed repeats them, so they are not kept.
    """
    trained = explained.trained
    frame = trained.study.data.frame
    genes = frame.columns.get_indexer(trained.genes)
    arrays = {
        "samples": frame.index.get_indexer(explained.samples),
        "genes": genes,
        "scores": explained.genes,
        "class_score": explained.whole.genes,
        "resemblance": member_resemblance(explained.genes),
    }
    if trained.graph is not None and explained.whole.edges is not None:
        arrays |= {"pairs": genes[trained.graph.pairs], "edge_prototype": explained.whole.edges}
    path = scores_path(folder, trained.name, explained.method, trained.study.classes.index(explained.label))
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
