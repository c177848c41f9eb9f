"""Figures of held-out predictions of a number, and of survival."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gxai.core.errors import InputError
from gxai.report.results import Results, narrowed
from gxai.report.style import BLUE, GREY, RED, axes_or_new, styled

_GROUPS = {"low": BLUE, "middle": GREY, "high": RED}


def _held_out(run: Results, model: str | None, metric: str, what: str) -> tuple[pd.DataFrame, str]:
    """The model's predictions, and a title with its performance."""
    performance = narrowed(run.table("performance"), "predictions", model=model).iloc[0]
    if performance["metric"] != metric:
        raise InputError(f"This figure is for a run that predicts {what}.")
    rows = narrowed(run.table("predictions").query("split == 'test'"), "predictions", model=model)
    title = "{model}: {} = {value:.2f} ({low:.2f} to {high:.2f})".format(
        "R²" if metric == "r2" else "C", **performance
    )
    return rows.astype({"label": float}), title


@styled
def predicted_against_observed(run: Results, *, model: str | None = None, ax: Axes | None = None) -> Axes:
    """Each test sample's predicted number against its observed one."""
    rows, title = _held_out(run, model, "r2", "a number")
    ax, is_many = axes_or_new(ax, 2.3, 2.3), len(rows) > 2000
    ax.axline((rows["label"].mean(),) * 2, slope=1, color=GREY, linewidth=0.8, linestyle=":")
    ax.scatter(rows["label"], rows["value"], 10, BLUE, alpha=0.6, linewidths=0, rasterized=is_many)
    ax.set(xlabel="observed", ylabel="predicted", title=title)
    return ax


@styled
def survival(run: Results, *, model: str | None = None, ax: Axes | None = None) -> Axes:
    """Kaplan-Meier curves of the thirds of test samples by predicted risk, with 95% bands and numbers at risk."""
    from lifelines import KaplanMeierFitter

    rows, title = _held_out(run, model, "c_index", "survival")
    ax, thirds = axes_or_new(ax, 3.0, 2.0), pd.qcut(rows["value"].rank(method="first"), 3, list(_GROUPS))
    ax.set(
        xlim=(0, end := rows["label"].max()),
        ylim=(0, 1.02),
        title=title,
        xlabel="time",
        ylabel="share without the event",
    )
    ax.locator_params(axis="x", nbins=5)
    times = ax.get_xticks()[ax.get_xticks() <= end]

    def write(line: int, time: float, text: object, shift: float = 0, **style: object) -> None:
        place = {
            "xycoords": ax.get_xaxis_transform(),
            "textcoords": "offset points",
            "annotation_clip": False,
        }
        ax.annotate(str(text), (time, 0), (shift, -40 - 11 * line), size=7.5, **place | style)  # type: ignore[arg-type]

    write(0, 0, "at risk", -14, ha="right")
    for line, (name, colour) in enumerate(_GROUPS.items(), 1):
        own = rows[thirds == name]
        curve = KaplanMeierFitter().fit(own["label"], own["event"])
        ax.step(
            curve.timeline,
            curve.survival_function_.iloc[:, 0],
            where="post",
            color=colour,
            linewidth=1.3,
            label=f"{name} risk",
        )
        low, high = curve.confidence_interval_.to_numpy().T
        ax.fill_between(
            curve.timeline,
            low,
            high,
            step="post",
            color=colour,
            alpha=0.13,
            linewidth=0,
        )
        censored = np.unique(own.loc[own["event"] == 0, "label"])
        ax.plot(
            censored,
            curve.survival_function_at_times(censored),
            "|",
            color=colour,
            markersize=3,
            markeredgewidth=0.4,
        )
        write(line, 0, name, -14, ha="right", color=colour)
        for time in times:
            write(line, time, (own["label"] >= time).sum(), ha="center", color=colour)
    ax.legend(loc="best", fontsize=7)
    return ax
