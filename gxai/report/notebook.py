"""A run's summary, for Jupyter."""

from html import escape

import pandas as pd

from gxai.report import words
from gxai.store.saved import Saved

_N_NAMED = {"gene": 8, "pathway": 3}


def summary_html(saved: Saved) -> str:
    model, columns = saved.analysis.leading_models[0], {}
    for unit, count in _N_NAMED.items():
        rows = saved.table(f"{unit}s").query("model == @model and subtype == 0")
        rows = rows[rows["method"].isin(rows["method"][:1])].groupby("class").head(count)
        if len(rows):
            columns[f"best {unit}s by the {model} model"] = (
                (rows[unit] + " (" + rows["direction"] + ")").groupby(rows["class"]).agg(", ".join)
            )
    status = (
        "Not yet tested against chance: call validate()."
        if saved.analysis.validation is None
        else "Each finding's q is in the tables."
    )
    lines = [
        *(f"Warning: {each}" for each in saved.warnings),
        words.accuracy_sentence(saved),
        words.adjustment_sentence(saved),
        status,
    ]
    with pd.option_context("display.max_colwidth", None):
        table = pd.DataFrame(columns).to_html()
    return (
        f"<h4>gxai run {escape(saved.folder.name)}</h4>"
        + "".join(f"<p>{escape(line)}</p>" for line in lines if line)
        + table
    )
