"""A map of the explained samples, by their expression and by their explanations."""

from itertools import product

import numpy as np
import pandas as pd
import scipy

from gxai.aggregate.class_scores import unit_rows
from gxai.analysis.comparisons import controls_last
from gxai.analysis.findings import Key
from gxai.analysis.problem import Problem
from gxai.analysis.results import Analysis
from gxai.analysis.tables import joined
from gxai.core.memory import blocks
from gxai.core.seeds import derive, generator

_MOST_MAPS = 4
_MOST_SAMPLES, _LEAST_SAMPLES, _N_COMPONENTS = 1500, 6, 30


def with_maps(analysis: Analysis) -> Analysis | None:
    """A map for each of the first rankings, with the leading one first; None if the analysis has them already."""
    rankings, mapped, doubts = (
        analysis.rankings[:_MOST_MAPS],
        analysis.tables.get("embedding"),
        analysis.doubts(),
    )
    rankings[1:] = [each for each in rankings[1:] if each[0] not in doubts]  # which would map noise
    known = {} if mapped is None else dict(list(mapped.groupby(["model", "method", "space"], sort=False)))
    wanted = [
        *((*each, "expression") for each in rankings[:1]),
        *((*each, "explanations") for each in rankings),
    ]
    if wanted == list(known):
        return None
    parts = [known[key] if key in known else embedded(analysis, *key) for key in wanted]
    return Analysis(analysis.problem, controls_last(joined([{"embedding": parts}]), analysis.problem.task))


def embedded(analysis: Analysis, model: str, method: str, space: str) -> pd.DataFrame:
    """PCA, then t-SNE, of the samples' "expression" or their "explanations"."""
    problem = analysis.problem
    members = analysis.tables["subtypes"].query("model == @model and method == @method")
    members = members.iloc[
        np.sort(generator(problem.settings.seed, "embedding").permutation(len(members))[:_MOST_SAMPLES])
    ]
    if len(members) < _LEAST_SAMPLES:
        return members[:0]
    positions = problem.data.frame.index.get_indexer(members["sample"])
    seed = derive(problem.settings.seed, "embedding")
    if space == "expression":
        return members.assign(
            space=space, **_mapped(_components(_expression(problem, positions), seed), seed)
        )
    scores = _scores(analysis, model, method, members["class"], positions)
    points = map_of_explanations(scores, members["class"].to_numpy(), problem.rounds[:, positions], seed)
    return members.assign(space=space, **points)


def _expression(problem: Problem, positions: np.ndarray) -> np.ndarray:
    """Standardised, and not what the model reads: the GNN takes batches off, which this map is there to show."""
    names = problem.data.frame.columns[problem.normalised.expressed]
    rows = np.empty((len(positions), len(names)), np.float32)
    for samples in blocks(len(positions), problem.data.frame.shape[1]):
        rows[samples] = problem.logarithms(names, positions[samples])
    for genes in blocks(len(names), len(positions)):
        block = pd.DataFrame(rows[:, genes], copy=False)
        rows[:, genes] = ((block - block.mean()) / block.std()).fillna(0)
    return rows


def _scores(
    analysis: Analysis, model: str, method: str, classes: pd.Series, positions: np.ndarray
) -> np.ndarray:
    rows = np.empty(0)
    for name in classes.unique():
        findings = analysis.findings[Key(model, method, analysis.problem.contrast(name).output)]
        rows = rows if rows.size else np.empty((len(positions), findings.scores.shape[1]), np.float32)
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
