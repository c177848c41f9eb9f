"""Figures of what differs, with no model."""

from collections.abc import Sequence
from itertools import product
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gxai.analysis.tables import records
from gxai.evidence.multiplicity import LEVEL
from gxai.report.style import (
    COLOURS,
    DIRECTIONS,
    DOTS,
    GREY,
    MARKERS,
    PLOT_AREA,
    axes_or_new,
    label,
    legend_beside,
    on_hover,
    styled,
    text_width,
)

_N_EACH_SIDE, _MOST_NAMED, _MOST_JOINED, _SIZE = 8, 40, 4, 7
_SIDES = [(0, 1), (1, 0), (-1, 0), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
_LEADER = {"arrowstyle": "-", "color": GREY, "linewidth": 0.4, "shrinkA": 0, "shrinkB": 1}
_N_STEPS = 150  # along each axis of the volcano plot; one point of each cell keeps the page small


def expression_of(rows: pd.DataFrame) -> pd.DataFrame:
    """Samples, under their groups and in the table's order, x genes."""
    order = pd.MultiIndex.from_frame(rows[["group", "sample"]].drop_duplicates())
    return rows.pivot(index=["group", "sample"], columns="gene", values="value").reindex(order)


@styled
def volcano(genes: pd.DataFrame, effect: str, name: str, compared: str) -> Axes:
    """From one comparison's genes, best first. `effect` is their column to draw, and `name` what it is."""
    ax, p, is_ratio = axes_or_new(None, 3.1, 2.9), genes["p"], effect == "hazard_ratio"
    genes = genes.assign(
        x=np.log2(genes[effect]) if is_ratio else genes[effect],
        y=-np.log10(p.clip(p[p > 0].min() / 10)),
        is_called=genes["t_q"] < LEVEL,
    ).dropna(subset=["x", "y"])
    cells = (
        (genes[["x", "y"]] * _N_STEPS / genes[["x", "y"]].agg(np.ptp).clip(1e-9))
        .round()
        .assign(is_called=genes["is_called"])
    )
    for (is_called, direction), part in genes[~cells.duplicated()].groupby(["is_called", "direction"]):
        ax.plot(
            part["x"],
            part["y"],
            "o",
            markersize=1.8,
            markeredgewidth=0,
            gid=f"{DOTS} 1.8",
            color=DIRECTIONS[direction] if is_called else GREY,
        )
    ax.set(xlabel=f"log2 of the {name}" if is_ratio else name, ylabel="-log10 p")
    ax.set_title(fill(label(compared, 150), 48), size=8)
    ax.margins(0.1)
    best = genes[genes["is_called"]].groupby("direction").head(_N_EACH_SIDE)
    _name_points(ax, best[["x", "y"]].to_numpy(), best["gene"].tolist(), (0, 8), "italic")
    ax.patch.set_gid(
        " ".join(map(str, [PLOT_AREA, *ax.get_xlim(), *ax.get_ylim()]))
    )  # so that a page can mark a gene
    return ax


def _name_points(
    ax: Axes, points: np.ndarray, names: list[str], reaches: Sequence[float], style: str = "normal"
) -> None:
    """Each name goes beside its point, where it covers no other name and no named point. One with no such place is left out."""
    limits, room = (
        np.array([ax.get_xlim(), ax.get_ylim()]),
        np.array(ax.get_window_extent().size) * 72 / ax.figure.dpi,
    )
    places = (points - limits[:, 0]) / np.ptp(limits, axis=1) * room
    taken = [(place, np.full(2, 2.0)) for place in places]  # centres, and half sizes
    for point, place, name in zip(points, places, (label(each, 16) for each in names), strict=True):
        half = np.array([text_width(name, _SIZE) / 2 + 1, _SIZE / 2 + 1])
        for reach, side in product(reaches, _SIDES):
            shift = (half + 2.5 + reach) * side
            is_inside = (place + shift >= half).all() and (place + shift + half <= room + 10).all()
            if is_inside and all(
                (np.abs(place + shift - other) >= half + size).any() for other, size in taken
            ):
                taken.append((place + shift, half))
                ax.annotate(
                    name,
                    point,
                    shift,
                    textcoords="offset points",
                    ha="center",
                    va="center",
                    size=_SIZE,
                    style=style,
                    arrowprops=_LEADER if reach else None,
                )
                break


@styled
def components(samples: pd.DataFrame) -> Axes:
    ax, handles, names = axes_or_new(None, 3.1, 2.9), [], []
    for _, own in samples.sort_values("group", kind="stable").groupby("patient", sort=False):
        if 1 < len(own) <= _MOST_JOINED:
            ax.plot(own["x"], own["y"], color=GREY, linewidth=0.7, zorder=1)
    for at, (name, part) in enumerate(samples.groupby("group")):
        style: dict[str, Any] = {
            "color": COLOURS[at % len(COLOURS)],
            "marker": MARKERS[at % len(MARKERS)],
            "linestyle": "",
        }
        for row in records(part):
            (point,) = ax.plot(row["x"], row["y"], **style)
            on_hover(point, row["sample"])
        handles.append(point)
        names.append(label(name, 26))
    ax.set(
        **{
            f"{axis}label": f"component {at} ({samples[f'{axis}_share'].iloc[0]:.0%})"
            for at, axis in enumerate("xy", 1)
        }
    )
    ax.margins(0.12)
    if len(samples) <= _MOST_NAMED:
        _name_points(ax, samples[["x", "y"]].to_numpy(), samples["sample"].tolist(), (0, 8, 16, 26))
    legend_beside(ax, handles, names)
    return ax
