"""Which of the called pathways stand on genes of their own."""

import numpy as np
from scipy import sparse

_LEAST_GENES, _LEAST_Z, _LEAST_RANDOM_Z = 3, 3.0, 2.0


def standing_alone(members: sparse.csr_array, genes: np.ndarray) -> np.ndarray:
    """For each called set, whether it still stands out without the genes of the others that do.

    `genes` is one class's evidence as runs x genes, with the real run first. The sets with the strongest
    genes are taken first, so that a large set does not stand for a small one inside it.
    """
    sets = np.split(members.indices, members.indptr[1:-1])
    claims, stands = np.zeros(genes.shape[1], int), np.zeros(len(sets), bool)

    def holds(own: np.ndarray, whole: np.ndarray) -> bool:
        if len(own) < _LEAST_GENES:
            return False
        real, *nulls = genes[:, own].mean(axis=1)
        # The rest must beat both the shuffles and random genes, as the whole set had to.
        margin = max(
            _LEAST_Z * float(np.std(nulls, ddof=1)), _LEAST_RANDOM_Z * genes[0].std() / len(own) ** 0.5
        )
        return len(own) == len(whole) or real - max(np.mean(nulls), 0) > margin

    order = np.argsort([-genes[0, each].mean() for each in sets])
    for at in order:
        stands[at] = holds(sets[at][claims[sets[at]] == 0], sets[at])
        claims[sets[at]] += stands[at]
    for at in order[stands[order]][::-1]:
        stands[at] = holds(sets[at][claims[sets[at]] == 1], sets[at])
        claims[sets[at]] -= not stands[at]
    return stands
