"""Signed or weighted networks from regulators to their targets, in decoupler's layout or TRRUST's."""

import re
from os import PathLike
from typing import TypeAlias

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.genes import gene_key
from gxai.core.messages import note, warn
from gxai.io.priors.edge_list import find_columns, looks_like_network
from gxai.io.priors.pairs import read_pairs
from gxai.io.priors.set_members import member_reader
from gxai.io.samples.cells import merge_spellings
from gxai.io.text.limits import MOST_TEXT_CELLS
from gxai.io.text.lines import suffix_of
from gxai.io.text.names import tidy
from gxai.io.text.rows import Row
from gxai.io.text.table import Table, read_table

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
    has_header = looks_like_network(names)
    rows = cells.iloc[1:] if has_header else cells
    # A strand has + and - too, so under a header the name must speak of signs.
    candidates = [at for at in rows if _OF_SIGNS.search(names[at])] if has_header else list(rows)[2:]
    worded = {at: signs for at in candidates if (signs := _signs(rows[at])) is not None}
    if worded and not has_header:  # TRRUST's: regulator, target, mode and papers
        source, target, weight = 0, 1, None
    else:
        unworded = cells.drop(columns=list(worded)).reindex(columns=cells.columns, fill_value="")
        source, target, weight = find_columns(name, names, unworded, signed=True)
    table = Table(name, cells.index[0], names, map(Row, rows.index, rows.to_numpy().tolist()))
    edges = read_pairs(table, source, target, weight, "its regulator or its target").set_axis(rows.index)
    if worded and not (edges["weight"] < 0).any():
        at, signs = next(iter(worded.items()))
        note(
            f"The signs in {name} are from the words in its column {at + 1}. Left out {(signs == 0).sum():,} targets whose sign is not known."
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
