"""Named sets of genes."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from gxai.core.genes import locate_genes


class GeneSets(Mapping[str, tuple[str, ...]]):
    """A read-only mapping from a set's name to its genes. Sets may overlap.

    Args:
        sets: each set's name, and its genes.

    Examples:
        >>> sets = gxai.GeneSets({"hypoxia": ["CA9", "VEGFA", "HK2"]})
    """

    def __init__(self, sets: Mapping[str, Iterable[str]]) -> None:
        self._sets = {str(name): tuple(dict.fromkeys(map(str, genes))) for name, genes in sets.items()}

    def __getitem__(self, name: str) -> tuple[str, ...]:
        return self._sets[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sets)

    def __len__(self) -> int:
        return len(self._sets)

    def __repr__(self) -> str:
        return f"GeneSets({len(self):,} sets)"


def members(sets: GeneSets) -> list[str]:
    """Every set's genes, one set after another."""
    return [gene for genes in sets.values() for gene in genes]


def membership(sets: GeneSets, genes: pd.Index) -> sparse.csr_array:
    """A sets x genes matrix with 1 where the gene is in the set."""
    columns = locate_genes(members(sets), genes)
    rows = np.repeat(np.arange(len(sets)), [len(each) for each in sets.values()])
    found = columns >= 0
    matrix = sparse.csr_array(
        (np.ones(found.sum()), (rows[found], columns[found])), shape=(len(sets), len(genes))
    )
    matrix.data[:] = 1  # two spellings of one gene count once
    return matrix
