"""What is odd about samples, before any model sees them: faults and near-copies."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from gxai.core.errors import some
from gxai.core.groups import first_linked
from gxai.core.memory import blocks
from gxai.core.messages import SAMPLES, WARNING, Message

_N_GENES, _LEAST_GENES, _MOST_COMPARED = 1000, 50, 20_000
# Times the usual: a sample's depth, and its distance from the median sample.
_ODD_DEPTH, _ODD_DISTANCE = 30.0, 4.0
# A near-copy's squared distance, as a share of that to the sample's tenth nearest.
_NEAR, _NEIGHBOUR = 0.2, 10


@dataclass(frozen=True, eq=False)
class SampleCheck:
    """`table` has a row for each sample. `level` is its usual gene's log2 difference from the cohort's."""

    table: pd.DataFrame

    @classmethod
    def of(cls, values: Any, samples: pd.Index, scale: str) -> Self:
        """`values` may be sparse."""
        table = _totals(values).set_axis(samples)
        rows = _some_genes(values, scale, table["depth"].to_numpy())
        centred = np.nan_to_num(rows - np.nanmedian(rows, axis=0)) if rows.size else rows
        distances = (
            np.sqrt(np.square(centred).sum(axis=1)) if rows.shape[1] >= _LEAST_GENES else np.zeros(len(rows))
        )
        usual = table["depth"].median()
        is_odd = (distances > _ODD_DISTANCE * np.median(distances)) & (len(samples) > 4)
        if scale != "log" and usual > 0:
            is_odd |= ~table["depth"].between(usual / _ODD_DEPTH, usual * _ODD_DEPTH).to_numpy()
        if scale == "log":
            table["level"] = _levels(centred) if rows.size else 0.0
        else:
            table["level"] = np.log2(table["depth"].clip(lower=1e-3))
        table["fault"] = np.select([table["n_detected"] == 0, is_odd], ["empty", "outlier"], "")
        firsts = _first_copies(
            centred[:_MOST_COMPARED], (table["fault"] == "").to_numpy()[:_MOST_COMPARED], len(samples)
        )
        table["copy_of"] = np.where(firsts == np.arange(len(samples)), "", samples[firsts])
        return cls(table.assign(looks_like=""))

    @property
    def summary(self) -> str:
        table = self.table
        verdict = "see the warnings" if self.findings else "no empty sample, outlier or near-copy"
        return (
            f"Samples: {verdict}. Each has {table['n_detected'].min():,} or more genes that are not zero, "
            f"and there are {table['n_missing'].sum():,} missing values."
        )

    @property
    def findings(self) -> list[Message]:
        table, found = self.table, {}
        if len(empty := table.index[table["fault"] == "empty"]):
            found[f"Every value is zero or missing in {some(empty)}."] = "A run leaves such samples out."
        if len(odd := table.index[table["fault"] == "outlier"]):
            text = f"Outliers, far from all other samples in size or pattern: {some(odd)}. They distort every gene's scale."
            found[text] = "Check their units, or leave them out."
        if len(copies := table.loc[table["copy_of"] != "", "copy_of"]):
            pairs = ", ".join(f"{name!r} of {first!r}" for name, first in copies.head(3).items())
            found[f"{len(copies):,} samples are near-copies of others, such as {pairs}."] = ""
        for name, odd in table[table["looks_like"] != ""].groupby("looks_like"):
            text = f"By their expression, these samples belong with class {name!r}, against their labels: {some(odd.index)}."
            found[f"{text} A swap hides real differences."] = (
                "Check their labels, or leave them out with --where."
            )
        return [Message(WARNING, SAMPLES, *each) for each in found.items()]


def _totals(values: Any) -> pd.DataFrame:
    parts = []
    for rows in blocks(
        values.shape[0], values.nnz // values.shape[0] if sparse.issparse(values) else values.shape[1]
    ):
        block = values[rows].astype(np.float32)  # a copy
        stored = block.data if sparse.issparse(block) else block
        gaps = np.isnan(stored)
        stored[gaps] = 0
        n_missing = gaps.sum(axis=1) if gaps.ndim == 2 else np.zeros(block.shape[0], int)
        parts.append(
            pd.DataFrame(
                {"depth": block.sum(axis=1), "n_detected": (block != 0).sum(axis=1), "n_missing": n_missing}
            )
        )
    return pd.concat(parts)


def _some_genes(values: Any, scale: str, depths: np.ndarray) -> np.ndarray:
    """Logarithms of the genes that are most often detected, spread over the table."""
    head = values[:: max(1, values.shape[0] // 200)]
    head = head.toarray() if sparse.issparse(head) else head
    counts = np.minimum((np.nan_to_num(head) != 0).mean(axis=0), 0.8)
    order = np.lexsort((np.random.default_rng(0).random(len(counts)), -counts))[
        : min(_N_GENES, max(_LEAST_GENES, 20_000_000 // len(depths)))
    ]
    rows = values[:, np.sort(order[counts[order] > 0])]
    rows = (rows.toarray() if sparse.issparse(rows) else rows).astype(np.float32)
    if scale == "counts":
        rows *= (np.median(depths) / np.maximum(depths, 1))[:, None]
    return rows if scale == "log" else np.log2(np.maximum(rows, 0) + 1)


def _levels(centred: np.ndarray) -> np.ndarray:
    """The median without the genes that stand out, which would drag it along."""
    distances = np.abs(centred - np.median(centred, axis=1, keepdims=True))
    return np.nanmedian(
        np.where(distances <= 2 * np.median(distances, axis=1, keepdims=True), centred, np.nan), axis=1
    )


def _first_copies(rows: np.ndarray, usable: np.ndarray, n_samples: int) -> np.ndarray:
    """For each sample, the position of the first of its near-copies, which may be itself."""
    positions, pairs = np.flatnonzero(usable), [np.empty((2, 0), int)]
    if rows.shape[1] >= _LEAST_GENES and len(positions) > 3:
        rows = rows[usable] / (rows[usable].std(axis=0) + 0.1 * rows[usable].std() + 1e-9)
        lengths, place = np.square(rows).sum(axis=1), min(_NEIGHBOUR, len(rows) // 3)

        def squares(part: slice) -> np.ndarray:
            return lengths[part, None] + lengths - 2 * rows[part] @ rows.T

        parts = blocks(len(rows), len(rows))
        usual = np.concatenate([np.partition(squares(part), place, axis=1)[:, place] for part in parts])
        # A few samples of another tissue are far from all others, and no copies. Exact ones count however many there are.
        bars = np.maximum(_NEAR * np.minimum(usual, np.median(usual)), 1e-3 * lengths.mean())
        for part in parts:
            first, second = np.nonzero(squares(part) < bars[part, None])
            pairs.append(positions[[first + part.start, second]])
    return first_linked(np.concatenate(pairs, axis=1), n_samples)
