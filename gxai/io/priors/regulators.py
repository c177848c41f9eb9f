"""Signed or weighted networks from regulators to their targets, in decoupler's layout or TRRUST's."""

import re
from os import PathLike
from typing import TypeAlias

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.genes import gene_key
from gxai.core.messages import note, warn
from gxai.io.priors.network_columns import find_columns, looks_like_network
from gxai.io.priors.set_members import member_reader
from gxai.io.samples.cells import merge_spellings
from gxai.io.text.limits import MOST_TEXT_CELLS
from gxai.io.text.lines import suffix_of
from gxai.io.text.names import tidy
from gxai.io.text.numbers import NumberReader
from gxai.io.text.table import read_table

RegulatorsLike: TypeAlias = str | PathLike[str] | pd.DataFrame
_LAYOUT = "Name the columns 'source' for the regulator, 'target' for the gene, and 'weight' for a number that is negative for repression."
_OF_SIGNS = re.compile("sign|mo[dr]|regulation|effect|direction|action|type|weight|relation", re.IGNORECASE)
_WORDS = {
    1: r"\+|->|up(.?regulat.*)?|pos(itive)?|(activat|stimulat|induc|increas).*",
    -1: r"-|-\||down(.?regulat.*)?|neg(ative)?|(repress|inhibit|suppress|decreas).*",
    0: r"\?|unknown|unclear|ambiguous|dual|both|\+-|\+/-|na|",
}


def as_regulators(source: RegulatorsLike) -> pd.DataFrame:
    """Source, target and weight, with each pair once, in any letter case. A pair that is listed again gets the mean weight."""
    if isinstance(source, pd.DataFrame):
        name, rows = "the table of regulators", source.astype(str).where(source.notna(), "").map(tidy)
        cells = pd.DataFrame([list(map(str, source.columns)), *rows.to_numpy()], dtype=object)
        if not looks_like_network(cells.iloc[0].tolist()):
            raise InputError(f"Cannot tell the columns of {name}. {_LAYOUT}")
    elif suffix_of(source) in (".gmt", ".gmx", ".sif", ".graphml"):
        raise InputError(f"{source} is no table of regulators, which needs a row for each target. {_LAYOUT}")
    else:
        name, cells = str(source), read_table(source).text(MOST_TEXT_CELLS)
    edges = _edges(name, cells)
    edges = edges.assign(
        source=merge_spellings(edges["source"], "regulator"),
        target=edges["target"].map(member_reader(edges["target"].tolist())),
    )
    edges = edges.explode("target").dropna()
    if edges["source"].nunique() > edges["target"].nunique():
        raise InputError(
            f"There are more regulators than targets in {name}: {some(edges['source'].unique())}. {_LAYOUT}"
        )
    if not (edges["weight"] < 0).any():
        warn(f"No weight in {name} is negative, so every regulator is taken to raise its targets. {_LAYOUT}")
    pairs = edges.groupby([edges["source"].to_numpy(), edges["target"].map(gene_key).to_numpy()], sort=False)
    return pairs.agg({"source": "first", "target": "first", "weight": "mean"}).reset_index(drop=True)


def _edges(name: str, cells: pd.DataFrame) -> pd.DataFrame:
    """`cells` start with the header, if there is one."""
    names = cells.iloc[0].tolist()
    rows = cells.iloc[int(looks_like_network(names)) :]
    # A strand has + and - too, so under a header the name must speak of signs.
    candidates = (
        [at for at in rows if _OF_SIGNS.search(names[at])] if looks_like_network(names) else list(rows)[2:]
    )
    worded = {at: signs for at in candidates if (signs := _signs(rows[at])) is not None}
    if worded and not looks_like_network(names):  # TRRUST's: regulator, target, mode and papers
        source, target, weight = *[at for at in rows if at not in worded][:2], None
    else:
        source, target, weight = find_columns(
            name,
            names,
            cells.drop(columns=list(worded)).reindex(columns=cells.columns, fill_value=""),
            signed=True,
        )
    if (is_blank := (rows[[source, target]] == "").any(axis=1)).any():
        raise InputError(
            f"{name}, line {rows.index[is_blank][0]}: the row lacks its regulator or its target. Complete or remove it."
        )
    edges = pd.DataFrame({"source": rows[source], "target": rows[target], "weight": 1.0})
    if weight is not None:
        edges["weight"] = (reader := NumberReader(np.float64)).read(
            rows[weight].tolist(), lambda at: f"{name}, line {rows.index[at]}, weight"
        )
        reader.check_marks()
        if edges["weight"].isna().any():
            raise InputError(
                f"{name}, line {edges['weight'].isna().idxmax()}: the row has no weight. Give every row one, or none."
            )
    if worded and not (edges["weight"] < 0).any():
        signs = next(iter(worded.values()))
        note(
            f"The signs in {name} are from the words in its column {next(iter(worded)) + 1}. Left out {(signs == 0).sum():,} targets whose sign is not known."
        )
        edges = edges.assign(weight=edges["weight"] * signs)[signs != 0]
    return edges


def _signs(column: pd.Series) -> pd.Series | None:
    """If it holds words such as Activation and Repression. One that is not known has the sign 0."""
    words = column.unique()
    if len(words) > 30:
        return None
    signs = {
        word: sign
        for word in words
        for sign, pattern in _WORDS.items()
        if re.fullmatch(pattern, word, re.IGNORECASE)
    }
    is_known = column.isin([word for word in signs if signs[word]])
    return column.map(signs).fillna(0) if is_known.any() and column.isin(list(signs)).mean() > 0.5 else None
