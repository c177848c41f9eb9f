"""Each sample's level in a table that is not counts, from the genes that vary least with the others."""

import numpy as np

from gxai.core.scale import ENOUGH_GENES

TRIM = 0.3
_PANEL, _GENOME = 100, 1000  # genes
_MOST_GENES, _MOST_SAMPLES = 2000, 300
_N_AXES, _N_ROUNDS = 5, 5
_CLEARLY = 2.0  # times less variance


def stable_reference(logs: np.ndarray) -> np.ndarray | None:
    """The stable genes' means, and NaN for the others; or None to leave the table alone. `logs` is NaN where undetected.

    A trimmed mean of all genes is pulled along when many move one way. So, as in least-variant set normalisation
    (Calza, Valentini and Pawitan, 2008), levels and the genes that take least part in the main patterns between
    samples are found in turn. No outcome is used.
    """
    genes = np.flatnonzero(np.isnan(logs).mean(axis=0) <= 0.1)
    if len(genes) < ENOUGH_GENES:
        return None
    means = np.asarray(np.nanmean(logs[:, genes], axis=0, dtype=np.float64))
    if len(genes) > _GENOME:  # the weaker half of an array is background, which no level moves
        expressed = _thinned(np.argsort(-means, kind="stable")[: len(genes) // 2], _MOST_GENES)
        genes, means = genes[expressed], means[expressed]
    ratios = np.nan_to_num(logs[:, genes] - means)
    # Sorted by their values, so that the order of the file does not matter.
    ratios = ratios[_thinned(np.argsort(ratios.mean(axis=1)), _MOST_SAMPLES)]
    # Where most genes move, the table as it was given knows better than they do. So it is the first guess.
    as_given, by_most = (_converged(ratios, each) for each in (np.zeros(len(ratios)), trimmed_means(ratios)))
    shared = by_most if _CLEARLY * _noise(by_most) < _noise(as_given) else as_given
    # A small panel's genes were chosen because they move.
    if len(genes) < _PANEL and _CLEARLY * _noise(shared) > _noise(_shared_variance(ratios)):
        return None
    reference = np.full(logs.shape[1], np.nan, np.float32)
    reference[genes[_are_stable(shared)]] = means[_are_stable(shared)]
    return reference


def _converged(ratios: np.ndarray, levels: np.ndarray) -> np.ndarray:
    for _ in range(_N_ROUNDS):
        shared = _shared_variance(ratios - levels[:, None])
        levels = trimmed_means(ratios[:, shared <= _noise(shared)])
    return shared


def _noise(shared: np.ndarray) -> float:
    return float(np.quantile(shared, 0.25))


def _are_stable(shared: np.ndarray) -> np.ndarray:
    """Half of the genes, or fewer if the rest stand out from the quietest quarter."""
    return shared <= min(np.median(shared), _CLEARLY * _noise(shared))


def trimmed_means(rows: np.ndarray) -> np.ndarray:
    """Without NaN, and without the highest and the lowest 30% of each row. A row of NaN gets 0."""
    counts = (~np.isnan(rows)).sum(axis=1, keepdims=True)
    n_cut, places = (TRIM * counts).astype(int), np.arange(rows.shape[1])
    is_inner = (places >= n_cut) & (places < counts - n_cut)
    return np.sort(rows, axis=1).sum(axis=1, where=is_inner, dtype=np.float64) / is_inner.sum(axis=1).clip(1)


def _thinned(positions: np.ndarray, most: int) -> np.ndarray:
    return positions[:: 1 + (len(positions) - 1) // most]


def _shared_variance(rows: np.ndarray) -> np.ndarray:
    """Each gene's sum of squares along the leading principal components. Noise of its own averages out of a level."""
    count = np.clip(len(rows) // 4, 1, _N_AXES)
    axes = np.linalg.eigh(rows @ rows.T)[1][:, -count:]
    return np.square(axes.T @ rows).sum(axis=0)
