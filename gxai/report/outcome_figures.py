"""Figures of held-out predictions of a number, and of survival."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from gxai.core.errors import InputError
from gxai.models.registry import short_name
from gxai.report.account import Account
from gxai.report.results import Results, narrowed
from gxai.report.style import BLUE, GREY, RED, axes_or_new, label, styled
from gxai.report.words import interval, listed

_COLOURS = {"low": BLUE, "middle": GREY, "high": RED}


def _held_out(run: Results, model: str | None, metric: str, what: str) -> tuple[pd.DataFrame, str]:
    """The model's predictions, and a title with its performance."""
    performance = narrowed(run.table("performance"), "predictions", model=model).iloc[0]
    if performance["metric"] != metric:
        raise InputError(f"This figure is for a run that predicts {what}.")
    rows = narrowed(run.table("predictions").query("split == 'test'"), "predictions", model=model)
    title = f"{short_name(performance['model'])}: {'R²' if metric == 'r2' else 'C'} = {interval(performance)}"
    return rows.astype({"label": float}), title


@styled
def predicted_against_observed(run: Results, *, model: str | None = None, ax: Axes | None = None) -> Axes:
    """Each test sample's predicted number against its observed one."""
    rows, title = _held_out(run, model, "r2", "a number")
    ax, is_many = axes_or_new(ax, 2.3, 2.3), len(rows) > 2000
    ax.axline((rows["label"].mean(),) * 2, slope=1, color=GREY, linewidth=0.8, linestyle=":")
    ax.scatter(rows["label"], rows["value"], 10, BLUE, alpha=0.6, linewidths=0, rasterized=is_many)
    name = label(Account.of(run).outcome or "value", 24)
    ax.set(xlabel=f"observed {name}", ylabel=f"predicted {name}", title=title)
    return ax


@styled
def survival(
    run: Results, *, model: str | None = None, group: str | None = None, ax: Axes | None = None
) -> Axes:
    """Kaplan-Meier curves of the thirds of test patients by predicted risk, with 95% bands and numbers at risk."""
    rows, title = _held_out(run, model, "c_index", "survival")
    account = Account.of(run)
    thirds, options = account.risk_groups(rows["model"].iloc[0]), account.options
    ax, event = axes_or_new(ax, 3.3, 2.0), options["survival"].get("event")
    ax.set(
        xlim=(0, thirds.times[-1]),
        xticks=thirds.times,
        ylim=(0, 1.02),
        title=title,
        xlabel=label(f"{thirds.unit} (from {thirds.column})" if thirds.unit else thirds.column, 60),
        ylabel=f"share without the event\n({label(event, 30)})" if event else "share without the event",
    )

    def write(line: int, time: float, text: object, shift: float = 0, **style: Any) -> None:
        place: dict[str, Any] = {
            "xycoords": ax.get_xaxis_transform(),
            "textcoords": "offset points",
            "annotation_clip": False,
        }
        ax.annotate(str(text), (time, 0), (shift, -40 - 11 * line), size=7.5, **place | style)

    write(0, 0, "at risk", -14, ha="right")
    for line, (name, own) in enumerate(thirds.groups.items(), 1):
        curve, colour = thirds.curve(name), _COLOURS[name]
        words = f"{name} risk: {own['event'].sum():,.0f} events in {len(own):,} patients"
        words += " (this patient's)" if name == group else ""
        ax.step(
            curve.index,
            curve["survival"],
            where="post",
            color=colour,
            linewidth=2.8 if name == group else 1.2,
            label=words,
        )
        ax.fill_between(
            curve.index, curve["low"], curve["high"], step="post", color=colour, alpha=0.13, linewidth=0
        )
        censored = curve.loc[np.unique(own.loc[own["event"] == 0, "time"]), "survival"]
        ax.plot(censored, "|", color=colour, markersize=3, markeredgewidth=0.4)
        write(line, 0, name, -14, ha="right", color=colour)
        for time in thirds.times:
            write(line, time, (own["time"] >= time).sum(), ha="center", color=colour)
    sources = label(listed(["genes", *options["adjust"]]), 60)
    key = ax.legend(
        title=f"thirds by the risk from {sources}",
        title_fontsize=7.5,
        fontsize=7.5,
        alignment="left",
        loc="upper left",
        borderaxespad=0,
        borderpad=0,
    )
    key.set_bbox_to_anchor((0, 0), offset_copy(ax.transAxes, ax.get_figure(root=True), y=-84, units="points"))
    return ax
