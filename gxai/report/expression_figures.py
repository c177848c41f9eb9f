"""Figures of the measured values behind a finding, and the main figure that joins them."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gxai.analysis.tables import holding
from gxai.core.errors import known_names
from gxai.report.finding_figures import bars, direction_key
from gxai.report.lists import pathway_list
from gxai.report.network_figures import module
from gxai.report.results import Results, metric_of, narrowed, of_ranking
from gxai.report.style import COLOURS, INK, axes_or_new, label, legend_beside, styled

COLUMN_WIDTH = 3.5  # inches, or 89 mm
N_PANEL_GENES, N_PANEL_PATHWAYS, N_PANEL_NODES = 12, 5, 14
_MOST_COLUMNS = 300


def _values(run: Results, target: str, rows: int | Sequence[str], **ranking: str | None) -> pd.DataFrame:
    values = run.table("values")
    if isinstance(rows, int):
        rows = (
            narrowed(run.table("genes"), "gene scores", target=target, subtype=0, **ranking)["gene"]
            .head(rows)
            .tolist()
        )
    return values[known_names("leading gene", list(np.ravel(rows)), values.columns)]


@styled
def heatmap(
    run: Results,
    target: str,
    *,
    rows: int | Sequence[str] = 15,
    model: str | None = None,
    method: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A class's best genes in standard deviations, with the samples in order of class."""
    values = _values(run, target, rows, model=model, method=method)[
        :: 1 + len(run.table("values")) // _MOST_COLUMNS
    ]
    return heatmap_of(values, ax)


@styled
def heatmap_of(values: pd.DataFrame, ax: Axes | None) -> Axes:
    """From samples, under their classes, x genes."""
    z = (values - values.mean()) / values.std().replace(0, 1)
    ax = axes_or_new(ax, 3.2, 0.15 * z.shape[1])
    image = ax.imshow(z.T, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto", interpolation="none")
    sizes = values.groupby(level=0, sort=False).size()
    ax.vlines(sizes.cumsum()[:-1] - 0.5, -0.5, z.shape[1] - 0.5, INK, linewidth=0.6)
    is_crowded = sizes.min() / sizes.sum() < 0.022 * max(map(len, sizes.index))
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(
        sizes.cumsum() - sizes / 2 - 0.5, [label(each, 14) for each in sizes.index], size=7, **slant
    )
    ax.set_yticks(range(z.shape[1]), [label(each, 16) for each in z], size=7, style="italic")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    key = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0.2, 0.03, 0.6)), ticks=[-2, 0, 2])
    key.ax.tick_params(labelsize=6.5, length=2)
    key.ax.set_title("z", size=7)
    return ax


@styled
def values_by_class(
    run: Results,
    target: str,
    *,
    rows: int | Sequence[str] = 8,
    model: str | None = None,
    method: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A class's best genes on a log scale: the median of each class, and the range of 90% of its samples."""
    ranges = (
        _values(run, target, rows, model=model, method=method).groupby(level=0).quantile([0.05, 0.5, 0.95])
    )
    genes = [
        {"gene": gene, "ranges": {name: list(own) for name, own in each.groupby(level=0)}}
        for gene, each in ranges.items()
    ]
    return against_ranges(genes, [target], ax)


@styled
def against_ranges(genes: list[dict[str, Any]], first: list[str], ax: Axes | None = None) -> Axes:
    """Each gene's range in each class, and any `value` of one sample. Of many classes, those in `first` are sure to show."""
    known = sorted({name for each in genes for name in each["ranges"]})
    names = sorted(sorted(known, key=lambda name: name not in first)[: len(COLOURS) - 1])
    ax, step = axes_or_new(ax, 2.9, len(genes) * (0.1 + 0.055 * len(names))), 0.75 / max(1, len(names))
    handles = []
    for at, (name, colour) in enumerate(zip(names, cycle(COLOURS))):
        low, middle, high = np.array([each["ranges"].get(name, [np.nan] * 3) for each in genes]).T
        heights = np.arange(len(genes)) + step * (at - (len(names) - 1) / 2)
        ax.hlines(heights, low, high, colour, linewidth=1.6)
        ax.plot(middle, heights, "o", color=colour, markersize=3)
        handles.append(Line2D([], [], color=colour, marker="o", markersize=3))
    words = [label(each, 22) for each in names]
    if own := [(each["value"], at) for at, each in enumerate(genes) if each.get("value") is not None]:
        values, heights = np.array(own).T
        ax.vlines(values, heights - 0.45, heights + 0.45, INK, linewidth=1.8, zorder=3)
        handles, words = (
            [
                *handles,
                Line2D([], [], color=INK, marker="|", markersize=9, markeredgewidth=1.8, linestyle=""),
            ],
            [*words, "this sample"],
        )
    ax.set_yticks(range(len(genes)), [label(each["gene"], 20) for each in genes], size=7.5)
    ax.hlines(
        np.arange(len(genes) - 1) + 0.5, 0, 1, "0.92", linewidth=0.5, transform=ax.get_yaxis_transform()
    )
    ax.set(xlabel="expression, on a log scale", ylim=(len(genes) - 0.5, -0.5))
    legend_beside(ax, handles, words)
    return ax


@styled
def main_figure(run: Results, target: str, *, model: str | None = None, method: str | None = None) -> Figure:
    """A class's first module and best pathways at q < 0.05, and its best genes, 89 mm wide. Text stays editable in the report's copy."""
    model = model or ("gnn" if "gnn" in run.manifest["options"]["models"] else None)
    best = narrowed(run.table("genes"), "gene scores", target=target, model=model, method=method).iloc[0]
    ranking = {"model": best["model"], "method": best["method"]}
    modules = holding(of_ranking(run.table("modules"), **ranking)).loc[
        lambda rows: rows["class"] == best["class"]
    ]
    modules = modules[modules["module"] == modules["module"].min()]
    pathways = pathway_list(run, best["class"], None).head(N_PANEL_PATHWAYS)
    # Each panel's height, and the room below it, in inches.
    sizes = {
        "module": (min(1.9, 0.3 + 0.16 * len(modules)), 0.1),
        "pathways": (0.17 * len(pathways), 0.42),
        "genes": (0.13 * N_PANEL_GENES, 0.5),
    }
    shown = [name for name, rows in zip(sizes, (modules, pathways, [best]), strict=True) if len(rows)]
    figure = Figure((COLUMN_WIDTH, height := 0.25 + sum(0.22 + sum(sizes[name]) for name in shown)))
    top = height
    for letter, name in zip("abc", shown, strict=False):
        title = {
            "module": "Module: " + label(next(iter(modules["name"]), ""), 42),
            "pathways": "Pathways",
            "genes": "Genes",
        }[name]
        figure.text(0.01, (top - 0.15) / height, letter, weight="bold", size=9)
        figure.text(0.06, (top - 0.15) / height, title, size=7.5)
        left, width = {"module": (0.01, 0.98), "pathways": (0.7, 0.27), "genes": (0.23, 0.66)}[name]
        ax = figure.add_axes((left, (top - 0.22 - sizes[name][0]) / height, width, sizes[name][0] / height))
        top -= 0.22 + sum(sizes[name])
        if name == "module":
            module(
                run,
                best["class"],
                number=modules["module"].iloc[0],
                method=best["method"],
                top=N_PANEL_NODES,
                ax=ax,
            )
        elif name == "pathways":
            names = [label(readable(each), 38) for each in pathways["pathway"]]
            bars(ax, names, pathways, "score", list(pathways["leading_genes"])).tick_params(labelsize=6.5)
            ax.xaxis.label.set_fontsize(7)
        else:
            heatmap(run, best["class"], rows=N_PANEL_GENES, **ranking, ax=ax)
    metric, (handles, words) = metric_of(run), direction_key(pathways)
    where = (
        f"in {label(best['class'], 16)}"
        if metric.of_classes
        else f"with {metric.group.format(best['class']).lower()}"
    )
    figure.legend(
        handles,
        [word + f" {where}" * (word != "mixed") for word in words],
        loc="lower center",
        ncols=len(words),
        columnspacing=0.8,
        handletextpad=0.1,
        fontsize=7,
    )
    return figure


def readable(name: str) -> str:
    """MSigDB's capitals are too wide for a column."""
    return (
        name.removeprefix("HALLMARK_").replace("_", " ").lower() if name.isupper() and "_" in name else name
    )
