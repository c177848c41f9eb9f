"""How active each pathway or regulator is in one sample, from expression alone."""

import numpy as np
import pandas as pd
from scipy import sparse

from gxai.biology.pathways import MIN_GENES
from gxai.core.genes import locate_genes


def activity(values: np.ndarray, weights: sparse.csr_array) -> np.ndarray:
    """Samples x sets, by the univariate linear model of decoupler (ULM; Badia-i-Mompel et al., 2022).

    A sample's values of all n genes are regressed on a set's weights, which are 0 outside it. The activity is the
    slope's t: r sqrt((n - 2) / (1 - r^2)), for their correlation r. Genes are not independent, so it is no test.
    """
    n_genes, centred = values.shape[1], values - values.mean(axis=1, keepdims=True)
    squares = weights.power(2).sum(axis=1) - weights.sum(axis=1) ** 2 / n_genes
    lengths = np.outer(np.linalg.norm(centred, axis=1), np.sqrt(squares.clip(0)))
    r = np.divide((weights @ centred.T).T, lengths, out=np.zeros_like(lengths), where=lengths > 1e-9)
    return r * np.sqrt((n_genes - 2) / (1 - r**2).clip(1e-12))


def targets_of(network: pd.DataFrame, genes: pd.Index) -> tuple[pd.Index, sparse.csr_array]:
    """The regulators with enough targets among the genes, and their weights on all of those."""
    (rows, names), columns = pd.factorize(network["source"]), locate_genes(network["target"], genes)
    found = columns >= 0
    weights = sparse.csr_array(
        (network["weight"].to_numpy()[found], (rows[found], columns[found])), (len(names), len(genes))
    )
    weights.eliminate_zeros()
    has_enough = np.diff(weights.indptr) >= MIN_GENES
    return names[has_enough], weights[has_enough]
