"""The verdict on a run's methods, in words."""

from typing import Any

import pandas as pd

from gxai.analysis.faithfulness import LEAST_GAP, RANDOM, faithfulness
from gxai.analysis.tables import records
from gxai.attribute.registry import method_class
from gxai.models.registry import short_name
from gxai.store.saved import Saved


def verdicts(saved: Saved) -> list[dict[str, Any]]:
    """A row for each model and unit, with its sentence."""
    if "gaps" not in saved.tables:
        return []
    rows = records(pd.DataFrame(faithfulness(saved.analysis.problem, saved.table("gaps"))))
    return [row | {"sentence": _sentence(row)} for row in rows]


def _sentence(row: dict[str, Any]) -> str:
    names = row["first"], row["second"]
    first, second = ("a random order" if name == RANDOM else method_class(name).title for name in names)
    start = f"On the {short_name(row['model'])}'s {row['unit']}s"
    if row["low"] is None:
        return f"{start}, one patient is too few to compare {first} with {second}."
    spread = "95% interval: {low:.3f} to {high:.3f}, paired over {n_units:,} patients".format(**row)
    figures = f"{row['difference']:.3f} in PGI ({spread})"
    small = ", which is too little to matter" if row["low"] > 0 and row["difference"] < LEAST_GAP else ""
    return {
        "wins": f"{start}, {first} is more faithful than {second}, by {figures}.",
        "split": f"{start}, neither wins: {first} leads by {figures}, and {second} has the better PGU.",
        "tie": f"{start}, {first} and {second} tie, as far as these patients show: they differ by {figures}{small}.",
        "idle": f"{start}, no method clearly beats a random order: {first} differs from it by {figures}{small}.",
    }[row["outcome"]]
