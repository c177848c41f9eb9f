"""The twelve ways to fit a dictionary."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import scipy
from sklearn.decomposition import NMF, PCA, FastICA, MiniBatchDictionaryLearning, SparsePCA, TruncatedSVD
from sklearn.preprocessing import normalize

from gxai.concepts.autoencoders import autoencoder
from gxai.concepts.dictionary import Dictionary, Gated, Linear, Nearest, NonNegative
from gxai.concepts.factorisations import convex_nmf, k_means, semi_nmf
from gxai.core.errors import InputError, check_counts, known_names
from gxai.core.seeds import derive

_LASSO = 0.1  # for rows of length 1


def _non_negative(atoms: np.ndarray, penalty: float = 0.0) -> Dictionary:
    return NonNegative(normalize(atoms), np.zeros(atoms.shape[1]), np.array(penalty))


def _linear(atoms: np.ndarray, rows: np.ndarray, *, centred: bool = True) -> Dictionary:
    """A direction's sign is arbitrary, so each points to its long tail, where its notable samples are."""
    fitted = Linear(normalize(atoms), rows.mean(axis=0) if centred else np.zeros(rows.shape[1]))
    codes = fitted.encode(rows)
    tails = scipy.stats.skew(codes) if centred else (codes**3).sum(axis=0)
    return replace(fitted, atoms=fitted.atoms * np.where(tails < 0, -1, 1)[:, None])


def _nmf(rows: np.ndarray, n_concepts: int, seed: int) -> Dictionary:
    """Many factorisations fit equally well. A start at the samples' clusters leads to one whose concepts are kinds of sample."""
    if rows.min() < 0:
        raise InputError("NMF needs activations that are never negative. Use 'semi-nmf', or a hidden layer.")
    members, centres = k_means(rows, n_concepts, seed)
    model = NMF(n_concepts, init="custom", max_iter=300).fit(rows, W=members, H=np.maximum(centres, 0))
    return _non_negative(model.components_)


def _ica(rows: np.ndarray, n_concepts: int, seed: int) -> Dictionary:
    # Whitening divides by each component's size, so there can be no more of them than the rank.
    rank = max(1, np.linalg.matrix_rank(rows - rows.mean(axis=0), tol=1e-6))
    atoms = FastICA(min(n_concepts, rank), fun="cube", random_state=seed, max_iter=1000).fit(rows).mixing_.T
    return _linear(np.pad(atoms, ((0, n_concepts - len(atoms)), (0, 0))), rows)


def _pca(rows: np.ndarray, n_concepts: int, seed: int) -> Dictionary:
    return _linear(PCA(n_concepts, random_state=seed).fit(rows).components_, rows)


def _svd(rows: np.ndarray, n_concepts: int, seed: int) -> Dictionary:
    return _linear(TruncatedSVD(n_concepts, random_state=seed).fit(rows).components_, rows, centred=False)


def _sparse_pca(rows: np.ndarray, n_concepts: int, seed: int) -> Dictionary:
    # The penalty is measured against a unit's length over all samples.
    alpha = 0.3 * np.linalg.norm(rows - rows.mean(axis=0), axis=0).mean()
    model = SparsePCA(n_concepts, alpha=alpha, method="cd", max_iter=100, tol=1e-5, random_state=seed)
    return _linear(model.fit(rows).components_, rows)


def _kmeans(rows: np.ndarray, n_concepts: int, seed: int) -> Dictionary:
    return Nearest(k_means(rows, n_concepts, seed)[1], np.zeros(rows.shape[1]))


def _dictionary_learning(rows: np.ndarray, n_concepts: int, seed: int) -> Dictionary:
    model = MiniBatchDictionaryLearning(n_concepts, alpha=_LASSO, max_iter=20, fit_algorithm="cd")
    start = normalize(k_means(rows, n_concepts, seed)[1])
    model.set_params(dict_init=start, positive_code=True, random_state=seed)
    return _non_negative(model.fit(rows).components_, _LASSO)


DICTIONARIES: dict[str, Callable[[np.ndarray, int, int], Dictionary]] = {
    "nmf": _nmf,
    "semi-nmf": lambda *arguments: _non_negative(semi_nmf(*arguments)),
    "convex-nmf": lambda *arguments: _non_negative(convex_nmf(*arguments)),
    "ica": _ica,
    "pca": _pca,
    "svd": _svd,
    "kmeans": _kmeans,
    "sparse-pca": _sparse_pca,
    "dictionary-learning": _dictionary_learning,
    "sae": partial(autoencoder, kind="plain"),
    "topk-sae": partial(autoencoder, kind="topk"),
    "jumprelu-sae": partial(autoencoder, kind="jumprelu"),
}


def fit_dictionary(name: str, activations: np.ndarray, n_concepts: int, *, seed: int = 0) -> Dictionary:
    """Fit one of the twelve to samples x units. The result has `atoms`, `encode` and `decode`.

    Args:
        name: the kind of dictionary, such as "nmf", "kmeans" or "pca".
        activations: samples x units.
        n_concepts: the number of atoms.
        seed: repeats the result.

    Examples:
        >>> atoms = gxai.fit_dictionary("nmf", data.frame.to_numpy(), 3).atoms
    """
    known_names("dictionary", name, DICTIONARIES)
    check_counts(n_concepts=n_concepts or 0)
    rows = np.asarray(activations, np.float64)
    if rows.ndim != 2 or not np.isfinite(rows).all() or n_concepts > min(rows.shape):
        raise InputError(
            f"{n_concepts} concepts need a finite table with at least as many samples and units."
        )
    # Fitted to rows of length 1, so that every default suits any layer.
    size = np.sqrt((rows**2).sum(axis=1).mean()) or 1.0
    with warnings.catch_warnings(action="ignore"):  # whether it converged shows in the quality figures
        fitted = DICTIONARIES[name](rows / size, n_concepts, derive(seed, "dictionary"))
    if isinstance(fitted, Nearest):
        return replace(fitted, atoms=fitted.atoms * size)
    lengths = {Gated: ("bias", "threshold"), NonNegative: ("penalty",), Linear: ("offset",)}[type(fitted)]
    return replace(fitted, **{field: getattr(fitted, field) * size for field in lengths})
