"""One sample's best genes, edges or pathways, from either kind of explanation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, known_names
from gxai.core.explanation import Explanation

_N_ROWS = 10


def entry_of(
    source: dict[str, Any] | Explanation, sample: str | None, units: str, rows: int | Sequence[str] | None
) -> list[dict]:
    """`source` is what `gxai.explain` returns, or one of the `explanations` that `Run.explain` does."""
    known_names("unit", units, ("genes", "edges", "pathways"))
    if isinstance(source, Explanation):
        table, rows = table_of_scores(source, sample, units), rows or _N_ROWS
    elif isinstance(source, dict):
        table = pd.DataFrame(source.get(units))
    else:
        raise InputError(f"Give an explanation, not a {type(source).__name__}.")
    if rows is None or isinstance(rows, int) or table.empty:
        return table.iloc[: rows if isinstance(rows, int) else None].to_dict("records")
    names = known_names(units[:-1], rows, table[units[:-1]].tolist())
    return table.set_index(units[:-1]).loc[names].reset_index().to_dict("records")


def table_of_scores(
    why: Explanation, sample: str | None, units: str, target: str | None = None
) -> pd.DataFrame:
    """One sample's, or the mean of all that are explained for the `target`; best first."""
    if (scores := getattr(why, units)) is None:
        return pd.DataFrame()
    ids = why.genes.index.astype(str)
    chosen = ids.isin(ids if sample is None else known_names("sample", str(sample), list(ids)))
    if target is not None:
        targets = why.target.astype(str)
        chosen &= targets.isin(known_names("class", str(target), list(targets.unique()))).to_numpy()
    ups = pd.Series(np.nan, why.genes.columns) if why.raised is None else why.raised[chosen].mean()
    directions = (ups >= 0.5).map({True: "up", False: "down"})
    names = ["source", "target"] if units == "edges" else units[:-1]
    table = scores[chosen].mean().rename_axis(names).reset_index(name="score")
    table["direction"] = table["gene"].map(directions) if units == "genes" else ""
    for end in names if units == "edges" else ():
        table[f"{end}_direction"] = table[end].map(directions)
    return table.sort_values("score", ascending=False, kind="stable")
