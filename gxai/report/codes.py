"""Neutral codes, such as "dex 3", that stand for samples and patients in what is made to be shared."""

import re
from hashlib import sha256

import pandas as pd

from gxai.store.saved import Saved

KEY_COLUMNS = ["cohort", "unit", "code", "id"]


def code_key(saved: Saved) -> pd.DataFrame:
    """The numbers follow from the expression's checksum, so no reader can put them in the ids' order."""
    if (problem := saved.problem) is None:
        return pd.DataFrame(columns=KEY_COLUMNS)
    components, others = saved.table("components"), saved.tables.get("cohort_predictions")
    secret = saved.files["data/expression.npy"]["sha256"]
    data, stems = problem.data, pd.Series("sample", problem.data.frame.index)
    if len(components):  # a design's groups are no classes
        stems.update(components.set_index("sample")["group"])
    elif data.labels is not None:
        stems = data.labels
    parts = [pd.DataFrame({"cohort": "", "unit": "sample", "stem": stems.to_numpy(), "id": stems.index})]
    if data.groups is not None:
        stem = "patient" if "patient" in str(data.groups.name).casefold() else "donor"
        parts.append(pd.DataFrame({"unit": "patient", "stem": stem, "id": data.groups.unique()}))
    if others is not None:
        rows = others[["cohort", "sample"]].drop_duplicates().rename(columns={"sample": "id"})
        parts.append(rows.assign(unit="sample", stem=rows["cohort"] + " sample"))
    key = pd.concat(parts, ignore_index=True).fillna({"cohort": ""}).astype(str)
    key["lot"] = [sha256(f"{secret} {name}".encode()).hexdigest() for name in key["id"]]
    key = key.sort_values(["cohort", "unit", "stem", "lot"], ignore_index=True)
    numbers, taken, start = key.groupby("stem").cumcount() + 1, set(map(_plain, key["id"])), 0
    # Beside a sample that is called dex_3, the code "dex 3" would point at the wrong one.
    while not taken.isdisjoint(map(_plain, codes := key["stem"] + " " + (numbers + start).astype(str))):
        start = 10 * start or 500
    return key.assign(code=codes)[KEY_COLUMNS]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]|(?<!\d)0+", "", name.casefold())
