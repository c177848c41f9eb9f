"""Which ranking recovers the planted genes and edges, with default settings.

"full": the presets at full size, on the planted graph.
"many-classes": simu-1 and simu-2 at full size, with the MLP.
"graphs": 5,000 genes, under each recipe of graphs/, and the preset `rewired`.
Seeds start at 0. The defaults were chosen on seeds from 10 up.
"""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import ROOT, parser_for, print_table, results_folder, resumed
from matplotlib.figure import Figure
from peers import rescored, stock_masks, t_statistics
from studies import measured, only, pooled, score_method

import gxai
from gxai.analysis.explained import Explained
from gxai.analysis.fit import Fit, fit_model
from gxai.analysis.measures import measure, pool
from gxai.graph.recipe import as_graph_recipe
from gxai.trials.sources import problem_of

PRESETS = ["simu-a", "simu-b", "simu-c"]
GRAPHS = ["planted", "decoys", "half-missing", "coexpression", "rewiring"]
SETTINGS = {
    "full": [(preset, "planted") for preset in PRESETS],
    "graphs": [*((preset, graph) for preset in PRESETS for graph in GRAPHS), ("rewired", "planted")],
    "many-classes": [("simu-1", "none"), ("simu-2", "none")],
}
SUBSAMPLE = 15  # stock PyG takes seconds per sample
COLUMNS = {
    "accuracy": ("sample", "global", "balanced_accuracy"),
    "Brier": ("sample", "global", "brier"),
    "PGR": ("gene", "local", "pgr"),
    "PGI": ("gene", "local", "pgi"),
    "PGU": ("gene", "local", "pgu"),
    "local FA": ("gene", "local", "fa"),
    "global FA": ("gene", "global", "fa"),
    "edge PGI": ("edge", "local", "pgi"),
    "edge PGU": ("edge", "local", "pgu"),
    "EA": ("edge", "global", "ea"),
    "EA by endpoints": ("edge", "global", "endpoints"),
    "ARI": ("sample", "global", "ari"),
}


def judged(classes: list[Explained], truth) -> pd.DataFrame:
    """The metrics of a ranking that is not meant to find subtypes."""
    return pooled(classes, truth).query("metric != 'ari'")


def without_graph(mlp: Fit, truth) -> Iterator[tuple[str, pd.DataFrame]]:
    def t_test(kinds: pd.Series) -> pd.DataFrame:
        found = measured(mlp, "ig", lambda each: measure(rescored(each, t_statistics(each, kinds)), truth))
        return pool([row for rows in found for row in rows]).query("metric != 'ari'")

    yield "MLP + IG", score_method(mlp, "ig", truth)
    labels, subclasses = mlp.problem.task.outcome, pd.Series(truth.samples)
    yield "limma", t_test(labels)
    if subclasses.nunique() > labels.nunique():
        yield "limma, told the subclasses", t_test(subclasses)


def with_graph(gnn: Fit, truth, n_stock: int) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "GNN + IG", score_method(gnn, "ig", truth)
    yield "GNN + GNNExplainer", score_method(gnn, "gnnexplainer", truth)
    # One subclass only, so that a prototype has all the samples that stock PyG can afford.
    in_first = (pd.Series(truth.samples) == next(iter(truth.subclasses))).to_numpy()
    chosen = np.flatnonzero(gnn.explained & in_first)[:n_stock]
    few = only(gnn, np.isin(np.arange(len(in_first)), chosen))
    for ours in measured(few, "gnnexplainer"):
        stock = stock_masks(gnn.members[0].estimator, ours.parts[0].frame)
        random = np.random.default_rng(gnn.problem.settings.seed)
        noise = (random.random(scores.shape, np.float32) for scores in (ours.genes, ours.edges))
        yield "GNNExplainer, subsample", judged([ours], truth)
        yield "stock PyG, subsample", judged([rescored(ours, *stock)], truth)
        yield "random, subsample", judged([rescored(ours, *noise)], truth)


def measure_setting(preset: str, graph: str, seed: int, size: dict, n_stock: int) -> pd.DataFrame:
    simulation = gxai.simulate_cohort(preset, seed=seed, **size)
    recipe = None if graph == "none" else asdict(as_graph_recipe(ROOT / "graphs" / f"{graph}.toml"))
    problem, found = problem_of(simulation, seed=seed, graph=recipe), []
    if graph in ("planted", "none"):
        found += without_graph(fit_model(problem, "mlp"), simulation.truth)
    if graph != "none":
        found += with_graph(fit_model(problem, "gnn"), simulation.truth, n_stock)
    return pd.concat(table.assign(ranking=name) for name, table in found)


def means(results: pd.DataFrame) -> pd.DataFrame:
    """Percentages, with a row per setting and ranking."""
    endpoints = results.query("metric == 'ea'").assign(
        metric="endpoints", value=lambda t: t["endpoint_baseline"]
    )
    chance = results.dropna(subset="chance").assign(ranking="chance", value=lambda t: t["chance"])
    index = ["preset", "graph", "ranking"]
    long = pd.concat([results, endpoints, chance])
    wide = long.pivot_table("value", index, ["unit", "scope", "metric"], sort=False)
    table = 100 * wide.reindex(columns=list(COLUMNS.values())).set_axis(list(COLUMNS), axis=1)
    settings = list(dict.fromkeys(zip(results["preset"], results["graph"], strict=True)))
    rows = long[index].drop_duplicates().itertuples(index=False, name=None)
    return table.loc[sorted(rows, key=lambda row: settings.index(row[:2]))]


def draw(table: pd.DataFrame, path: Path) -> None:
    styles = {
        "MLP + IG": ("#56B4E9", "s"),
        "GNN + IG": ("#0072B2", "o"),
        "GNN + GNNExplainer": ("#009E73", "D"),
        "stock PyG, subsample": ("#D55E00", "v"),
        "limma": ("#E69F00", "^"),
        "endpoint baseline": ("#CC79A7", "x"),
        "chance": ("black", "|"),
    }
    settings = table.index.droplevel("ranking").unique()
    figure = Figure((10, 1.6 + 0.32 * len(settings)), layout="constrained")
    for axes, metric in zip(figure.subplots(1, 3, sharey=True), ["local FA", "global FA", "EA"], strict=True):
        values = table[metric].unstack("ranking").reindex(settings, columns=list(styles))
        if metric == "EA":
            values["endpoint baseline"] = table["EA by endpoints"].xs("GNN + IG", level="ranking")
        for at, (name, (colour, marker)) in enumerate(styles.items()):
            heights = np.arange(len(settings)) + 0.09 * (at - 3)
            axes.scatter(values[name], heights, 22, colour, marker=marker, label=name)
        axes.set(xlabel=f"{metric}, %", xlim=(-3, 103), ylim=(len(settings) - 0.5, -0.5))
        axes.set_yticks(range(len(settings)), [", ".join(each) for each in settings])
        axes.hlines(np.arange(len(settings)) + 0.5, -3, 103, "0.9", zorder=0)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--parts", nargs="+", choices=list(SETTINGS), default=list(SETTINGS))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    folder = results_folder(arguments)
    for part in arguments.parts:
        size, settings, seeds = {"n_genes": 5000} if part == "graphs" else {}, SETTINGS[part], arguments.seeds
        n_stock = 2 if arguments.quick else SUBSAMPLE
        if arguments.quick:
            size, settings, seeds = (
                {"n_genes": 500, "subclass_size": 25}
                | ({} if part == "many-classes" else {"reference_size": 25}),
                settings[-2:],
                1,
            )
        results = pd.concat(
            resumed(
                folder,
                {"part": part, "preset": preset, "graph": graph, "seed": seed},
                partial(measure_setting, preset, graph, seed, size, n_stock),
            )
            for preset, graph in settings
            for seed in range(seeds)
        )
        print_table(f"{part}: %, mean of {seeds} seeds", means(results))
        if part != "many-classes":
            draw(means(results), folder / f"{part}.png")


if __name__ == "__main__":
    main()
