"""A run's summary, for Jupyter."""

from functools import partial
from html import escape

import pandas as pd

from gxai.evidence.multiplicity import LEVEL
from gxai.report import words
from gxai.report.lists import gene_list, pathway_list, regulator_list, reported_classes
from gxai.store.manifest import COHORT
from gxai.store.saved import Saved

_N_GENES, _N_OTHERS = 8, 3


def summary_html(saved: Saved) -> str:
    classes, columns = reported_classes(saved), {}
    if saved.manifest["kind"] == COHORT:
        model = saved.analysis.leading_models[0]
        genes = saved.table("genes").query("model == @model and subtype == 0")
        named = {
            f"best genes by the {model} model": genes[genes["method"].isin(genes["method"][:1])]
            .groupby("class")
            .head(_N_GENES)
        }
        status = (
            "Each finding's q is in the tables."
            if saved.analysis.validation
            else "The genes are not yet tested against chance: call validate()."
        )
        lines = [words.accuracy_sentence(saved), words.adjustment_sentence(saved), status]
    else:
        named = {
            "genes that differ": pd.concat(
                gene_list(saved, name).loc[lambda rows: rows["t_q"] < LEVEL].head(_N_GENES)
                for name in classes
            )
        }
        lines = words.caveats(saved)[:1]
    for unit, listing in (("pathways", partial(pathway_list, ranking=None)), ("regulators", regulator_list)):
        named[f"{unit} that differ"] = pd.concat(listing(saved, name).head(_N_OTHERS) for name in classes)
    for unit, (title, rows) in zip(("gene", "pathway", "regulator"), named.items(), strict=True):
        if len(rows):
            columns[title] = (
                (rows[unit] + " (" + rows["direction"] + ")").groupby(rows["class"]).agg(", ".join)
            )
    lines = [*(f"Warning: {each}" for each in saved.warnings), *lines]
    with pd.option_context("display.max_colwidth", None):
        table = pd.DataFrame(columns).reindex(classes).to_html(na_rep="")
    return (
        f"<h4>gxai run {escape(saved.folder.name)}</h4>"
        + "".join(f"<p>{escape(line)}</p>" for line in lines if line)
        + table
    )
