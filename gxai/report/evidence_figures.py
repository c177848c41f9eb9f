"""Figures of what differs, with no model."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gxai.analysis.tables import records
from gxai.evidence.multiplicity import LEVEL
from gxai.report.style import (
    COLOURS,
    DIRECTIONS,
    GREY,
    MARKERS,
    axes_or_new,
    label,
    legend_beside,
    on_hover,
    styled,
)

_N_GENES = 15
_N_STEPS = 150  # along each axis of the volcano plot; one point of each cell keeps the page small


def expression_of(rows: pd.DataFrame) -> pd.DataFrame:
    """Samples, under their groups and in the table's order, x genes."""
    order = pd.MultiIndex.from_frame(rows[["group", "sample"]].drop_duplicates())
    return rows.pivot(index=["group", "sample"], columns="gene", values="value").reindex(order)


@styled
def volcano(genes: pd.DataFrame) -> Axes:
    """From one comparison's genes, best first."""
    ax, p = axes_or_new(None, 2.9, 2.9), genes["p"]
    effect = "difference" if "difference" in genes else "log2_fold_change"
    genes = genes.assign(
        x=genes[effect], y=-np.log10(p.clip(p[p > 0].min() / 10)), is_called=genes["t_q"] < LEVEL
    )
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
            color=DIRECTIONS[direction] if is_called else GREY,
        )
    taken: list[np.ndarray] = []
    for row, place in zip(records(genes.head(_N_GENES)), cells[["x", "y"]].to_numpy(), strict=False):
        if row["is_called"] and all(
            (np.abs(place - other) > [0.25 * _N_STEPS, 0.05 * _N_STEPS]).any() for other in taken
        ):
            taken.append(place)
            ax.annotate(
                label(row["gene"], 16),
                (row["x"], row["y"]),
                (0, 2),
                textcoords="offset points",
                ha="center",
                size=7,
                style="italic",
            )
    ax.set(xlabel=effect.replace("_", " "), ylabel="-log10 p")
    ax.margins(0.08)
    return ax


@styled
def components(samples: pd.DataFrame) -> Axes:
    ax, handles, names = axes_or_new(None, 2.6, 2.6), [], []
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
    legend_beside(ax, handles, names)
    return ax
