"""A map of the explained samples, by their expression and by their explanations."""

from itertools import product

import numpy as np
import pandas as pd
import scipy

from gxai.aggregate.class_scores import unit_rows
from gxai.analysis.comparisons import controls_last
from gxai.analysis.findings import Key
from gxai.analysis.fit import Fit
from gxai.analysis.results import Analysis
from gxai.analysis.tables import joined
from gxai.core.memory import blocks
from gxai.core.seeds import derive, generator

_MOST_SAMPLES, _LEAST_SAMPLES, _N_COMPONENTS = 1500, 6, 30


def leading_embedding(analysis: Analysis) -> Analysis | None:
    """The map by the ranking that leads; None if the analysis has it already."""
    if not (rankings := analysis.rankings):
        return None
    mapped = analysis.tables.get("embedding")
    if mapped is not None and rankings[0] in zip(mapped["model"], mapped["method"], strict=True):
        return None
    return with_embedding(analysis, *rankings[0])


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
    spaces = {"expression": _mapped(_components(_expression(analysis.fits[model], positions), seed), seed)}
    spaces["explanations"] = map_of_explanations(
        _scores(analysis, model, method, members["class"], positions),
        members["class"].to_numpy(),
        problem.rounds[:, positions],
        seed,
    )
    parts = [members.assign(space=space, **points) for space, points in spaces.items()]
    return Analysis(problem, controls_last(joined([{"embedding": parts}]), problem.task))


def _expression(fit: Fit, positions: np.ndarray) -> np.ndarray:
    """Standardised, and not what the model reads: the GNN takes batches off, which this map is there to show."""
    frame, rows = fit.problem.data.frame, np.empty((len(positions), len(fit.genes)), np.float32)
    for samples in blocks(len(positions), frame.shape[1]):
        rows[samples] = fit.problem.logarithms(fit.genes, positions[samples])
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


def map_of_explanations(
    rows: np.ndarray, classes: np.ndarray, rounds: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    """Each fold's model has a slant of its own, which is taken off as a batch would be. The rows are overwritten.

    Folds are drawn at random within each class, so they do not differ in any subtype but by chance.
    """
    masks = [classes == name for name in np.unique(classes)]
    for folds, own in product(rounds, masks):
        _level(rows, [np.flatnonzero(own & (folds == fold)) for fold in np.unique(folds[own])])
    points = _components(rows, seed)
    distances = scipy.spatial.distance.cdist(points, points)
    for folds, own in product(rounds, masks):
        _balance(distances, folds, own)
    return _mapped(points, seed, distances)


def _level(rows: np.ndarray, groups: list[np.ndarray]) -> None:
    """Give each gene one mean and one deviation in all groups. A tiny group's mean is mostly its samples' own."""
    groups = [each for each in groups if len(each) >= _LEAST_SAMPLES]
    if len(groups) < 2:
        return
    sizes = list(map(len, groups))
    means = np.array([rows[each].mean(axis=0) for each in groups])
    variances = np.array([rows[each].var(axis=0) for each in groups])
    mean, variance = np.average(means, 0, sizes), np.average(variances, 0, sizes)
    for each, own_mean, own_variance in zip(groups, means, variances, strict=True):
        rows[each] = mean + (rows[each] - own_mean) * np.sqrt(variance / own_variance.clip(1e-20))


def _balance(distances: np.ndarray, folds: np.ndarray, in_class: np.ndarray) -> None:
    """Put a sample as far from a class in its own fold as from that class in the others, quantile by quantile.

    So its neighbours come from all folds alike, as in batch-balanced neighbours (Polanski et al., 2020).
    """
    for at, (row, fold) in enumerate(zip(distances, folds, strict=True)):
        own, others = np.flatnonzero(in_class & (folds == fold)), np.sort(row[in_class & (folds != fold)])
        own = own[own != at]
        if len(own) and len(others):
            places = (np.arange(len(own)) + 0.5) * len(others) / len(own)
            row[own[np.argsort(row[own])]] = others[places.astype(int)]


def _components(rows: np.ndarray, seed: int) -> np.ndarray:
    from sklearn.decomposition import PCA

    count = min(_N_COMPONENTS, *rows.shape)
    return PCA(count, copy=False, iterated_power=3, random_state=seed).fit_transform(rows)


def _mapped(points: np.ndarray, seed: int, distances: np.ndarray | None = None) -> dict[str, np.ndarray]:
    from sklearn.manifold import TSNE

    # A start from principal components fails on samples that are all alike.
    is_spread = points.shape[1] > 1 and points[:, 1].std() > 0
    mapped = TSNE(
        perplexity=min(30, (len(points) - 1) / 3),
        metric="euclidean" if distances is None else "precomputed",
        init=1e-4 * points[:, :2] / points[:, 0].std() if is_spread else "random",
        max_iter=300,
        angle=1,
        random_state=seed,
    ).fit_transform(points if distances is None else distances)
    return {"x": mapped[:, 0], "y": mapped[:, 1]}
