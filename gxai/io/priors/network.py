"""Gene networks: edge lists, STRING's tables, SIF and GraphML."""

import numpy as np
import pandas as pd

from gxai.core.errors import InputError
from gxai.core.messages import METHODS, note, recording
from gxai.io.priors.directions import note_directions
from gxai.io.priors.edge_list import looks_like_network, read_edge_list
from gxai.io.priors.graphml import read_graphml
from gxai.io.text.limits import check_prior_rows
from gxai.io.text.lines import FilePath, suffix_of
from gxai.io.text.names import tidy
from gxai.io.text.rows import read_rows

_STRING_UNIT = 1000


def read_network(path: FilePath) -> pd.DataFrame:
    """Source, target and weight, with each undirected edge once. The weight is 1 where the file has none."""
    reader = {".sif": _read_sif, ".graphml": read_graphml, ".xml": read_graphml}
    with recording():  # the reader may have said it already
        edges = reader.get(suffix_of(path), read_edge_list)(path)
        note_directions(edges.items())
    if edges.empty:
        raise InputError(f"{path} has no edges. Add one row per pair of genes.")
    distinct = distinct_edges(edges)
    if len(distinct) < len(edges):
        note(f"{len(edges) - len(distinct):,} rows of {path} repeat an edge or join a gene to itself.")
    return distinct


def ends_of(edges: pd.DataFrame) -> np.ndarray:
    """Each edge's source and then its target."""
    return edges[["source", "target"]].to_numpy().ravel()


def distinct_edges(edges: pd.DataFrame) -> pd.DataFrame:
    """Without self-loops. Of an edge's repeats, in either direction, the strongest stays."""
    ends = pd.factorize(ends_of(edges))[0].reshape(-1, 2)
    ends.sort(axis=1)
    order = (-edges["weight"].abs().to_numpy()).argsort(kind="stable")
    keep = order[~pd.DataFrame(ends[order]).duplicated().to_numpy() & (ends[order, 0] != ends[order, 1])]
    keep.sort()
    return edges.iloc[keep].reset_index(drop=True)


def strong_edges(edges: pd.DataFrame, min_score: float) -> pd.DataFrame:
    """Those whose weight is at least this large. STRING's 0.7 and 700 mean the same in both of its layouts."""
    sizes = edges["weight"].abs()
    if (sizes == 1).all():
        raise InputError("The network has no weights, so --min-score has nothing to go by. Leave it out.")
    if sizes.max() <= 1 < min_score <= _STRING_UNIT:
        min_score /= _STRING_UNIT
    elif min_score < 1 and (sizes % 1 == 0).all() and _STRING_UNIT / 10 < sizes.max() <= _STRING_UNIT:
        min_score = round(min_score * _STRING_UNIT, 6)
    strong = edges[sizes >= min_score].reset_index(drop=True)
    if strong.empty:
        raise InputError(
            f"No edge has a score of {min_score:g}: the highest is {sizes.max():g}. Lower --min-score."
        )
    note(f"Network: {len(strong):,} of {len(edges):,} edges have a score of {min_score:g} or more.", METHODS)
    return strong


def _read_sif(path: FilePath) -> pd.DataFrame:
    """Each line has a gene, a kind of link and the genes so linked; or a gene alone."""
    rows = [(row.line, list(filter(None, map(tidy, row.cells)))) for row in read_rows(path)]
    rows = [(line, cells) for line, cells in rows if not cells[0].startswith("#")]
    if rows and looks_like_network(rows[0][1]):
        return read_edge_list(path)
    for line, cells in rows:
        if len(cells) == 2:
            raise InputError(
                f"{path}, line {line}: a SIF line has a gene, a kind of link and another gene. "
                "If this is a plain edge list, end its name in .txt."
            )
    check_prior_rows(path, sum(len(cells[2:]) for _, cells in rows))
    note_directions([("kind", pd.Series([cells[1] for _, cells in rows if cells[2:]]))])
    pairs = [(cells[0], target) for _, cells in rows for target in cells[2:]]
    return pd.DataFrame(pairs, columns=["source", "target"]).assign(weight=1.0)
