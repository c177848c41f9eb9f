"""From a table's own values to log2 values that can be compared between samples."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gxai.core.scale import (
    BASES,
    floor_of,
    library_shares,
    library_totals,
    log_base,
    per_million,
    rescaled,
    resolve_scale,
)
from gxai.evidence.levels import level_reference, trimmed_means
from gxai.evidence.normalisation import TMM, log_cpm
from gxai.tasks.patients import per_patient

_LARGEST_LEVEL = 30  # doublings; only a sample in the wrong units goes beyond


@dataclass(frozen=True, eq=False)
class Scaling:
    """All of it is learned from training samples, and a new sample's values then depend on no other sample.

    Attributes:
        scale: "counts", "linear" or "log".
        method: how a sample's size is found: "tmm", "total", or "" where samples are left as they are.
        base: of a log table, one of BASES, or "" if it cannot be told.
        unit: what brings fractions to parts per million, or logarithms to base 2.
        floor: the value of a log table that means no expression, which no change of size may move.
        shares: of a library, for counts.
        reference: for counts, TMM's; otherwise the usual log2 values of the genes that give a level, and NaN for the others.
        reference_size: TMM's.
    """

    scale: str
    method: str = ""
    base: str = ""
    unit: float = 1.0
    floor: float | None = None
    shares: np.ndarray | None = None
    reference: np.ndarray | None = None
    reference_size: float = 1.0

    @classmethod
    def of(cls, values: np.ndarray, stated: str) -> Self:
        """Enough to tell which genes are expressed. `normalised` completes it."""
        scale = resolve_scale(stated, values)
        if scale == "counts":
            return cls(scale, "total", shares=library_shares(values))
        if scale == "linear":
            return cls(scale, unit=per_million(values))
        base = stated if stated in BASES else log_base(values)
        floor = floor_of(values)
        # An unknown base matters only for what was added before the logarithm, and the range tells it well enough for that.
        likely = 2.0 if floor is None else [10.0, np.e, 2.0][np.searchsorted([7, 12], np.nanmax(values))]
        unit = float(np.log2(BASES.get(base, likely)))
        return cls(scale, base=base, unit=unit, floor=None if floor is None else unit * floor)

    def normalised(self, values: np.ndarray, genes: np.ndarray, method: str) -> Self:
        """By the genes at these positions. Where most of their values are 0, as in single cells, TMM cannot work."""
        if method == "none":
            return replace(self, method="")
        if method == "total":
            return self
        if self.scale == "counts":
            if not TMM.suits(values, genes):
                return self
            tmm = TMM.of(values, genes)
            return replace(self, method="tmm", reference=tmm.reference, reference_size=tmm.size)
        logs = self._detected(values[:, genes])
        if np.isnan(logs).mean() > 0.5 or (own := level_reference(logs)) is None:
            return self
        reference = np.full(values.shape[1], np.nan, np.float32)
        reference[genes] = own
        return replace(self, method="tmm", reference=reference)

    @property
    def is_log2(self) -> bool:
        return self.scale != "log" or bool(self.base)

    def sizes(self, values: np.ndarray) -> np.ndarray:
        """For counts, each sample's library size. Otherwise, how many times larger than usual its genes are."""
        if self.method == "total":
            return library_totals(values, self.shares)
        if self.reference is None:
            return np.full(len(values), 1e6 if self.scale == "counts" else 1.0)
        if self.scale == "counts":
            return TMM(self.reference, self.reference_size).sizes(values)
        genes = np.flatnonzero(~np.isnan(self.reference))
        levels = trimmed_means(self._detected(values[:, genes]) - self.reference[genes])
        return np.exp2(levels.clip(-_LARGEST_LEVEL, _LARGEST_LEVEL))

    def doublings(self, values: np.ndarray, others: np.ndarray) -> float:
        """How far the usual gene of a linear or log table lies above `values` in `others`."""
        usual, theirs = (np.ma.masked_invalid(self._detected(each)).mean(axis=0) for each in (values, others))
        return float(trimmed_means((theirs - usual).filled(np.nan)[None])[0])

    def applied(self, values: np.ndarray, sizes: np.ndarray, take_logarithm: bool = True) -> np.ndarray:
        """Samples x any of the genes."""
        if self.scale == "counts":
            return rescaled(values, self.scale, take_logarithm, sizes)
        values, sizes = values * np.float32(self.unit), sizes[:, None].astype(np.float32)
        if self.scale == "linear":
            return rescaled(values / sizes, self.scale, take_logarithm)
        # log2((2^value - 2^floor) / size + 2^floor), in a form that cannot overflow.
        added = 0 if self.floor is None else np.exp2(np.minimum(self.floor - values, 0))
        values += np.log2((1 - added) / sizes + added)
        return values if self.is_log2 else values / np.float32(self.unit)

    def undone(self, applied: np.ndarray, sizes: np.ndarray, take_logarithm: bool = True) -> np.ndarray:
        """The table's own values that `applied` would turn into these."""
        if self.scale == "log":
            logs = applied / np.float32(self.unit) if self.is_log2 else applied
            return replace(self, base="log2").applied(logs, 1 / sizes) / np.float32(self.unit)
        amounts = (np.exp2(applied) - 1 if take_logarithm else applied).clip(0) * sizes[:, None]
        return amounts / (1e6 if self.scale == "counts" else self.unit)

    def for_tests(self, values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """A linear model wants a larger count added than a network does."""
        return log_cpm(values, sizes) if self.scale == "counts" else self.applied(values, sizes)

    def pooled(self, values: np.ndarray, units: np.ndarray) -> np.ndarray:
        """Pseudobulk (Squair et al., 2021). A mean of cells' logarithms would follow their depth."""
        values = np.nan_to_num(values)
        if self.scale == "counts":
            return per_patient(values, units) * np.bincount(units)[:, None].astype(np.float32)
        if self.scale == "log" and self.floor is not None:
            base = np.float32(BASES.get(self.base, np.e))  # scanpy and Seurat take natural logarithms
            return np.log(per_patient(base**values, units)) / np.log(base)
        return per_patient(values, units)

    def _detected(self, values: np.ndarray) -> np.ndarray:
        """log2 values with no count added, and NaN where a gene was not detected."""
        values = values * np.float32(self.unit)
        if self.scale == "linear":
            return np.log2(np.where(values > 0, values, np.nan))
        if self.floor is None:
            return values
        share = 1 - np.exp2(np.minimum(self.floor - values, 0))
        return values + np.log2(np.where(share > 1e-4, share, np.nan))

    def described(self, take_logarithm: bool = True) -> str:
        """What a value becomes, in words that follow "were used as"."""
        if self.scale == "counts":
            sizes = {"tmm": "by TMM (Robinson and Oshlack, 2010)", "total": "from the samples' totals"}
            if not self.method:
                return "log2(count + 1), with no library sizes" if take_logarithm else "counts"
            unit = "log2(CPM + 1)" if take_logarithm else "counts per million"
            return f"{unit}, with library sizes {sizes[self.method]}"
        if self.method:
            how = (
                "normalised by a trimmed mean of M values, without the genes that differ most between samples"
            )
        else:
            how = "with no normalisation between samples"
        return f"{self._unit_in_words(take_logarithm)}, {how}"

    def _unit_in_words(self, take_logarithm: bool) -> str:
        if self.scale == "linear":
            value = "value" if self.unit == 1 else f"{self.unit:,.0f} x value"
            return f"log2({value} + 1)" if take_logarithm else f"each {value}"
        if not self.base:
            return "the table's own values, whose unit is not known"
        if self.unit == 1:
            return "the table's log2 values"
        return f"the table's {self.base} values times {self.unit:.4f}, which makes them log2"
