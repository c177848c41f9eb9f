"""Every gene's and pathway's place in every ranking, small enough for a page to search."""

from typing import Any

import numpy as np
import pandas as pd

from gxai.report.results import About, Results, of_ranking

_MOST_PLACES = 400_000
_NO_Q = -1


def lookup(run: Results, about: About, classes: list[str]) -> dict[str, Any]:
    """A list is positions among the names from 1, negative for down, and its q as -100 log10. The first ranking is cut last."""
    found: dict[str, Any] = {"names": {}, "lists": []}
    tables = {
        unit: run.table(f"{unit}s").query("subtype == 0").loc[lambda table: table["class"].isin(classes)]
        for unit in ("pathway", "gene")
    }
    names = {"gene": pd.Index(about.genes), "pathway": pd.Index(tables["pathway"]["pathway"].unique())}
    room = _MOST_PLACES
    for at, (model, method) in enumerate(about.rankings):
        share = room // (len(classes) * (len(about.rankings) - at if at else 1))
        for unit, table in tables.items():
            for name, rows in of_ranking(table, model, method).groupby("class", sort=False):
                own = rows.reindex(columns=[unit, "direction", "q"]).head(max(100, share))
                order = (names[unit].get_indexer(own[unit]) + 1) * np.where(own["direction"] == "up", 1, -1)
                q = (-100 * np.log10(own["q"].clip(lower=1e-9))).fillna(_NO_Q).round().astype(int)
                columns = {"order": order.tolist(), "q": q.tolist() if own["q"].notna().any() else []}
                found["lists"].append(
                    {"ranking": at, "unit": unit, "group": name, "total": len(rows)} | columns
                )
                room -= len(own)
    return found | {"names": {unit: each.tolist() for unit, each in names.items()}}
