"""Every gene's and pathway's place in every ranking, small enough for a page to search."""

from typing import Any

import numpy as np
import pandas as pd

from gxai.biology.pathways import with_mixed
from gxai.report.lists import gene_list
from gxai.report.results import Results, of_ranking

_MOST_PLACES = 400_000
_NO_Q = -1


def lookup(
    run: Results, genes: list[str], rankings: list[tuple[str, str]], classes: list[str]
) -> dict[str, Any]:
    """The first ranking is cut last. The tests of pathways and regulators belong to no ranking."""

    def reported(name: str) -> pd.DataFrame:
        return run.table(name).loc[lambda table: table["class"].isin(classes)]

    tests = {"pathway": reported("enrichment"), "regulator": reported("regulators")}
    if len(run.table("comparisons")):
        tests["gene"] = pd.concat(gene_list(run, name) for name in classes).rename(columns={"t_q": "q"})
    tables = {unit: with_mixed(reported(f"{unit}s").query("subtype == 0")) for unit in ("pathway", "gene")}
    names = {unit: pd.Index(rows[unit].unique()) for unit, rows in tests.items()} | {"gene": pd.Index(genes)}
    lists, room = list[dict[str, Any]](), _MOST_PLACES

    def add(rows: pd.DataFrame, unit: str, ranking: int | None, count: int) -> None:
        """Positions among the names from 1, negative for down, and q as -100 log10."""
        for name, whole in rows.groupby("class", sort=False):
            own = whole.reindex(columns=[unit, "direction", "q"]).head(max(100, count))
            order = (names[unit].get_indexer(own[unit]) + 1) * np.where(own["direction"] == "down", -1, 1)
            q = (-100 * np.log10(own["q"].clip(lower=1e-9))).fillna(_NO_Q).round().astype(int)
            lists.append(
                {
                    "ranking": ranking,
                    "unit": unit,
                    "group": name,
                    "total": len(whole),
                    "order": order.tolist(),
                }
                | {
                    "q": q.tolist() if own["q"].notna().any() else [],
                    "mixed": order[own["direction"] == "mixed"].tolist(),
                }
            )

    for unit, rows in tests.items():
        add(rows, unit, None, room // ((8 if rankings else 2) * len(classes)))
    for at, (model, method) in enumerate(rankings):
        left = room - sum(len(each["order"]) for each in lists)
        for unit, table in tables.items():
            add(
                of_ranking(table, model, method),
                unit,
                at,
                left // (len(classes) * (len(rankings) - at if at else 1)),
            )
    return {"lists": lists, "names": {unit: each.tolist() for unit, each in names.items()}}
