"""The answer of a run that leads with what differs: a small experiment, a design, or a table of results."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gxai.analysis.tables import EVIDENCE, holding, listed_modules, records
from gxai.evidence.multiplicity import LEVEL
from gxai.io.files import file_names
from gxai.report.expression_figures import heatmap_of
from gxai.report.lists import counted, gene_list, pathway_list, regulator_list
from gxai.report.network_figures import module
from gxai.report.page import Figures
from gxai.report.results import Results, of_ranking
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
from gxai.report.words import caveats

_N_GENES, _N_NAMED, _N_MODULES, _MOST_DRAWN = 15, 6, 3, 12
_N_STEPS = 150  # along each axis of the volcano plot; one point of each cell keeps the page small


def evidence_part(run: Results, figures: Figures) -> dict[str, Any]:
    samples = run.table("components")
    drawn = len(samples) and figures.add(
        "components", "The samples' principal components", components(samples)
    )
    return {"answers": _answers(run, figures), "caveats": caveats(run), "components": drawn}


def _answers(run: Results, figures: Figures) -> list[dict[str, Any]]:
    comparisons, found = run.table("comparisons"), []
    stems, shown = file_names(comparisons["class"].tolist()), run.table("expression")
    for at, (name, meaning) in enumerate(zip(comparisons["class"], comparisons["meaning"], strict=True)):
        genes, pathways = gene_list(run, name), pathway_list(run, name, None)
        modules = of_ranking(run.table("modules"), EVIDENCE, EVIDENCE).loc[lambda rows: rows["class"] == name]  # noqa: B023
        answer: dict[str, Any] = {
            "title": name,
            "meaning": meaning,
            "genes": records(genes.head(_N_GENES)),
            "named_genes": records(genes[genes["t_q"] < LEVEL].head(_N_NAMED)),
            "pathways": records(pathways),
            "regulators": records(regulator_list(run, name)),
            "modules": listed_modules(holding(modules))[:_N_MODULES],
            "n_by_chance": modules["module"].nunique() - holding(modules)["module"].nunique(),
            "counts": counted(run, name),
            "figures": {},
        }
        drawn = {}
        if genes["p"].notna().any() and at < _MOST_DRAWN:
            drawn["volcano"] = f"Every gene; those in colour have q < {LEVEL}", volcano(genes)
        if len(shown) and len(genes) and at < _MOST_DRAWN:
            values = expression_of(shown)
            best = [gene for gene in genes["gene"].head(2 * _N_GENES) if gene in values]
            drawn["heatmap"] = (
                "The genes with the largest t, in standard deviations from each one's mean",
                heatmap_of(values[best], None),
            )
        for kind, (caption, ax) in drawn.items():
            answer["figures"][caption] = figures.add(f"{kind}-{stems[name]}", f"{name}: {caption}", ax)
        for each in answer["modules"] if at < _MOST_DRAWN else ():
            ax = module(run, name, number=each["module"], method=EVIDENCE)
            each["svg"] = figures.add(
                f"differing-module-{stems[name]}.{each['module']}",
                f"{name}: module {each['module']}, {each['name']}",
                ax,
            )
        found.append(answer)
    return found


def expression_of(rows: pd.DataFrame) -> pd.DataFrame:
    """Samples, under their groups and in the table's order, x genes."""
    order = pd.MultiIndex.from_frame(rows[["group", "sample"]].drop_duplicates())
    return rows.pivot(index=["group", "sample"], columns="gene", values="value").reindex(order)


@styled
def volcano(genes: pd.DataFrame) -> Axes:
    """From one comparison's genes, best first."""
    ax, p = axes_or_new(None, 2.9, 2.9), genes["p"]
    genes = genes.assign(
        x=genes["log2_fold_change"], y=-np.log10(p.clip(p[p > 0].min() / 10)), is_called=genes["t_q"] < LEVEL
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
    ax.set(xlabel="log2 fold change", ylabel="-log10 p")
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
