"""Figures of the measured values behind a finding, and the main figure that joins them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gxai.core.errors import known_names
from gxai.report.account import Account
from gxai.report.finding_figures import bars, direction_key
from gxai.report.findings import Findings
from gxai.report.network_figures import label_positions, module_parts, network
from gxai.report.results import Ranking, Results, narrowed, side_names
from gxai.report.style import BLUE, COLOURS, INK, RED, axes_or_new, label, legend_beside, readable, styled
from gxai.tasks.metrics import METRICS

COLUMN_WIDTH = 3.5  # inches, or 89 mm
_MODULE_WIDTH, _N_SHADES = 3.4, 21
N_PANEL_GENES, N_PANEL_PATHWAYS, N_PANEL_NODES = 12, 5, 14
_SIDE_COLOURS = {
    name: colour for each in METRICS.values() for name, colour in zip(each.sides, (RED, BLUE), strict=False)
}


def _values(run: Results, target: str, rows: int | Sequence[str], **ranking: str | None) -> pd.DataFrame:
    values = run.table("values")
    if isinstance(rows, int):
        rows = (
            narrowed(run.table("genes"), "gene scores", target=target, subtype=0, **ranking)["gene"]
            .head(rows)
            .tolist()
        )
    values = values[known_names("leading gene", list(np.ravel(rows)), values.columns)]
    return values.rename(index=side_names(run), level=0)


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
    """A class's best genes in standard deviations, with all samples in order of class."""
    return heatmap_of(_values(run, target, rows, model=model, method=method), ax)


@styled
def heatmap_of(values: pd.DataFrame, ax: Axes | None, *, is_named: bool = False) -> Axes:
    """From samples, under their classes, x genes. Named samples have their classes above them."""
    z = (values - values.mean()) / values.std().replace(0, 1)
    ax = axes_or_new(ax, 3.2, 0.15 * z.shape[1])
    image = ax.imshow(
        z.T,
        cmap=colormaps["RdBu_r"].resampled(_N_SHADES),
        vmin=-2.5,
        vmax=2.5,
        aspect="auto",
        interpolation="none",
    )
    sizes = values.groupby(level=0, sort=False).size()
    ax.vlines(sizes.cumsum()[:-1] - 0.5, -0.5, z.shape[1] - 0.5, INK, linewidth=0.6)
    lengths = sizes.index.to_series().str.len().clip(upper=18)
    is_crowded = ((sizes + sizes.shift()) / sizes.sum() < 0.026 * (lengths + lengths.shift())).any()
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    of_classes = ax.secondary_xaxis("top") if is_named else ax
    if is_named:
        slant |= {"ha": "left"} if slant else {}
        ax.set_xticks(range(len(z)), [label(name, 20) for _, name in z.index], size=7, rotation=90)
    of_classes.set_xticks(
        sizes.cumsum() - sizes / 2 - 0.5, [label(each, 18) for each in sizes.index], size=7, **slant
    )
    of_classes.tick_params(length=0)
    ax.set_yticks(range(z.shape[1]), [label(each, 16) for each in z], size=7, style="italic")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    key = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0.2, 0.03, 0.6)), ticks=[-2, 0, 2])
    key.ax.tick_params(labelsize=7, length=2)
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
    for at, name in enumerate(names):
        colour = _SIDE_COLOURS[name] if set(known) <= set(_SIDE_COLOURS) else COLOURS[at]
        low, middle, high = np.array([each["ranges"].get(name, [np.nan] * 3) for each in genes]).T
        heights = np.arange(len(genes)) + step * (at - (len(names) - 1) / 2)
        ax.hlines(heights, low, high, colour, linewidth=1.6)
        ax.plot(middle, heights, "o", color=colour, markersize=3)
        handles.append(Line2D([], [], color=colour, marker="o", markersize=3))
    words = [label(each, 22) for each in names]
    if own := [(each["value"], at) for at, each in enumerate(genes) if each.get("value") is not None]:
        values, heights = np.array(own).T
        ax.vlines(values, heights - 0.45, heights + 0.45, INK, linewidth=1.8, zorder=3)
        handles.append(Line2D([], [], color=INK, marker="|", markersize=9, markeredgewidth=1.8, linestyle=""))
        words.append("this sample")
    ax.set_yticks(range(len(genes)), [label(each["gene"], 20) for each in genes], size=7.5)
    ax.hlines(
        np.arange(len(genes) - 1) + 0.5, 0, 1, "0.92", linewidth=0.5, transform=ax.get_yaxis_transform()
    )
    ax.set(xlabel="expression, on a log scale", ylim=(len(genes) - 0.5, -0.5))
    legend_beside(ax, handles, words)
    return ax


def shown_genes(found: Findings, count: int) -> list[str]:
    """The best that hold, of those whose values are at hand."""
    genes = found.held["gene"]
    return genes[genes.isin(found.run.table("values").columns)].head(count).tolist()


@styled
def main_figure(run: Results, target: str, *, model: str | None = None, method: str | None = None) -> Figure:
    """What holds of a class's first module, best pathways and best genes, 89 mm wide. Text stays editable in the report's copy."""
    run = Account.of(run)
    model = model or next(iter(run.graph_models), None)
    best = narrowed(run.table("genes"), "gene scores", target=target, model=model, method=method).iloc[0]
    found = run.findings(best["class"], Ranking(best["model"], best["method"]))
    pathways, genes = found.pathways.head(N_PANEL_PATHWAYS), shown_genes(found, N_PANEL_GENES)
    # Each panel's title, and in inches its left edge, its width, its height and the room below it.
    panels: dict[str, tuple] = {}
    for first in found.modules[:1]:
        parts = module_parts(run, found.name, first["module"], best["model"], best["method"], N_PANEL_NODES)
        height = label_positions(parts, 72 * _MODULE_WIDTH)[2][1] / 72
        panels["module"] = f"Module: {label(readable(first['name']), 48)}", 0.05, _MODULE_WIDTH, height, 0.05
    if len(pathways):
        panels["pathways"] = "Pathways that differ", 2.55, 0.85, 0.17 * len(pathways), 0.42
    title = "Genes" if genes else "Genes: none holds against chance"
    genes = genes or found.genes["gene"].head(N_PANEL_GENES).tolist()
    panels["genes"] = title, 0.85, 2.27, 0.13 * len(genes), 0.5
    figure = Figure((COLUMN_WIDTH, top := 0.25 + sum(0.22 + sum(each[3:]) for each in panels.values())))
    whole, axes = np.array([COLUMN_WIDTH, top] * 2), {}
    for letter, (name, (title, left, width, height, below)) in zip("abc", panels.items(), strict=False):
        figure.text(0.01, (top - 0.15) / whole[1], letter, weight="bold", size=9)
        figure.text(0.06, (top - 0.15) / whole[1], title, size=7.5)
        axes[name] = figure.add_axes(tuple(np.array([left, top - 0.22 - height, width, height]) / whole))
        top -= 0.22 + height + below
    if "module" in axes:
        network(parts, axes["module"])
    if "pathways" in axes:
        names = [label(readable(each), 38) for each in pathways["pathway"]]
        bars(axes["pathways"], names, pathways, "score", list(pathways["leading_genes"])).tick_params(
            labelsize=7
        )
        axes["pathways"].set_xlabel("score", size=7)
    heatmap(run, found.name, rows=genes, ax=axes["genes"])
    where = f"in {label(found.name, 16)}" if run.of_classes else f"with {run.metric.group.lower()}"
    handles, words = direction_key(pathways)
    words = [word if word == "mixed" else f"{word} {where}" for word in words]
    figure.legend(
        handles, words, loc="lower center", ncols=len(words), columnspacing=0.3, handletextpad=0, fontsize=7
    )
    return figure
