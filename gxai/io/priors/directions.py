"""Telling that a network has directions or signs, which a gene graph does not keep."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from gxai.core.messages import METHODS, note
from gxai.io.text.names import name_key

_FLAG_NAME = re.compile(
    r"(is|consensus)?(directed|direction(al)?|stimulation|inhibition)|sign|mor|(modeof)?regulation|tf|regulator"
)
_UNSET = {"", "0", "0.0", "false", "f", "no", "na", "nan", "<na>", "none", "undirected", "unknown"}
_KIND_NAME = re.compile(r".*(interaction|type)|kind|mode|effect|relation")
# Cytoscape's, Pathway Commons' and CARNIVAL's kinds of link, and the usual verbs.
_DIRECTED_KIND = re.compile(
    r"^(pd|pr|rc|cr|[-+]|-1)$|-[>|]|activat|inhibit|stimulat|repress|regulat|phosphoryl|control|precedes|affects|produce",
    re.IGNORECASE,
)


def note_directions(columns: Iterable[tuple[Any, pd.Series]], is_directed: bool = False) -> None:
    """`columns` are what is known of the edges, by name. The order of two genes alone shows no direction."""
    if is_directed or any(_tells(name_key(str(name)), values) for name, values in columns):
        note(
            "Network: its directions or signs are not used. Each edge joins its genes both ways, and a weight counts by its size.",
            METHODS,
            advice="--regulators scores regulators by their signed targets.",
        )


def note_graph_directions(graph: Any) -> None:
    """Of a networkx graph. One that has every edge in both directions loses none."""
    links = list(graph.edges(data=True))
    is_directed = not all(graph.has_edge(target, source) for source, target, _ in links)
    note_directions(pd.DataFrame([data for *_, data in links]).items(), is_directed)


def _tells(name: str, values: pd.Series) -> bool:
    if _FLAG_NAME.fullmatch(name):
        return any(str(each).strip().lower() not in _UNSET for each in values)
    if _KIND_NAME.fullmatch(name):
        return any(map(_DIRECTED_KIND.search, set(map(str, values))))
    return name == "weight" and bool((pd.to_numeric(values, errors="coerce") < 0).any())
