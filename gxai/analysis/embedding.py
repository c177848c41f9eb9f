"""A map of the explained samples, by their expression and by their explanations."""

import numpy as np
import pandas as pd

from gxai.aggregate.class_scores import unit_rows
from gxai.analysis.derived import logarithms
from gxai.analysis.findings import Key
from gxai.analysis.fit import Fit
from gxai.analysis.results import Analysis
from gxai.analysis.tables import joined
from gxai.core.memory import blocks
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
    positions = problem.data.frame.index.get_indexer(members["sample"])
    seed = derive(problem.settings.seed, "embedding")
    # One at a time, since each is as large as the table.
    spaces = {
        "expression": _mapped(_expression(analysis.fits[model], positions), seed),
        "explanations": _mapped(_scores(analysis, model, method, members["class"], positions), seed),
    }
    parts = [members.assign(space=space, **points) for space, points in spaces.items()]
    return Analysis(problem, joined([{"embedding": parts}]))


def _expression(fit: Fit, positions: np.ndarray) -> np.ndarray:
    """Standardised, and not what the model reads: the GNN takes batches off, which this map is there to show."""
    frame, rows = fit.problem.data.frame, np.empty((len(positions), len(fit.genes)), np.float32)
    for samples in blocks(len(positions), frame.shape[1]):
        rows[samples] = logarithms(fit, frame.iloc[positions[samples]])
    for genes in blocks(len(fit.genes), len(positions)):
        block = pd.DataFrame(rows[:, genes], copy=False)
        rows[:, genes] = ((block - block.mean()) / block.std()).fillna(0)
    return rows


def _scores(
    analysis: Analysis, model: str, method: str, classes: pd.Series, positions: np.ndarray
) -> np.ndarray:
    rows = np.empty((len(positions), len(analysis.fits[model].genes)), np.float32)
    for name in classes.unique():
        findings = analysis.findings[Key(model, method, analysis.problem.contrast(name).output)]
        own = (classes == name).to_numpy()
        rows[own] = unit_rows(findings.scores[pd.Index(findings.samples).get_indexer(positions[own])])
    return rows


def _mapped(rows: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    points = PCA(
        min(_N_COMPONENTS, *rows.shape), copy=False, iterated_power=3, random_state=seed
    ).fit_transform(rows)
    # A start from principal components fails on samples that are all alike.
    start = "pca" if points.shape[1] > 1 and points[:, 1].std() > 0 else "random"
    mapped = TSNE(
        perplexity=min(30, (len(rows) - 1) / 3), init=start, max_iter=300, angle=1, random_state=seed
    ).fit_transform(points)
    return {"x": mapped[:, 0], "y": mapped[:, 1]}
