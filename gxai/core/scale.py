"""Telling counts, linear values and logarithms apart."""

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some, unknown
from gxai.core.memory import BLOCK_VALUES, blocks

SCALES = ("counts", "linear", "log")
BASES = {"log2": 2.0, "ln": np.e, "log10": 10.0}
# No logarithm of an expression value gets near this, and hardly any linear table stays under it.
LARGEST_LOG = 50.0
ENOUGH_GENES, _ENOUGH_SAMPLES = 30, 40
# Above this, rounding to three digits makes whole numbers of anything.
_LARGEST_SMALL = 100
# TPM, CPM and FPKM add up to about a million at most, and an array's scanner has 16 bits.
_LEAST_READS, _BRIGHTEST = 2e6, 2**16


def detect_scale(values: np.ndarray) -> str:
    """Whole numbers from zero up are counts; otherwise fractions and values beyond 50 are linear, and the rest logs."""
    n_large, counts = np.zeros(len(values), int), True
    for rows in blocks(*values.shape):
        n_large[rows] = (values[rows] > LARGEST_LOG).sum(axis=1)
        block = np.nan_to_num(values[rows]) if counts else values[:0]
        counts = counts and bool(block.min(initial=0) >= 0 and (block == np.rint(block)).all())
    if counts:
        return "counts"
    if _are_fractions(values) or (not n_large.any() and _spread_follows_size(_some_rows(values))):
        return "linear"
    # A few samples that are large throughout are faults, which the check of the samples names.
    are_faults = values.shape[1:] >= (ENOUGH_GENES,) and (n_large[n_large > 0] > values.shape[1] / 4).all()
    is_few = (n_large > 0).sum() <= max(len(values) > 4, len(values) // 10)
    return "log" if not n_large.any() or (are_faults and is_few) else "linear"


def _are_fractions(values: np.ndarray) -> bool:
    """Shares of 1 or of 100, perhaps of only some genes. Logarithms are never so small throughout."""
    if values.shape[1] < ENOUGH_GENES or np.fmin.reduce(values, axis=None) < 0:
        return False
    totals = np.nansum(values, axis=1, dtype=np.float64)
    if totals.max() > 101:
        return False
    return bool((totals >= 99).all() or np.median(values[values > 0]) < 0.1)


def _spread_follows_size(values: np.ndarray) -> bool:
    """Whether the better expressed genes vary in proportion to their size, as no logarithms do."""
    if len(values) < 3 or values.shape[1] < ENOUGH_GENES or np.fmin.reduce(values, axis=None) < 0:
        return False
    values = np.nan_to_num(values)
    means, spreads = values.mean(axis=0), values.std(axis=0)
    upper = (means >= np.median(means)) & (spreads > 0) & ((values > 0).mean(axis=0) > 0.9)
    if upper.sum() < 10 or means[upper].max() < 10 * means[upper].min():
        return False
    return bool(np.polyfit(np.log(means[upper]), np.log(spreads[upper]), 1)[0] > 0.75)


def per_million(values: np.ndarray) -> float:
    """A power of ten for linear values that are so small that adding 1 before the logarithm would drown them."""
    rows = _some_rows(values)
    positive = rows[rows > 0]
    if not len(positive) or (positive.mean() >= 1 and not _are_fractions(rows)):
        return 1.0
    return float(10 ** np.round(np.log10(1e6 * len(rows) / positive.sum(dtype=np.float64))))


def log_base(values: np.ndarray) -> str:
    """One of BASES, or "" where the values do not show it."""
    rows = _some_rows(values)
    if rows.shape[1] < ENOUGH_GENES or np.isnan(rows).all():
        return ""
    low, high = np.nanmin(rows), np.nanmax(rows)
    if high <= LARGEST_LOG:
        few = rows[:: 1 + len(rows) // _ENOUGH_SAMPLES].astype(np.float64)
        shown = [name for name, base in BASES.items() if _undoes(base**few, low)]
        if len(shown) == 1:
            return shown[0]
    if low < 0 and np.nanmedian(rows) < 0.5:  # centred, so perhaps z scores
        return ""
    # The most that a natural logarithm reaches: of an array's brightness, which has no zeros; of a share per
    # million, which may be under 1; or of reads.
    highest = np.log(np.select([low > 1, low < 0], [_BRIGHTEST, 3e5], 1.2e6))
    return "log2" if high > highest else ""


def _undoes(powers: np.ndarray, low: float) -> bool:
    """Whether those are counts, or add up to a round total, once what was added before the logarithm is taken off."""
    lowest = np.nanmin(powers)
    for added in (1.0, lowest, 0.0):
        totals = np.nansum(powers - added, axis=1)
        if any(np.allclose(totals, each, rtol=0.02) for each in (1e4, 1e6)):
            return True
    small = powers[(powers > 1.2) & (powers < 12)]
    is_whole = np.abs(small - np.rint(small)) < 0.012 * small  # allowing for two decimals
    return bool(low >= 0 and len(np.unique(np.rint(small))) >= 5 and is_whole.mean() > 0.95)


def floor_of(values: np.ndarray) -> float | None:
    """What a log table writes for no expression: its lowest value if that is common, or 0 if it starts near there."""
    rows = _some_rows(values)
    low = float(np.fmin.reduce(rows, axis=None))
    if (rows == low).sum() > max(2, rows.size / 1000):
        return low
    return 0.0 if 0 <= low < 1 else None


def _some_rows(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + values.size // BLOCK_VALUES]


def sign_of_counts(values: np.ndarray) -> str | None:
    """What shows that linear values are estimated counts, if anything does."""
    values = np.nan_to_num(values)
    totals = values.sum(axis=1, dtype=np.float64)
    if values.min(initial=0) < 0 or (len(totals) > 1 and are_even(totals)):
        return None
    # Counts fade into zero. Intensities, which may be whole too, have no zeros or were cut off there.
    if not 0 < np.count_nonzero(values == 0) <= 50 * np.count_nonzero((values > 0) & (values < 1.5)):
        return None
    if _are_often_whole(values[(values >= 0.5) & (values < _LARGEST_SMALL)]):
        return "many of them are whole numbers"
    if np.median(totals) > _LEAST_READS and values.max() > _BRIGHTEST and has_depths(values):
        low, high = np.percentile(totals[totals > 0], [5, 95]) / 1e6
        return f"samples add up to {low:,.1f} to {high:,.1f} million, and the usual gene follows that total"
    return None


def are_even(totals: np.ndarray) -> bool:
    """Whether the samples were brought to one total, as TPM and CPM are."""
    return bool(totals.max() <= 1.01 * totals.min())


def has_depths(values: np.ndarray) -> bool:
    """Whether some samples are larger throughout, and not for the sake of a few large genes."""
    values = values[(values > 0).any(axis=1)]
    common = values[:, (values > 0).mean(axis=0) >= 0.9] if len(values) > 3 else values[:, :0]
    if common.shape[1] < ENOUGH_GENES:
        return False
    logs = np.log(common, out=np.full(common.shape, np.nan), where=common > 0)
    levels = np.nan_to_num(np.nanmedian(logs - np.nanmean(logs, axis=0), axis=1))
    totals = np.log(np.nansum(values, axis=1, dtype=np.float64))
    is_spread = all(np.ptp(np.percentile(each, [5, 95])) > np.log(1.4) for each in (levels, totals))
    return bool(is_spread and np.corrcoef(levels, totals)[0, 1] > 0.8)


def _are_often_whole(small: np.ndarray) -> bool:
    """A gene that shares no reads has a whole count. Rounding to one decimal makes only a tenth whole.

    It must hold around most numbers, since a floor, or 1 added to every zero, makes a single one frequent.
    """
    nearest = np.rint(small).astype(int)
    n_near, n_whole = np.bincount(nearest), np.bincount(nearest, small == nearest)
    shares = n_whole[n_near >= 5] / n_near[n_near >= 5]
    return len(shares) >= 10 and bool(np.median(shares) >= 0.25)


def resolve_scale(scale: str, values: np.ndarray) -> str:
    """One of SCALES: the one that was asked for, or the detected one for "auto"."""
    if scale == "auto":
        return detect_scale(values)
    if scale not in (*SCALES, *BASES):
        raise unknown("scale", scale, ("auto", *SCALES, *BASES))
    return "log" if scale in BASES else scale


def library_shares(counts: np.ndarray) -> np.ndarray:
    """Each gene's usual share of a sample's reads, from the samples in which it is not missing."""
    totals = np.zeros((2, counts.shape[1]))
    for rows in blocks(*counts.shape):
        block = counts[rows]
        totals += np.nansum(block, axis=0), np.nansum(block, axis=1) @ ~np.isnan(block)
    shares = totals[0] / np.maximum(totals[1], 1e-9)
    return (shares / (shares.sum() or 1)).astype(np.float32)


def library_totals(counts: np.ndarray, shares: np.ndarray | None = None) -> np.ndarray:
    """By the genes' `shares`, a total allows for the reads that its missing values would have had."""
    totals = counts.sum(axis=1, dtype=np.float64)
    if not np.isnan(totals).any():
        return totals
    absent = np.isnan(counts) @ (library_shares(counts) if shares is None else shares)
    return np.nansum(counts, axis=1, dtype=np.float64) / np.maximum(1 - absent, 1e-3)


def rescaled(
    values: np.ndarray, scale: str, take_logarithm: bool, sizes: np.ndarray | None = None
) -> np.ndarray:
    """Counts are taken per million of their libraries' `sizes`, by default their totals."""
    if scale == "counts":
        if np.fmin.reduce(values, axis=None) < 0:
            raise InputError(
                "Counts cannot be negative. Give raw counts, or say which scale it is (--scale)."
            )
        sizes = library_totals(values) if sizes is None else sizes
        values = values * (1e6 / np.maximum(sizes[:, None], 1e-9)).astype(np.float32)
    if scale == "log" or not take_logarithm:
        return values
    values = values if scale == "counts" else np.maximum(values, 0)  # by now a copy either way
    return np.log2(np.add(values, 1, out=values), out=values)


def check_stray_values(values: np.ndarray, genes: pd.Index) -> None:
    """Refuse to call a table linear for the sake of a few genes, such as a typing error or an age column."""
    largest = np.fmax.reduce(values, axis=0)
    large = largest > LARGEST_LOG
    # A linear table has no gap between its few large genes and the rest.
    is_gap = not (largest[~large] > LARGEST_LOG / 2).any()
    if is_gap and len(genes) >= ENOUGH_GENES and 0 < large.sum() <= max(3, len(genes) / 100):
        raise InputError(
            f"The values look like logarithms, except in {some(genes[large])}, which reach "
            f"{largest[large].max():g}. Correct or remove those, or say which scale it is (--scale)."
        )
