"""Gene sets over a list of genes: their scores, their leading genes and their families."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from gxai.core.errors import known_names
from gxai.core.gene_sets import GeneSets, membership
from gxai.core.memory import blocks

# The score of fewer genes is one gene's under a pathway's name.
MIN_GENES = 5
# A larger set, such as "Metabolism", says little, and gains nothing more from its size.
BROAD = 500
RANKS = "ranks"
_LEAST_PEERS = 30  # fewer sets may all have been chosen for being relevant
# A set's leading genes are its best, up to this share of its positive score.
_LEADING_SHARE, _N_LISTED = 0.8, 20
ONE_WAY = 0.75  # of a pathway's leading genes
# A set joins the family of a better one that holds this share of its leading genes' score.
_KINSHIP = 0.5


def _signed_max(scores: np.ndarray, axis: int) -> np.ndarray:
    return np.take_along_axis(scores, np.abs(scores).argmax(axis, keepdims=True), axis).squeeze(axis)


_REDUCTIONS: dict[str, Callable[..., np.ndarray]] = {
    "mean": np.mean,
    "max": np.max,
    "min": np.min,
    "sum": np.sum,
    "signed-max": _signed_max,
}
ROLLUPS = (*_REDUCTIONS, RANKS)


class Pathways:
    """The sets that have enough of these genes."""

    def __init__(self, sets: GeneSets | None, genes: pd.Index) -> None:
        sets, self.genes = sets or GeneSets({}), genes
        matrix = membership(sets, genes)
        sizes = np.diff(matrix.indptr)
        self.positions = np.flatnonzero(sizes >= MIN_GENES)
        self.names = pd.Index(list(sets), dtype=object)[self.positions]
        self.sizes, self.members = sizes[self.positions], matrix[self.positions]

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def peers(self) -> np.ndarray:
        """True for the genes that a set is compared with. Those in any set are the better measured and the better linked."""
        return (self.members.sum(axis=0) > 0) | (len(self) < _LEAST_PEERS)

    def standardised(self, scores: np.ndarray) -> np.ndarray:
        return (scores - scores[self.peers].mean()) / (scores[self.peers].std() or 1)

    def enriched(self, merits: np.ndarray) -> np.ndarray:
        """The mean of each set's standardised gene scores, times the root of its size, up to `BROAD` (PAGE; Kim and Volsky, 2005)."""
        return self.members @ merits / self.sizes * np.sqrt(self.sizes.clip(max=BROAD))

    def merits(self, scores: np.ndarray, how: str | None) -> np.ndarray:
        """What each gene counts for. By ranks, it is the half-normal quantile at rank / (n + 1), standardised."""
        if how != RANKS or not len(self):
            return scores
        ranks = pd.Series(scores).rank().to_numpy()  # scipy.stats is slow to import
        return self.standardised(scipy.special.ndtri(0.5 + ranks / (2 * len(scores) + 2)))

    def roll_up(self, scores: np.ndarray, how: str = "mean") -> np.ndarray:
        """Each pathway's score from its genes', which are on the last axis."""
        known_names("rollup", how, ROLLUPS)
        if how == RANKS:
            enriched = np.apply_along_axis(lambda row: self.enriched(self.merits(row, how)), -1, scores)
            return enriched.astype(np.float32)
        result = np.empty((*scores.shape[:-1], len(self)), np.float32)
        for at, genes in enumerate(np.split(self.members.indices, self.members.indptr[1:])[:-1]):
            result[..., at] = _REDUCTIONS[how](scores[..., genes], axis=-1)
        return result

    def table(
        self, scores: np.ndarray, merits: np.ndarray, shifts: np.ndarray, fewest: int = 1
    ) -> pd.DataFrame:
        """From a score per pathway, and a merit and a shift per gene. Each leading gene has one vote on the direction."""
        leading = leading_genes(self.members, merits, fewest)
        names, counts = listed(leading, self.genes), np.diff(leading.indptr)
        rows = np.repeat(np.arange(len(self)), counts)
        balance = np.bincount(rows, np.where(shifts >= 0, 1, -1)[leading.indices], len(self)) / counts
        is_up = np.where(balance == 0, shifts[leading.indices[leading.indptr[:-1]]] >= 0, balance > 0)
        columns = {"pathway": self.names, "n_genes": self.sizes, "score": scores}
        return pd.DataFrame(columns).assign(
            direction=np.where(is_up, "up", "down"),
            agreement=(1 + np.abs(balance)) / 2,
            leading_genes=names,
            family=self.names[_families(leading, self.members, scores)],
        )


def with_mixed(table: pd.DataFrame) -> pd.DataFrame:
    """Rows of pathways as they are shown. The saved column `direction` has only two values."""
    if "agreement" not in table:
        return table
    return table.assign(direction=table["direction"].mask(table["agreement"] < ONE_WAY, "mixed"))


def leading_genes(weights: sparse.csr_array, scores: np.ndarray, fewest: int = 1) -> sparse.csr_array:
    """Sets x genes: each set's best genes, up to 80% of the sum of its positive weight * score, with their shares."""
    rows = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
    merits = weights.data * scores[weights.indices]
    order = np.lexsort((-merits, rows))
    positive = merits[order].clip(0).astype(np.float64)
    positive[weights.indptr[:-1]] += 1e-30
    shares = positive / np.bincount(rows, positive)[rows]
    kept = shares.cumsum() - shares - rows < _LEADING_SHARE - 1e-6
    kept |= (np.arange(len(rows)) - weights.indptr[rows] < fewest) & (positive > 0)
    shares = shares[kept] / np.bincount(rows, shares * kept)[rows[kept]]
    starts = rows[kept].searchsorted(np.arange(weights.shape[0] + 1))
    return sparse.csr_array((shares, weights.indices[order][kept], starts), weights.shape)


def listed(leading: sparse.csr_array, genes: pd.Index) -> list[str]:
    names, starts = genes.to_numpy()[leading.indices].tolist(), leading.indptr.tolist()
    return [", ".join(names[start:stop][:_N_LISTED]) for start, stop in pairwise(starts)]


def _families(leading: sparse.csr_array, members: sparse.csr_array, scores: np.ndarray) -> np.ndarray:
    """Each set's head. A block of sets at a time is compared with the heads so far, since all pairs would not fit in memory."""
    order, family, heads = np.argsort(-scores, kind="stable"), np.arange(len(scores)), np.empty(0, int)
    for block in (order[each] for each in blocks(len(order), len(order))):
        candidates = np.r_[heads, block]
        is_kin = (leading[block] @ members[candidates].T).toarray() >= _KINSHIP
        is_head = np.arange(len(candidates)) < len(heads)
        for place, (at, kin) in enumerate(zip(block, is_kin, strict=True), len(heads)):
            kin &= is_head
            is_head[place] = not kin.any()
            family[at] = at if is_head[place] else candidates[kin.argmax()]
        heads = candidates[is_head]
    return family
