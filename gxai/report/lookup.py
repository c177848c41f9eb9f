"""Every finding's place in every ranking, small enough for a page to search."""

from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from gxai.report.account import Account
from gxai.report.findings import Findings
from gxai.report.marks import MARKS
from gxai.report.results import BY_EXPRESSION, of_class
from gxai.report.words import q_text

_MOST_PLACES, _LEAST_PLACES = 400_000, 100
_MOST_ALIASES = 80_000


def lookup(account: Account) -> dict[str, Any]:
    """Expression and the first model's ranking are cut last."""
    tables = [
        (ranking, name, unit, rows)
        for ranking in sorted(account.rankings, key=lambda each: each != BY_EXPRESSION)
        for name in account.classes
        for unit, rows in _units(account.findings(name, ranking)).items()
        if len(rows)
    ]
    names = {"gene": pd.Index(account.genes)}
    for unit in ("pathway", "regulator", "module"):
        names[unit] = pd.Index(
            [name for *_, kind, rows in tables if kind == unit for name in rows[unit]]
        ).unique()
    lists, q_codes, left = [], {"": 0}, _MOST_PLACES
    for ranking, name, unit, whole in tables:
        own = whole.reindex(columns=[unit, "direction", "q"]).head(
            max(_LEAST_PLACES, left // (3 * len(account.classes)))
        )
        left -= len(own)
        # Positions among the names from 1, negative for down.
        order = (names[unit].get_indexer(own[unit]) + 1) * np.where(own["direction"] == "down", -1, 1)
        marks = (account.marks.of(cohort, name, unit, own[unit], ranking) for cohort in account.marks.cohorts)
        lists.append(
            {
                "ranking": account.rankings.index(ranking) if ranking.has_model else None,
                "unit": unit,
                "group": account.classes[name],
                "total": len(whole),
                "order": order.tolist(),
                "mixed": order[own["direction"] == "mixed"].tolist(),
                "q": [q_codes.setdefault(q_text(each), len(q_codes)) for each in own["q"]]
                if own["q"].notna().any()
                else [],
                "marks": ["".join(pd.Index(MARKS).get_indexer(each).astype(str)) for each in marks],
            }
        )
    return {
        "lists": lists,
        "names": {unit: each.tolist() for unit, each in names.items()},
        "aliases": _aliases(account, names["gene"]),
        "q": list(q_codes),
        "marks": MARKS,
        "n_cohorts": len(account.marks.cohorts),
    }


def _units(found: Findings) -> dict[str, pd.DataFrame]:
    modules = pd.DataFrame(
        [{"module": each["name"], "q": each["q"]} for each in found.modules], columns=["module", "q"]
    )
    if found.ranking.has_model:
        return {"gene": found.genes, "pathway": found.relied_on, "module": modules}
    regulators = of_class(found.run.table("regulators"), found.name)
    return {"gene": found.genes, "pathway": found.tested_pathways, "regulator": regulators, "module": modules}


def _aliases(account: Account, genes: pd.Index) -> dict[int, str]:
    """By position from 1: the names that clinicians use, and then those of the user's gene maps."""
    with (files("gxai.report") / "common_names.tsv").open(encoding="utf-8") as text:
        common = pd.read_csv(text, sep="\t")
    table = pd.concat([common, account.table("aliases").head(_MOST_ALIASES)])
    places = genes.get_indexer(table["gene"]) + 1
    return table["alias"][places > 0].groupby(places[places > 0]).agg("|".join).to_dict()
