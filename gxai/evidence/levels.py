"""Each sample's level in a table that is not counts: a trimmed mean of genes' log ratios to their usual values."""

import numpy as np

from gxai.core.scale import ENOUGH_GENES

TRIM = 0.3
_MOST_GENES, _MOST_SAMPLES = 2000, 300
_N_AXES, _N_ROUNDS = 5, 5
_CLEARLY = 2.0  # times the variance
_OUTLYING = 3 * 1.4826  # median deviations, which make three standard ones
_NEARLY_ALL = 0.75  # of the genes; biology alone takes about half of them along


def level_reference(logs: np.ndarray) -> np.ndarray | None:
    """The means of the genes that give a level, and NaN for the others; or None to leave the table alone.

    A trimmed mean of all genes is pulled along when many move one way. So it is taken over the stable genes if the
    table has such, and otherwise over all but the outlying ones. `logs` is NaN where undetected. No outcome is used.
    """
    genes = np.flatnonzero(np.isnan(logs).mean(axis=0) <= 0.1)
    if len(genes) < ENOUGH_GENES:
        return None
    means = np.asarray(np.nanmean(logs[:, genes], axis=0, dtype=np.float64))
    # Genes and samples are sorted by their values, so that the order of the file does not matter.
    spaced = _thinned(np.argsort(means, kind="stable"), _MOST_GENES)
    genes, means = genes[spaced], means[spaced]
    ratios = np.nan_to_num(logs[:, genes] - means)
    ratios = ratios[_thinned(np.argsort(ratios.mean(axis=1)), _MOST_SAMPLES)]
    used, needed = _least_variant(ratios), 0.5
    if not _share_only_a_level(ratios[:, used]):
        used, needed = _bulk(ratios), _NEARLY_ALL
    if _share_steadied(ratios[:, used]) <= needed:
        return None
    reference = np.full(logs.shape[1], np.nan, np.float32)
    reference[genes[used]] = means[used]
    return reference


def trimmed_means(rows: np.ndarray) -> np.ndarray:
    """Without NaN, and without the highest and the lowest 30% of each row. A row of NaN gets 0."""
    counts = (~np.isnan(rows)).sum(axis=1, keepdims=True)
    n_cut, places = (TRIM * counts).astype(int), np.arange(rows.shape[1])
    is_inner = (places >= n_cut) & (places < counts - n_cut)
    return np.sort(rows, axis=1).sum(axis=1, where=is_inner, dtype=np.float64) / is_inner.sum(axis=1).clip(1)


def _least_variant(ratios: np.ndarray) -> np.ndarray:
    """Half of the genes, or fewer if the rest stand out from the quietest quarter.

    As in least-variant set normalisation (Calza, Valentini and Pawitan, 2008), levels and the genes that take least
    part in the main patterns between samples are found in turn.
    """
    # Where most genes move, the table as it was given knows better than they do. So it is the first guess.
    as_given, by_most = (_converged(ratios, each) for each in (np.zeros(len(ratios)), trimmed_means(ratios)))
    shared = by_most if _CLEARLY * _noise(by_most) < _noise(as_given) else as_given
    return shared <= min(np.median(shared), _CLEARLY * _noise(shared))


def _converged(ratios: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Each gene's sum of squares along the main patterns. Noise of its own averages out of a level."""
    for _ in range(_N_ROUNDS):
        rows = ratios - levels[:, None]
        shared = np.square(_axes(rows).T @ rows).sum(axis=0)
        levels = trimmed_means(ratios[:, shared <= _noise(shared)])
    return shared


def _noise(shared: np.ndarray) -> float:
    return float(np.quantile(shared, 0.25))


def _share_only_a_level(ratios: np.ndarray) -> bool:
    """Whether their largest other pattern is near that of independent genes, which is the Marchenko-Pastur edge.

    In tissues hardly a gene is stable. The least variant ones are then a module, and their level is its activity.
    """
    rows = _levelled(ratios, ratios)
    rows /= rows.std(axis=0).clip(1e-6)
    return bool(np.linalg.eigvalsh(rows @ rows.T)[-1] < _CLEARLY * np.sqrt(rows.shape).sum() ** 2)


def _bulk(ratios: np.ndarray) -> np.ndarray:
    """All genes but the outliers along a main pattern, by Hampel's rule. Repeating it would narrow down to a module."""
    loadings = _axes(_levelled(ratios, ratios)).T @ ratios
    away = np.abs(loadings - np.median(loadings, axis=1, keepdims=True))
    return (away <= _OUTLYING * np.median(away, axis=1, keepdims=True)).all(axis=0)


def _share_steadied(ratios: np.ndarray) -> float:
    """Of the genes, by taking the level away. A true level moves every gene alike; biology moves them both ways.

    Each half of the genes is tried with the other's level. Strong biology can hide a level, so they are also tried
    without the main patterns.
    """
    axes, shares = _axes(_levelled(ratios, ratios)), []
    for rows in (ratios, ratios - axes @ (axes.T @ ratios)):
        halves = rows[:, ::2], rows[:, 1::2]
        steadied = [_levelled(own, by).var(axis=0) < own.var(axis=0) for own, by in (halves, halves[::-1])]
        shares.append(np.concatenate(steadied).mean())
    return float(max(shares))


def _levelled(ratios: np.ndarray, by: np.ndarray) -> np.ndarray:
    return ratios - trimmed_means(by)[:, None]


def _axes(rows: np.ndarray) -> np.ndarray:
    """The main patterns: samples x the leading principal components."""
    return np.linalg.eigh(rows @ rows.T)[1][:, -np.clip(len(rows) // 4, 1, _N_AXES) :]


def _thinned(positions: np.ndarray, most: int) -> np.ndarray:
    return positions[:: 1 + (len(positions) - 1) // most]
