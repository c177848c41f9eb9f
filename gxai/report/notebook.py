"""A run's summary, for Jupyter."""

from functools import partial
from html import escape

import pandas as pd

from gxai.report import words
from gxai.report.lists import pathway_list, regulator_list, reported_classes
from gxai.store.saved import Saved

_N_GENES, _N_OTHERS = 8, 3


def summary_html(saved: Saved) -> str:
    model, columns = saved.analysis.leading_models[0], {}
    genes = saved.table("genes").query("model == @model and subtype == 0")
    named = {
        f"best genes by the {model} model": genes[genes["method"].isin(genes["method"][:1])]
        .groupby("class")
        .head(_N_GENES)
    }
    for unit, listing in (("pathways", partial(pathway_list, ranking=None)), ("regulators", regulator_list)):
        named[f"{unit} that differ"] = pd.concat(
            listing(saved, name).head(_N_OTHERS) for name in saved.analysis.study.names
        )
    for unit, (title, rows) in zip(("gene", "pathway", "regulator"), named.items(), strict=True):
        if len(rows):
            columns[title] = (
                (rows[unit] + " (" + rows["direction"] + ")").groupby(rows["class"]).agg(", ".join)
            )
    status = (
        "The genes are not yet tested against chance: call validate()."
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
        table = pd.DataFrame(columns).reindex(reported_classes(saved)).to_html(na_rep="")
    return (
        f"<h4>gxai run {escape(saved.folder.name)}</h4>"
        + "".join(f"<p>{escape(line)}</p>" for line in lines if line)
        + table
    )
