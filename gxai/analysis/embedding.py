"""A map of the explained samples, by their expression and by their explanations."""

import numpy as np
import pandas as pd

from gxai.aggregate.class_scores import unit_rows
from gxai.analysis.derived import logarithms
from gxai.analysis.findings import Key
from gxai.analysis.results import Analysis
from gxai.analysis.tables import joined
from gxai.core.seeds import derive, generator

_MOST_SAMPLES, _LEAST_SAMPLES, _N_COMPONENTS = 1500, 6, 30


def with_embedding(analysis: Analysis, model: str, method: str) -> Analysis:
    """PCA, then t-SNE."""
    problem = analysis.problem
    members = analysis.tables["subtypes"].query("model == @model and method == @method")
    members = members.iloc[
        np.sort(generator(problem.settings.seed, "embedding").permutation(len(members))[:_MOST_SAMPLES])
    ]
    if len(members) < _LEAST_SAMPLES:
        return Analysis(problem, joined([{"embedding": []}]))
    positions, scores = problem.data.frame.index.get_indexer(members["sample"]), []
    for name in members["class"].unique():  # the rows are in order of class
        findings = analysis.findings[Key(model, method, problem.contrast(name).output)]
        rows = pd.Index(findings.samples).get_indexer(positions[members["class"] == name])
        scores.append(unit_rows(findings.scores[rows]))
    # Not what the model reads: the GNN takes batches off, which this map is there to show.
    values = logarithms(analysis.fits[model], problem.data.frame.iloc[positions])
    spaces = {
        "expression": ((values - values.mean()) / values.std()).fillna(0).to_numpy(np.float32),
        "explanations": np.concatenate(scores),
    }
    seed = derive(problem.settings.seed, "embedding")
    parts = [members.assign(space=space, **_mapped(rows, seed)) for space, rows in spaces.items()]
    return Analysis(problem, joined([{"embedding": parts}]))


def _mapped(rows: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    points = PCA(min(_N_COMPONENTS, *rows.shape), copy=False, random_state=seed).fit_transform(rows)
    # A start from principal components fails on samples that are all alike.
    start = "pca" if points.shape[1] > 1 and points[:, 1].std() > 0 else "random"
    mapped = TSNE(
        perplexity=min(30, (len(rows) - 1) / 3), init=start, max_iter=300, angle=1, random_state=seed
    ).fit_transform(points)
    return {"x": mapped[:, 0], "y": mapped[:, 1]}
