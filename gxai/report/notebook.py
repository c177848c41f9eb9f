"""A run's summary, for Jupyter."""

from html import escape

import pandas as pd

from gxai.core.messages import warnings_of
from gxai.report.privacy import SharedAccount
from gxai.report.words import headline
from gxai.store.saved import Saved

_N_GENES, _N_OTHERS = 8, 3


def summary_html(saved: Saved) -> str:
    account, rows = SharedAccount(saved), {}
    for name, title in account.classes.items():
        found = account.findings(name, lead := account.rankings[0])
        lists = {
            f"genes, by {lead.title}": ("gene", found.held.head(_N_GENES)),
            "pathways that differ": ("pathway", found.pathways.head(_N_OTHERS)),
            "regulators that differ": ("regulator", found.regulators.head(_N_OTHERS)),
        }
        rows[title] = {
            column: ", ".join(each[unit] + " (" + each["direction"] + ")")
            for column, (unit, each) in lists.items()
            if len(each)
        }
    said = headline(account)
    lines = [said["cohort"], said["performance"], said["caveats"][0]]
    lines += [f"Warning: {each}" for each in warnings_of(account.messages)]
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in lines if line)
    with pd.option_context("display.max_colwidth", None):
        table = pd.DataFrame.from_dict(rows, orient="index").to_html(na_rep="")
    return f"<h4>{escape(said['question'])}</h4>{paragraphs}{table}"
