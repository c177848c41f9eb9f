"""The simulated columns of Bontonou et al. (2023): MLP + IG by the paper's recipe, beside the published figures.

Each training has its own cohort, split and start.
"""

import pandas as pd
from common import parser_for, print_table, results_folder

import gxai

ROWS = {
    "Balanced accuracy": ("global", "balanced_accuracy"),
    "Local PGI": ("local", "pgi"),
    "Local PGU": ("local", "pgu"),
    "Local FA": ("local", "fa"),
    "Global PGI": ("global", "pgi"),
    "Global PGU": ("global", "pgu"),
    "Global FA": ("global", "fa"),
    "Random order (PGR)": ("local", "pgr"),
}
PUBLISHED = {
    "simu-a": [100, 94.9, 5.5, 79.9, 92.1, 8.3, 100],
    "simu-b": [100, 97.4, 6.7, 69.1, 96.4, 9.3, 94.6],
    "simu-c": [100, 97.4, 5.7, 67.8, 96.3, 7.7, 90.5],
    "simu-1": [99.9, 98.5, 0.3, 74.2, None, None, 100],
    "simu-2": [99.6, 98.0, 0.2, 46.0, None, None, 87.8],
}
TRAININGS = {"simu-a": 10, "simu-b": 10, "simu-c": 10, "simu-1": 3, "simu-2": 3}
QUICK = {"n_genes": 500, "subclass_size": 20}


def column(results: pd.DataFrame, published: list) -> dict[str, str]:
    values = 100 * results.pivot(index="seed", columns=["scope", "metric"], values="value")
    figures, cells = dict(zip(ROWS, published, strict=False)), {}
    for name, key in ROWS.items():
        if key in values:
            beside = "" if figures.get(name) is None else f" ({figures[name]})"
            cells[name] = f"{values[key].mean():.1f} ± {values[key].std():.1f}{beside}"
    return cells


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--presets", nargs="+", choices=list(PUBLISHED), default=list(PUBLISHED))
    arguments = parser.parse_args()
    folder, size = results_folder(arguments), QUICK if arguments.quick else {}
    columns = {}
    for preset in arguments.presets:
        seeds = 2 if arguments.quick else TRAININGS[preset]
        results = gxai.benchmark(
            preset,
            folder / preset,
            models="mlp",
            methods="ig",
            seeds=seeds,
            n_samples=10_000,
            recipe="paper",
            **size,
        )
        chance = results.query("method == 'random' and metric == 'fa' and scope == 'local'")["value"].mean()
        columns[preset] = column(
            results.query("method in ('ig', 'none') and metric != 'size'"), PUBLISHED[preset]
        )
        columns[preset]["FA of a random order"] = f"{100 * chance:.1f}"
    print_table("Mean ± standard deviation (published), %", pd.DataFrame(columns).rename_axis(""))


if __name__ == "__main__":
    main()
