"""Sobol's sensitivity indices, by the estimators of Jansen (1999) and Saltelli et al. (2010)."""

from functools import lru_cache

import numpy as np
import scipy

from gxai.core.seeds import generator

# Each design's name in SciPy, and the most inputs it can serve. Scrambling Halton's takes gigabytes beyond that.
DESIGNS = {
    "sobol": ("Sobol", 21_201 // 2),
    "halton": ("Halton", 500),
    "latin-hypercube": ("LatinHypercube", 10**9),
}


@lru_cache(maxsize=1)
def paired_design(design: str, n_rows: int, n_inputs: int, seed: int) -> np.ndarray:
    """The matrices A and B, each rows x inputs, uniform from 0 to 1."""
    engine = getattr(scipy.stats.qmc, DESIGNS[design][0])(2 * n_inputs, rng=generator(seed, "sobol"))
    return np.stack(np.split(engine.random(n_rows).astype(np.float32), 2, axis=1))


def sobol_indices(at_a: np.ndarray, at_b: np.ndarray, mixed: np.ndarray, order: str) -> np.ndarray:
    """Each input's share of the variance. mixed[i] holds the outputs at A, with input i taken from B."""
    both = np.concatenate([at_a, at_b]).astype(np.float64)
    change = mixed.astype(np.float64) - at_a
    explained = change**2 / 2 if order == "total" else (at_b - both.mean()) * change
    return explained.mean(axis=1) / (both.var() or np.inf)
