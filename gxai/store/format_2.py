"""What formats 1 and 2 did not record: how a covariate was read, and the kinds of their messages."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from gxai.core.messages import CHANCE, METHODS, NOTE, OTHER, SAMPLES, WARNING, Message
from gxai.io.files import read_json

_CODES = {"batch", "plate", "run", "lane", "chip", "site", "centre", "center", "study", "id", "code"}
_MEASUREMENTS = {"age", "years", "months", "weeks", "days", "score", "count"}
# Their wording can no longer change.
_KINDS = {
    SAMPLES: "Samples:",
    METHODS: "Scale|Genes:|Gene sets|Network|Co-expression|Graph|Interactions|Pathways|Search",
    CHANCE: ".*(no better than chance|too few samples or donors to tell)",
    "ig": "ig:",
    "gnnexplainer": "gnnexplainer:",
}


def messages(notes: list[str], warnings: list[str]) -> list[dict[str, str]]:
    return [
        Message(
            level, next((kind for kind, start in _KINDS.items() if re.match(start, text)), OTHER), text
        )._asdict()
        for level, texts in ((NOTE, notes), (WARNING, warnings))
        for text in texts
    ]


def covariate_kinds(folder: Path, adjust: list[str]) -> dict[str, list[str]]:
    """The saved models are fitted to this rule, so it cannot change."""
    try:
        known = read_json(folder / "data" / "covariates.json") if adjust else {}
        numeric = [name for name in adjust if _was_measurement(name, pd.Series(known[name]))]
    except (OSError, ValueError, KeyError):  # whoever reads the data names the damage
        numeric = []
    return {"numeric": numeric, "categorical": [name for name in adjust if name not in numeric]}


def _was_measurement(name: str, text: pd.Series) -> bool:
    given = pd.to_numeric(text[text != ""].str.replace(",", "."), errors="coerce")
    words = set(re.split(r"[^a-z]+", name.casefold()))
    is_counted = given.min() <= 1 and given.max() < 1.2 * given.nunique() and not words & _MEASUREMENTS
    is_code = (given % 1 == 0).all() and given.nunique() <= len(given) / 3 and (is_counted or words & _CODES)
    return bool(np.isfinite(given).all() and given.nunique() > 10 and not is_code)
