"""Figures of what the models found."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gxai.biology.pathways import with_mixed
from gxai.core.errors import known_names
from gxai.core.explanation import Explanation
from gxai.evidence.multiplicity import LEVEL
from gxai.report.entries import entry_of
from gxai.report.results import Results, narrowed
from gxai.report.style import (
    COLOURS,
    DIRECTIONS,
    DOTS,
    GREY,
    MARKERS,
    axes_or_new,
    classes_along_x,
    label,
    legend_beside,
    on_hover,
    readable,
    styled,
)
from gxai.tasks.covariates import levels_of

_MOST_PATHWAY_ROWS, _MOST_COLOURS = 36, 10
_ARROWS = {"up": "^", "down": "v", "mixed": "d"}


def direction_key(pathways: pd.DataFrame) -> tuple[list[Any], list[str]]:
    names = ["up", "down", *{"mixed"} & set(pathways["direction"])]
    return [
        Line2D([], [], linestyle="", marker=_ARROWS[name], color=DIRECTIONS[name]) for name in names
    ], names


@styled
def pathway_map(
    run: Results,
    *,
    model: str | None = None,
    method: str | None = None,
    rows: int | Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each class's best pathways, across all classes. Size is the score, against the class's best."""
    table = narrowed(
        with_mixed(run.table("pathways")).query("subtype == 0"), "pathway scores", model=model, method=method
    )
    classes = pd.Index(table["class"].unique())
    if rows is None or isinstance(rows, int):
        rows = (
            table.groupby("class", sort=False)
            .head(rows or min(6, max(1, _MOST_PATHWAY_ROWS // len(classes))))["pathway"]
            .tolist()
        )
    names = pd.Index(known_names("pathway", list(np.ravel(rows)), table["pathway"].unique()))
    table = table.assign(size=table["score"] / table.groupby("class")["score"].transform("max").abs())
    table = table[table["pathway"].isin(names) & (table["size"] > 0.1)]
    ax = axes_or_new(ax, 0.3 + min(0.34, 5.2 / len(classes)) * len(classes), 0.2 + 0.19 * len(names))
    is_tested = table["q"].notna().any()
    for (direction, holds), part in table.groupby(["direction", table["q"].lt(LEVEL) | (not is_tested)]):
        fill = DIRECTIONS[direction] if holds else "white"
        x, y = classes.get_indexer(part["class"]), names.get_indexer(part["pathway"])
        ax.scatter(
            x,
            y,
            80 * part["size"] ** 2,
            fill,
            marker=_ARROWS[direction],
            edgecolors=DIRECTIONS[direction],
            linewidths=0.6,
        )
    classes_along_x(ax, classes)
    ax.set_yticks(range(len(names)), [label(readable(each), 44) for each in names], size=7.5)
    ax.set(xlim=(-0.6, len(classes) - 0.4), ylim=(len(names) - 0.3, -0.7), axisbelow=True)
    ax.grid(color="0.93", linewidth=0.6)
    handles, words = direction_key(table)
    if is_tested:
        handles.append(Line2D([], [], linestyle="", marker="^", color=GREY, markerfacecolor="white"))
        words.append("q ≥ 0.05")
    legend_beside(ax, handles, words)
    return ax


@styled
def embedding(
    run: Results,
    *,
    of: str = "explanations",
    colour: str | pd.Series | None = None,
    model: str | None = None,
    method: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """t-SNE of the explained samples' "expression" or "explanations", by class and subtype."""
    rows = narrowed(run.table("embedding"), "embedding", space=of, model=model, method=method)
    if isinstance(colour, str):
        colour = run.table("annotations")[known_names("column", colour, run.table("annotations"))[0]]
    if colour is not None:
        values = pd.Series(colour).reindex(rows["sample"])
        levels = levels_of(values, values.dtype.kind in "iuf" and values.nunique() > _MOST_COLOURS)
        rows = rows.assign(subtype=0, **{"class": levels.to_numpy()})
    ax, handles, names = axes_or_new(ax, 2.9, 2.9), [], []
    classes = sorted(set(rows["class"]))
    for (name, subtype), part in rows.groupby(["class", "subtype"]):
        # Shapes tell subtypes apart, and classes once the colours have run out.
        turn, at = divmod(classes.index(name), len(COLOURS))
        shade, marker = COLOURS[at], MARKERS[(turn + max(0, subtype - 1)) % len(MARKERS)]
        size = 4.2 if len(rows) < 600 else 2.8
        handles += ax.plot(
            part["x"],
            part["y"],
            marker,
            color=shade,
            markersize=size,
            markeredgewidth=0,
            gid=f"{DOTS} {size}" if marker == "o" else None,
        )
        names.append(label(name, 22) + (f", subtype {subtype}" if subtype else ""))
    ax.set(title=of, xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    legend_beside(ax, handles, names, rows=17)
    return ax


@styled
def stability(
    run: Results, *, model: str | None = None, method: str | None = None, ax: Axes | None = None
) -> Axes:
    """How often a class's genes return to its best 5% on other splits, by their rank in this one."""
    rows = run.table("genes").query("subtype == 0")
    rows = narrowed(
        rows.dropna(subset="stability") if "stability" in rows else rows[:0],
        "stability",
        model=model,
        method=method,
    )
    ax, lines, groups = axes_or_new(ax, 3.2, 1.9), [], rows.groupby("class", sort=False)
    for (_, part), colour in zip(groups, cycle(COLOURS)):
        edges = np.unique(np.geomspace(min(10, len(part)), len(part), 25).astype(int))
        means = [each.mean() for each in np.split(part["stability"].to_numpy(), edges[:-1])]
        lines += ax.plot(
            edges, means, color=colour if groups.ngroups <= len(COLOURS) else COLOURS[0], linewidth=1.2
        )
    names = [label(name, 26) for name, _ in groups] if groups.ngroups <= len(COLOURS) else ["each class"]
    lines = lines[: len(names)]
    if len(chance := part.get("stability_by_chance", pd.Series()).dropna().to_numpy()):
        lines += ax.plot(edges, [each.mean() for each in np.split(chance, edges[:-1])], ":", color=GREY)
        names.append("shuffled labels")
    legend_beside(ax, lines, names)
    ax.set(xscale="log", xlabel="rank of the gene", ylabel="share of splits in the best 5%", ylim=(0, 1.03))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter("")
    return ax


def bars(ax: Axes | None, names: list[str], rows: pd.DataFrame, column: str, hover: list[str]) -> Axes:
    ax, rows = axes_or_new(ax, 2.2, 0.15 + 0.19 * len(rows)), with_mixed(rows)
    bars = ax.barh(
        range(len(rows)), rows[column], 0.7, color=[DIRECTIONS.get(each, GREY) for each in rows["direction"]]
    )
    for bar, text in zip(bars, hover, strict=True):
        on_hover(bar, text)
    arrows = rows["direction"].map({"up": " ↑", "down": " ↓", "mixed": " ↕"}).fillna("")
    ax.set_yticks(
        range(len(rows)),
        [label(readable(name), 44) + arrow for name, arrow in zip(names, arrows, strict=True)],
        size=7.5,
    )
    ax.set(xlabel=column, ylim=(len(rows) - 0.4, -0.6))
    ax.locator_params(axis="x", nbins=4)
    ax.ticklabel_format(axis="x", scilimits=(-3, 4))  # long decimals would touch
    return ax


@styled
def concepts(
    run: Results,
    target: str,
    *,
    model: str | None = None,
    method: str | None = None,
    dictionary: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A class's concepts by importance."""
    rows = run.table("concepts").dropna(subset="importance")
    rows = narrowed(rows, "concepts", target=target, model=model, method=method, dictionary=dictionary)
    ax = bars(
        ax, (rows["concept"] + ". " + rows["name"]).tolist(), rows, "importance", rows["top_samples"].tolist()
    )
    ax.set(title="{model} + {method}, {dictionary}".format(**rows.iloc[0]), xlim=(0, None))
    return ax


@styled
def contributions(
    explanation: dict[str, Any] | Explanation,
    *,
    unit: str = "gene",
    sample: str | None = None,
    rows: int | Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One sample's best genes or pathways, or their mean over an explanation's samples."""
    table = narrowed(pd.DataFrame(entry_of(explanation, sample, f"{unit}s", rows)), f"{unit}s")
    ax = bars(
        ax,
        table[unit].tolist(),
        table,
        "score",
        [f"{row[unit]}: {row['score']:.3g}" for _, row in table.iterrows()],
    )
    ax.set_title(f"{unit}s")
    handles, words = direction_key(with_mixed(table))
    ax.legend(
        handles,
        words,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=3,
        fontsize=7,
        borderpad=0,
        borderaxespad=0.3,
        columnspacing=0.3,
        handletextpad=0,
    )
    return ax
