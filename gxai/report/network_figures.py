"""Explanations as networks: colour for direction, and width for score."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gxai.analysis.tables import CORE, EVIDENCE, joining_best
from gxai.attribute.registry import NAMED
from gxai.biology.pathways import MIN_GENES
from gxai.report.account import Account
from gxai.report.layout import place
from gxai.report.page import render
from gxai.report.results import Ranking, Results, narrowed
from gxai.report.style import DIRECTIONS, GREY, INK, axes_or_new, label, on_hover, styled, text_width
from gxai.report.words import q_text

_FONT_SIZE, _ROOM = 7.5, 340.0
_FILLS = {"up": "#FBE3D1", "down": "#D5E9F5"}
_ARROWS = {"up": "↑", "down": "↓"}


class Network(NamedTuple):
    edges: pd.DataFrame
    genes: pd.DataFrame  # indexed by name
    shown: Sequence[str] = ()  # even where no edge has them


@styled
def prototype(
    run: Results,
    target: str,
    *,
    model: str | None = None,
    method: str | None = None,
    subtype: int = 0,
    top: int = 25,
    ax: Axes | None = None,
) -> Axes:
    """A class's or a subtype's prototype: its best genes, joined by the graph's edges, each as wide as its score."""
    return network(prototype_parts(run, target, model, method, subtype, top), ax)


def prototype_parts(
    run: Results, target: str, model: str | None, method: str | None, subtype: int, top: int
) -> Network:
    edges = narrowed(
        run.table("edges"), "edge scores", target=target, method=method, model=model, subtype=subtype
    )
    model, method, name = edges.iloc[0][["model", "method", "class"]]
    genes = narrowed(run.table("genes"), "genes", model=model, target=target, method=method, subtype=subtype)
    edges = of_class(run, edges, name, Ranking(model, method))
    return Network(joining_best(genes, edges, top), genes.set_index("gene"))


@styled
def module(
    run: Results,
    target: str,
    *,
    number: int = 1,
    model: str | None = None,
    method: str | None = None,
    top: int = 50,
    ax: Axes | None = None,
) -> Axes:
    """One of a class's modules: its best genes, of the core if it has one, and the best edges that connect them."""
    return network(module_parts(run, target, number, model, method, top), ax)


def module_parts(
    run: Results, target: str, number: int, model: str | None, method: str | None, top: int
) -> Network:
    """The edges have no score until the graph is shown to matter."""
    genes = narrowed(
        run.table("modules"), "modules", target=target, method=method, model=model, module=number
    )
    model, method = genes.iloc[0][["model", "method"]]
    if method == EVIDENCE:
        edges = narrowed(run.table("module_links"), "links", target=target)
    else:
        edges = narrowed(
            run.table("edges"), "edge scores", target=target, model=model, method=method, subtype=0
        )
    if method == EVIDENCE or not Account.of(run).links_hold:
        edges = edges[["source", "target"]]
    else:
        edges = of_class(run, edges, genes["class"].iloc[0], Ranking(model, method))
    links = edges[edges[["source", "target"]].isin(list(genes["gene"])).all(axis=1)]
    graph = nx.from_pandas_edgelist(links)
    core = max(
        nx.connected_components(graph.subgraph(genes.loc[~(genes["membership"] < CORE), "gene"])),
        key=lambda part: (len(part), min(part)),
        default=(),
    )
    genes = genes[genes["gene"].isin(core)] if len(core) >= MIN_GENES else genes
    shown = [genes["gene"].iloc[0]]
    while len(shown) < top and (
        near := [each for each in genes["gene"] if each not in shown and set(graph[each]) & set(shown)]
    ):
        shown.append(near[0])
    return Network(backbone(links, shown), genes.set_index("gene"))


def of_class(run: Results, edges: pd.DataFrame, name: str, ranking: Ranking) -> pd.DataFrame:
    """A class's gene scores are rescaled and its edges' are not, so its samples' own best genes set the scale."""
    found = Account.of(run).scores(name, ranking)
    best = 0 if found is None else float(np.median(np.abs(found.scores).max(axis=1)))
    return with_strength(edges, ranking.method, best)


def with_strength(edges: pd.DataFrame, method: str | None, best_gene: float) -> pd.DataFrame:
    """From 0 to 1. Against the best edge alone, edges that all carry nothing would look strong."""
    is_mask = method in NAMED and not NAMED[method].signed
    full = max(1 if is_mask else best_gene, edges["score"].abs().max())
    return edges.assign(strength=edges["score"].clip(lower=0) / (full or 1))


def label_positions(parts: Network, room: float) -> tuple[dict[str, str], dict[str, np.ndarray], np.ndarray]:
    """Each gene's label and its centre, and the size of the whole, in points."""
    graph, genes = nx.from_pandas_edgelist(parts.edges), parts.genes
    graph.add_nodes_from(parts.shown)
    texts = {gene: f"{label(gene, 20)} {_ARROWS[genes.loc[gene, 'direction']]}" for gene in graph}
    return texts, *place(graph, {gene: _width(text) for gene, text in texts.items()}, room)


@styled
def network(parts: Network, ax: Axes | None = None) -> Axes:
    """Given axes that are too low, the labels shrink with the drawing."""
    given = None if ax is None else np.array(ax.get_window_extent().size) * 72 / ax.figure.dpi
    texts, centres, size = label_positions(parts, _ROOM if given is None else given[0])
    ax, genes = axes_or_new(ax, *size / 72), parts.genes.loc[list(texts)]
    room = size if given is None else given
    (width, height), zoom = size, min(1.0, *room / size)
    for ends, width_of_line, title in _lines(parts, centres):
        on_hover(ax.plot(*ends.T, color=GREY, linewidth=zoom * width_of_line, alpha=0.7)[0], title)
    for gene, row in genes.to_dict("index").items():
        box = {"boxstyle": "round,pad=0.3", "facecolor": _FILLS[row["direction"]], "linewidth": 0.8 * zoom}
        box["edgecolor"] = DIRECTIONS[row["direction"]]
        x, y = centres[gene]
        text = ax.text(
            x, y, texts[gene], size=zoom * _FONT_SIZE, color=INK, ha="center", va="center", bbox=box
        )
        on_hover(text, f"{gene}: {_details(row)}")
    spare = (room / zoom - [width, height]) / 2
    ax.set(xlim=(-spare[0], width + spare[0]), ylim=(height + spare[1], -spare[1]))
    ax.set_axis_off()
    return ax


@styled
def network_svg(parts: Network) -> str:
    """The same drawing for a page, which has many: this takes a tenth of matplotlib's time and room."""
    texts, centres, size = label_positions(parts, _ROOM)
    boxes = [
        (
            texts[gene],
            centres[gene],
            _width(texts[gene]),
            _FILLS[row["direction"]],
            DIRECTIONS[row["direction"]],
            label(f"{gene}: {_details(row)}", 300),
        )
        for gene, row in parts.genes.loc[list(texts)].to_dict("index").items()
    ]
    return render(
        "network.svg",
        size=size,
        lines=_lines(parts, centres),
        boxes=boxes,
        grey=GREY,
        ink=INK,
        font_size=_FONT_SIZE,
    )


def _lines(parts: Network, centres: dict[str, np.ndarray]) -> list[tuple[np.ndarray, float, str]]:
    """Each edge's two ends, its width, and what to say of it."""
    return [
        (
            np.array([centres[row["source"]], centres[row["target"]]]),
            0.4 + 3 * row["strength"] if "strength" in row else 0.9,
            label(f"{row['source']} with {row['target']}: {_details(row)}".removesuffix(": "), 300),
        )
        for row in parts.edges.to_dict("records")
    ]


def _width(text: str) -> float:
    return 5 + text_width(text, _FONT_SIZE)


def backbone(edges: pd.DataFrame, genes: list[str]) -> pd.DataFrame:
    """The best edges that connect these genes, and a few more. All of them would hide the names."""
    inside = edges[edges[["source", "target"]].isin(genes).all(axis=1)].reset_index(drop=True)
    graph = nx.from_pandas_edgelist(inside.reset_index(), edge_attr="index")
    tree = [data["index"] for *_, data in nx.minimum_spanning_edges(graph, weight="index")]
    return inside[inside.index.isin(tree) | (inside.index < len(genes))]


def _details(row: dict[str, Any]) -> str:
    numbers = [
        f"{name} {q_text(row[name]) if name == 'q' else format(row[name], '.3g')}"
        for name in ("score", "support", "membership", "q", "stability")
        if pd.notna(row.get(name))
    ]
    return ", ".join([row["direction"], *numbers] if "direction" in row else numbers)
