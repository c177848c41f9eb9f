"""The time and peak memory of whole commands, each in a process of its own, as the data grows."""

import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd
from common import command, parser_for, print_table, results_folder, resumed

import gxai

# Samples, genes, classes, and random edges for each true one. The first is what ten times as much is compared with.
SIZES = [(300, 2000, 2, 0), (3000, 2000, 2, 0), (300, 2000, 2, 9)]


def run_and_explain(folder: Path, *arguments: object) -> pd.DataFrame:
    run = command("run", *arguments, "--out", folder)
    sample = gxai.load(folder).table("predictions").query("split == 'test'")["sample"].iloc[-1]
    explain = command("explain", folder, "--sample", sample)
    columns = ["run, s", "run, MB", "explain, s", "explain, MB", "report, MB"]
    report = (folder / "report.html").stat().st_size / 1e6
    return pd.DataFrame([[*run, *explain, report]], columns=columns)


def simulated(model: str, n_samples: int, n_genes: int, n_classes: int, decoys: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        folder, sizes = Path(name), ("--n-subclasses", n_classes, "--subclass-size", n_samples // n_classes)
        command("simulate", "simu-a", "--out", folder, "--n-genes", n_genes, *sizes, "--reference-size", 0)
        inputs = folder / "expression.h5ad", "--label-column", "class", "--gene-sets", folder / "groups.gmt"
        (folder / "graph.toml").write_text(f"decoys = {decoys}")
        return run_and_explain(folder / "run", *inputs, "--graph", folder / "graph.toml", "--model", model)


def coexpression(n_genes: int) -> pd.DataFrame:
    """The search alone, which is the one step that grows with the square of the genes."""
    import torch

    from gxai.graph.correlation import profiles_of, strongest_pairs

    profiles, start = profiles_of(torch.randn(720, n_genes)), time.perf_counter()
    strongest_pairs(profiles, 10)
    return pd.DataFrame({"s": [time.perf_counter() - start]})


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    folder, quick = results_folder(arguments), arguments.quick
    works = {
        f"{model}: {n} samples x {genes} genes, {1 + decoys} times the edges": partial(
            simulated, model, n, genes, classes, decoys
        )
        for model in ("gnn", "gcn")
        for n, genes, classes, decoys in ([(40, 100, 2, 0)] if quick else SIZES)
    }
    table = pd.concat(resumed(folder, {"data": name}, work) for name, work in works.items())
    print_table("Default settings", table.set_index("data"))
    sizes = [100] if quick else [5000, 50_000]
    table = pd.concat(resumed(folder, {"genes": size}, partial(coexpression, size)) for size in sizes)
    print_table("The co-expression search, on 720 training samples", table.set_index("genes"))


if __name__ == "__main__":
    main()
