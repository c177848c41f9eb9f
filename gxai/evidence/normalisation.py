"""Library sizes that a few abundant genes cannot sway."""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import Self

import numpy as np

from gxai.core.memory import blocks

_TRIM_RATIOS, _TRIM_SIZES = 0.3, 0.05
_PRIOR_COUNT = 2


@dataclass(frozen=True, eq=False)
class TMM:
    """The trimmed mean of M values (Robinson and Oshlack, 2010), against a reference that is kept for new samples.

    A sample's size is the reference's times 2 to the mean of log2(count / reference count). The mean leaves out the
    30% of genes with the highest ratios and the 30% with the lowest, and 5% at either end of abundance. It weighs
    each gene by the inverse of its binomial variance.

    Attributes:
        reference: one training sample's counts, and 0 for genes that take no part.
        size: its effective library size, such that the training samples' factors multiply to 1.
    """

    reference: np.ndarray
    size: float

    @staticmethod
    def suits(counts: np.ndarray, genes: np.ndarray) -> bool:
        """Where most counts are 0, as in single cells, the genes that two samples both have are no fair sample."""
        return bool(np.median([np.count_nonzero(row[genes]) for row in counts]) >= len(genes) / 2)

    @classmethod
    def of(cls, counts: np.ndarray, genes: np.ndarray) -> Self:
        """From the training samples' counts of these genes. The reference has the most typical upper quartile."""
        totals, quartiles = np.empty((2, len(counts)))
        for rows in blocks(*counts.shape):
            block = np.nan_to_num(counts[rows][:, genes])
            totals[rows] = block.sum(axis=1, dtype=np.float64)
            quartiles[rows] = np.quantile(block, 0.75, axis=1)
        usable = totals > 0
        shares = np.where(usable, quartiles / totals.clip(1), np.inf)
        reference = np.zeros(counts.shape[1], np.float32)
        # The smaller on a tie, so that the order of the file does not matter.
        chosen = np.lexsort((totals, np.abs(shares - shares[usable].mean())))[0]
        reference[genes] = np.nan_to_num(counts[chosen, genes])
        ratios = cls(reference, 1.0).sizes(counts)
        return cls(reference, float(np.exp(np.log(totals[usable] / ratios[usable]).mean())))

    def sizes(self, counts: np.ndarray) -> np.ndarray:
        """Each sample's effective library size, which depends on no other sample."""
        genes, own = np.flatnonzero(self.reference), _known_ratios(self.reference.tobytes())
        reference = self.reference[genes].astype(np.float64)
        keys = [sha256(row[genes].tobytes()).digest() for row in counts]
        new = np.flatnonzero([key not in own for key in keys])
        for rows in (new[part] for part in blocks(len(new), 64 * len(genes))):
            ratios = _ratios(counts[rows][:, genes].astype(np.float64, order="C"), reference)
            own.update(zip((keys[row] for row in rows), ratios, strict=True))
        return self.size * np.array([own[key] for key in keys])


@lru_cache(32)
def _known_ratios(reference: bytes) -> dict[bytes, float]:
    """By a digest of each sample's counts. A run asks for each sample's a dozen times, and they take two sorts."""
    return {}


def log_cpm(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """log2 counts per million for a linear model, with two reads added to a library of average size (Law et al., 2016).

    log2(1e6 count / size + 2e6 / mean size)
    """
    added = _PRIOR_COUNT * 1e6 / sizes.mean()
    values = counts * (1e6 / sizes.clip(1e-9)[:, None]).astype(np.float32)
    return np.log2(np.add(values, np.float32(added), out=values), out=values)


def _ratios(counts: np.ndarray, reference: np.ndarray) -> np.ndarray:
    totals, counts = np.nansum(counts, axis=1, keepdims=True).clip(1e-9), np.where(counts > 0, counts, np.nan)
    ratios = counts / reference
    kept = _inner(ratios, _TRIM_RATIOS) & _inner(counts * reference, _TRIM_SIZES)
    kept |= ~kept.any(axis=1, keepdims=True) & (counts > 0)  # too few genes to trim
    weights = np.where(
        kept, 1 / (1 / counts - 1 / totals + 1 / reference - 1 / reference.sum()).clip(1e-12), 0
    )
    return np.exp((weights * np.log(np.where(kept, ratios, 1))).sum(axis=1) / weights.sum(axis=1).clip(1e-12))


def _inner(values: np.ndarray, trim: float) -> np.ndarray:
    """True but for NaN, and for that share at each end of a row. Equal values go together, by their mean rank."""
    counts = (~np.isnan(values)).sum(axis=1, keepdims=True)
    ends = np.hstack([first := (trim * counts).astype(int), counts - 1 - first])
    bounds = np.take_along_axis(np.sort(values, axis=1), ends, axis=1)[..., None]
    below, equal = values[:, None] < bounds, values[:, None] == bounds
    ranks = (below.sum(axis=2) + (equal.sum(axis=2) - 1) / 2)[..., None]
    is_low = below[:, 0] | (equal[:, 0] & (ranks[:, 0] < ends[:, :1]))
    return ~is_low & (below[:, 1] | (equal[:, 1] & (ranks[:, 1] <= ends[:, 1:])))
