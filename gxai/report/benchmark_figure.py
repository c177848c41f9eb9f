"""A benchmark's figure: a row of panels for each simulation."""

from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gxai.models.registry import MODELS
from gxai.report.style import COLOURS, MARKERS, label, styled
from gxai.trials.entrants import DULL

_PANELS = {
    ("local", "fa"): "Genes, one sample",
    ("global", "fa"): "Genes, prototype",
    ("local", "ea"): "Edges, one sample",
    ("global", "ea"): "Edges, prototype",
}
_WIDTH = 7.2  # inches, a journal's two columns


@styled
def recovery(account: dict[str, Any]) -> Figure:
    summary = pd.DataFrame(account["summary"]).astype({"low": float, "high": float})
    rows = summary[summary["metric"].isin(["fa", "ea"])]
    panels = [key for key in _PANELS if key[1] in set(rows["metric"])] or list(_PANELS)[:1]
    methods = [name for name in account["methods"] if name in set(rows["method"])]
    styles = dict(zip(summary["model"].unique(), zip(cycle(COLOURS), cycle(MARKERS)), strict=False))
    is_learned = {(each["data"], each["model"]): each["above_chance"] for each in account["verdicts"]}
    simulations, pitch = list(account["simulations"]), max(0.16, 0.052 * len(styles))
    figure = Figure((_WIDTH, 0.7 + len(simulations) * (0.62 + pitch * len(methods))), layout="constrained")
    for part, data in zip(figure.subfigures(len(simulations), squeeze=False)[:, 0], simulations, strict=True):
        part.suptitle(label(data, 80), x=0.01, ha="left", fontweight="bold", fontsize=9)
        axes = part.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for ax, (scope, metric) in zip(axes, panels, strict=True):
            panel = rows[(rows["data"] == data) & (rows["scope"] == scope) & (rows["metric"] == metric)]
            for at, (model, (colour, marker)) in enumerate(styles.items()):
                own, offset = panel[panel["model"] == model], 0.8 * ((at + 0.5) / len(styles) - 0.5)
                face = colour if is_learned[data, model] else "white"
                _points(ax, own, methods, offset, color=colour, marker=marker, mfc=face)
            _frame(ax, methods, [account["methods"][name] == DULL for name in methods])
            ax.set_xlabel(f"{_PANELS[scope, metric]} ({metric.upper()}, %)", fontsize=7.5)
    keys = {
        MODELS[name].short if name in MODELS else label(name): (*style, style[0])
        for name, style in styles.items()
    }
    keys |= {} if all(is_learned.values()) else {"no better than chance": ("0.3", "o", "white")}
    handles = [
        Line2D([], [], color=colour, marker=marker, mfc=face, ls="", ms=4.5)
        for colour, marker, face in keys.values()
    ]
    figure.legend(handles, keys, loc="outside lower center", ncols=min(6, len(keys)))
    return figure


def _points(ax: Axes, rows: pd.DataFrame, methods: list[str], offset: float, **style: Any) -> None:
    heights = pd.Index(methods).get_indexer(rows["method"]) + offset
    ax.hlines(heights, 100 * rows["low"].clip(0), 100 * rows["high"].clip(upper=1), style["color"], lw=0.7)
    ax.plot(100 * rows["mean"], heights, ls="", ms=3.2, mew=0.7, **style)


def _frame(ax: Axes, methods: list[str], are_dull: list[bool]) -> None:
    ax.axhspan(len(methods) - sum(are_dull) - 0.5, len(methods) - 0.5, color="0.95", lw=0, zorder=-1)
    ax.hlines(np.arange(len(methods)) + 0.5, -4, 104, "0.88", lw=0.4, zorder=0)
    ax.set(xlim=(-4, 104), xticks=[0, 25, 50, 75, 100], ylim=(max(len(methods), 1) - 0.5, -0.5))
    ax.set_yticks(range(len(methods)), [label(name, 28) for name in methods])
    ax.tick_params(labelsize=7.5, length=2)


@styled
def save(figure: Figure, path: Path) -> None:
    with mpl.rc_context({"pdf.fonttype": 42}):  # journals refuse the default, Type 3
        figure.savefig(path, dpi=200)
