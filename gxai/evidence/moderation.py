"""Genes lend each other their variances."""

import numpy as np
import scipy

_LEAST_VARIANCE = 1e-5  # of the median


def moderated(
    variances: np.ndarray, freedom: np.ndarray | float, means: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's posterior variance, and its degrees of freedom (Smyth, 2004).

    The variances s^2, each with d degrees of freedom, are taken to scatter around s0^2 as an F(d, d0) variable does.
    s0 and d0 come from the mean and variance of log s^2, and the posterior is (d0 s0^2 + d s^2) / (d0 + d).
    Given the genes' `means`, log s0^2 is a natural cubic spline of them (limma-trend; Law et al., 2014).
    """
    freedom = np.broadcast_to(freedom, variances.shape).astype(float)
    known = freedom > 0
    variances = np.where(known, variances, 0.0)
    if known.sum() < 3:
        return np.where(variances > 0, variances, np.inf), np.maximum(freedom, 1)
    # Most genes have the same freedom, and the gamma functions are slow.
    halves, places = np.unique(freedom[known] / 2, return_inverse=True)
    floor = _LEAST_VARIANCE * (np.median(variances[known]) or 1)
    logs = (
        np.log(np.maximum(variances[known], floor)) + (np.log(halves) - scipy.special.digamma(halves))[places]
    )
    basis = np.ones((len(variances), 1)) if means is None else _spline(means, known)
    slopes, _, rank, _ = np.linalg.lstsq(basis[known], logs)
    centre = basis @ slopes
    by_chance = _trigamma(halves)[places].mean()
    excess = np.square(logs - centre[known]).sum() / (len(logs) - rank) - by_chance
    total = freedom.sum()
    if excess <= _trigamma(1e7):  # the variances differ no more than chance would make them
        return np.exp(centre), np.full(len(variances), total)
    half_prior = scipy.optimize.brentq(lambda each: _trigamma(each) - excess, 1e-3, 1e7)
    prior = np.exp(centre + scipy.special.digamma(half_prior) - np.log(half_prior))
    both = freedom + 2 * half_prior
    return (2 * half_prior * prior + freedom * variances) / both, np.minimum(both, total)


def _trigamma(values: np.ndarray | float) -> np.ndarray:
    return scipy.special.zeta(2, values)


def _spline(means: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Genes x a basis of the natural cubic splines with four knots, at even quantiles."""
    knots = np.unique(np.quantile(means[known], np.linspace(0, 1, min(4, known.sum() // 3))))
    if len(knots) < 2:
        return np.ones((len(means), 1))
    return scipy.interpolate.CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(
        means.clip(*knots[[0, -1]])
    )
