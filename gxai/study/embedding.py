"""A map of the explained samples, by their expression and by their explanations."""

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from gxai.aggregate.class_scores import unit_rows
from gxai.core.seeds import derive, generator
from gxai.study.run import Run

_MOST_SAMPLES, _LEAST_SAMPLES, _N_COMPONENTS = 1500, 6, 30


def embedding_tables(run: Run, model: str, method: str) -> list[pd.DataFrame]:
    """PCA, then t-SNE."""
    study, members = run._study, run.table("subtypes")
    members = members[(members["model"] == model) & (members["method"] == method)]
    members = members.iloc[
        np.sort(generator(study.settings.seed, "embedding").permutation(len(members))[:_MOST_SAMPLES])
    ]
    if len(members) < _LEAST_SAMPLES:
        return []
    positions, scores = study.data.frame.index.get_indexer(members["sample"]), []
    for label in members["class"].unique():  # the rows are in order of class
        with run._scores(model, method, label) as saved:
            assert saved is not None
            rows = pd.Index(saved["samples"]).get_indexer(positions[members["class"] == label])
            scores.append(unit_rows(saved["scores"][rows]))
    spaces = {
        "expression": run.classifier(model).preprocess(study.data.frame.iloc[positions]).numpy(),
        "explanations": np.concatenate(scores),
    }
    seed = derive(study.settings.seed, "embedding")
    return [members.assign(space=space, **_mapped(rows, seed)) for space, rows in spaces.items()]


def _mapped(rows: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    points = PCA(min(_N_COMPONENTS, *rows.shape), copy=False, random_state=seed).fit_transform(rows)
    # A start from principal components fails on samples that are all alike.
    start = "pca" if points.shape[1] > 1 and points[:, 1].std() > 0 else "random"
    mapped = TSNE(
        perplexity=min(30, (len(rows) - 1) / 3), init=start, max_iter=500, random_state=seed
    ).fit_transform(points)
    return {"x": mapped[:, 0], "y": mapped[:, 1]}
