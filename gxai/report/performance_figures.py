"""Figures of how good the models and the explanations are."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gxai.models.registry import short_name
from gxai.report.results import Ranking, Results, metric_of, narrowed
from gxai.report.style import (
    BLUE,
    COLOURS,
    GREY,
    RED,
    axes_or_new,
    classes_along_x,
    label,
    legend_beside,
    styled,
)

_GAPS = {
    "pgi": (RED, "-", "o", "best first (PGI)"),
    "pgr": (GREY, ":", "|", "random (PGR)"),
    "pgu": (BLUE, "--", "s", "worst first (PGU)"),
}


@styled
def confusion(run: Results, *, model: str | None = None, ax: Axes | None = None) -> Axes:
    """Test samples by true and predicted class, shaded by their share of the true class."""
    rows = run.table("predictions").query("split == 'test'").dropna(subset="probability")
    rows = narrowed(rows, "predicted classes", model=model)
    classes = sorted(set(rows["label"]))
    counts = (
        pd.crosstab(rows["label"], rows["predicted"])
        .reindex(index=classes, columns=classes, fill_value=0)
        .to_numpy()
    )
    shares = counts / counts.sum(axis=1, keepdims=True)
    side = min(max(4.7, 0.12 * len(classes)), 0.9 + 0.3 * len(classes))
    ax = axes_or_new(ax, side, side)
    for (row, column), count in np.ndenumerate(counts):
        if count:
            share = shares[row, column]
            ax.bar(column, 1, 1, row - 0.5, color=BLUE, alpha=0.08 + 0.92 * share, linewidth=0)
            size, colour = 8.5 if len(classes) < 15 else 7, "white" if share > 0.6 else "black"
            ax.text(column, row, str(count), ha="center", va="center", size=size, color=colour)
    names, limits = [label(each, 26) for each in classes], (-0.5, len(classes) - 0.5)
    classes_along_x(ax, classes)
    ax.set_yticks(range(len(classes)), names)
    ax.set(
        xlabel="predicted",
        ylabel="true",
        title=short_name(rows["model"].iloc[0]),
        xlim=limits,
        ylim=limits[::-1],
        aspect=1,
    )
    ax.spines[["top", "right"]].set_visible(True)
    return ax


@styled
def gap_curves(
    run: Results,
    *,
    model: str | None = None,
    method: str | None = None,
    unit: str = "gene",
    ax: Axes | None = None,
) -> Axes:
    """The class probability as genes or edges are replaced by the baseline's, as a mean over samples."""
    rows = narrowed(run.table("curves"), "gap curves", unit=unit, method=method, model=model)
    sizes = run.table("classes").set_index(["model", "class"])["n_explained"]
    weights = rows.join(sizes, on=["model", "class"])["n_explained"]
    curves = (
        rows[list(_GAPS)]
        .mul(weights, axis=0)
        .groupby(rows["share"])
        .sum()
        .div(weights.groupby(rows["share"]).sum(), axis=0)
    )
    ax = axes_or_new(ax, 2.3, 1.6)
    for name, (colour, line, _, words) in _GAPS.items():
        ax.plot(100 * curves.index, curves[name], line, color=colour, linewidth=1.6, label=words)
    title = Ranking(*rows.iloc[0][["model", "method"]]).short
    ax.set(
        xlabel=f"{unit}s replaced, %",
        ylabel="probability of the class"
        if metric_of(run).of_classes
        else f"probability of {metric_of(run).group.lower()}",
        title=title,
        xlim=(0, 100),
        ylim=(-0.03, 1.03),
    )
    ax.legend(loc="upper center", bbox_to_anchor=(0.42, -0.3), fontsize=7)
    return ax


@styled
def method_comparison(run: Results, *, ax: Axes | None = None) -> Axes:
    """Each model's methods by their local gaps on genes."""
    rows = narrowed(run.table("metrics").query("unit == 'gene' and scope == 'local'"), "gaps")
    gaps = rows.pivot(index=["model", "method"], columns="metric", values="value").sort_values(
        ["model", "pgi"]
    )
    ax, heights = axes_or_new(ax, 3.6, 0.3 + 0.22 * len(gaps)), np.arange(len(gaps))
    ax.hlines(heights, gaps["pgu"], gaps["pgi"], "0.85", zorder=0)
    points = [
        ax.scatter(gaps[name], heights, 30, colour, marker=marker)
        for name, (colour, _, marker, _) in _GAPS.items()
    ]
    ax.set_yticks(heights, [Ranking(*key).short for key in gaps.index])
    ax.set(xlabel="mean fall in probability", xlim=(-0.02, 1.02), ylim=(-0.7, len(gaps) - 0.3))
    legend_beside(ax, points, [words for *_, words in _GAPS.values()])
    return ax


@styled
def controls(run: Results, *, ax: Axes | None = None) -> Axes:
    """The GNN's lead over each control in performance, with its 95% interval."""
    rows = narrowed(run.table("controls"), "controls")[::-1]
    ax, heights = axes_or_new(ax, 3.2, 1.2), np.arange(len(rows))
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.hlines(heights, rows["low"], rows["high"], BLUE)
    ax.scatter(rows["difference"], heights, 24, BLUE)
    ax.set_yticks(heights, [f"against {name}" for name in rows["control"]])
    ax.set(xlabel=f"the GNN's lead in {metric_of(run).title}", ylim=(-0.6, len(rows) - 0.4))
    return ax


@styled
def roc(run: Results, target: str | None = None, *, model: str | None = None, ax: Axes | None = None) -> Axes:
    """The ROC curve of a class against all other test samples; by default one for each class."""
    rows = narrowed(
        run.table("roc"), "predictions", model=model, **{} if target is None else {"target": target}
    )
    ax = axes_or_new(ax, 1.8, 1.8)
    ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=0.8)
    for (name, own), colour in zip(rows.groupby("class"), cycle(COLOURS)):
        ax.plot(
            own["false_positive"],
            own["true_positive"],
            color=colour,
            label=f"{label(name, 14)}: AUC {own['auc'].iloc[0]:.2f}",
        )
    ax.set(xlabel="1 - specificity", ylabel="sensitivity", xlim=(-0.02, 1), ylim=(0, 1.02), aspect=1)
    ax.legend(
        fontsize=7,
        handlelength=1,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        ncols=1 + rows["class"].nunique() // 15,
    )
    return ax


@styled
def signature_sizes(run: Results, *, ax: Axes | None = None) -> Axes:
    """Held-out performance against the number of genes in a signature, with 95% intervals."""
    rows = run.table("signature_sizes")
    ax, panels, chosen = axes_or_new(ax, 3.0, 1.8), rows[:-1], rows[rows["chosen"]]
    ax.axhline(
        rows["value"].iloc[-1],
        color=GREY,
        linestyle="--",
        linewidth=0.9,
        label=f"all {rows['size'].iloc[-1]:,} genes",
    )
    ax.fill_between(panels["size"], panels["low"], panels["high"], color=BLUE, alpha=0.13, linewidth=0)
    ax.plot(panels["size"], panels["value"], "o-", color=BLUE, markersize=3)
    ax.plot(chosen["size"], chosen["value"], "o", color=RED, label="chosen")
    ax.set(xscale="log", xlabel="genes", ylabel=metric_of(run).title)
    ax.set_xticks(panels["size"], panels["size"], size=7)
    ax.minorticks_off()
    ax.legend(loc="lower right", fontsize=7)
    return ax
