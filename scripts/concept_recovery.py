"""Whether concepts are the planted subclasses of simu-c at 5,000 genes, for every dictionary; then BRCA's concepts.

Five concepts, on test samples, for the MLP and the GNN. A sample goes to its strongest concept, and a concept is
judged against the subclass that most of its samples have. Seeds start at 0; the defaults were chosen from 100 up.
"""

import tempfile
from functools import partial

import numpy as np
import pandas as pd
from common import HALLMARK, brca, parser_for, print_table, results_folder, resumed
from sklearn.metrics import adjusted_rand_score

import gxai
from gxai.analysis.fit import Fit, fit_model
from gxai.analysis.tables import joined
from gxai.concepts.find import find_concepts
from gxai.concepts.fitting import DICTIONARIES
from gxai.concepts.kept import Banks, Search
from gxai.trials.sources import problem_of

SEARCHES = [
    *(("craft", name, "hidden", None) for name in DICTIONARIES),
    ("cockatiel", "nmf", "hidden", None),
    ("craft", "nmf", "hidden", "pathways"),
    ("ace", "kmeans", "readout", "pathways"),
]
QUALITY = ["stability", "pgi", "global_pgi", "pgr"]


def judged(fit: Fit, search: Search, truth) -> dict:
    banks = [Banks(search, fit.problem.pathways if search.crops else None, {})]
    tables = joined(find_concepts(fit, search, banks))
    samples, genes, quality = (
        tables[f"concept_{name}"].query("`class` == 'case'") for name in ("samples", "genes", "quality")
    )
    tested = fit.problem.data.frame.index[fit.tested]
    strongest = (
        samples[samples["sample"].isin(tested)]
        .pivot(index="sample", columns="concept", values="value")
        .idxmax(axis=1)
    )
    subclasses, shares = strongest.index.map(truth.samples).to_series(strongest.index), []
    for concept, members in subclasses.groupby(strongest):
        true = truth.subclasses[members.mode()[0]].genes
        shares.append(
            genes.loc[genes["concept"] == concept, "gene"].head(len(true)).isin(true).sum() / len(true)
        )
    columns = ["error", "sparsity", "n_dead", "stability", "accuracy_kept", "pgi", "global_pgi", "pgr"]
    return {
        "ARI": adjusted_rand_score(subclasses, strongest),
        "FA": np.mean(shares),
        **quality[columns].iloc[0],
    }


def recovery(seed: int, size: dict, searches: list) -> pd.DataFrame:
    simulation = gxai.simulate_cohort("simu-c", seed=seed, **size)
    problem, rows = problem_of(simulation, seed=seed), []
    for fit in (fit_model(problem, name) for name in ("mlp", "gnn")):
        for method, dictionary, layer, crops in searches:
            search = Search(method, dictionary, 5, layer, crops, None, seed)
            name = f"{method}, {dictionary}" + ", crops" * bool(crops)
            rows.append({"concepts": name, "model": fit.model} | judged(fit, search, simulation.truth))
    return pd.DataFrame(rows)


def breast_cancer() -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        found = gxai.analyse(brca(), folder, pathways=HALLMARK, models=["mlp"], holdout=0.4).concepts(
            n_concepts=3
        )
    concepts = pd.DataFrame(
        {
            "class": each["class"],
            "importance": each["importance"],
            "name": f"{each['name'].removeprefix('HALLMARK_')} ({each['direction']})",
            "genes": ", ".join(gene["gene"] + "↑↓"[gene["direction"] == "down"] for gene in each["genes"]),
        }
        for each in found["concepts"]
    )
    return concepts.merge(pd.DataFrame(found["quality"])[["class", *QUALITY]])


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    folder, seeds, size, searches = results_folder(arguments), range(3), {"n_genes": 5000}, SEARCHES
    if arguments.quick:
        seeds, size, searches = (
            range(1),
            {"n_genes": 300, "subclass_size": 20, "reference_size": 20},
            SEARCHES[-2:],
        )
    results = pd.concat(
        resumed(folder, {"seed": seed}, partial(recovery, seed, size, searches)) for seed in seeds
    )
    means = results.drop(columns=["seed", "model"]).groupby("concepts", sort=False).mean()
    print_table(f"Mean of both models and {len(seeds)} seeds (by chance: ARI 0, FA 0.2)", means, decimals=2)
    print_table(
        "The lowest of those",
        results.groupby("concepts", sort=False)[["ARI", "FA"]].min().head(1),
        decimals=2,
    )
    if not arguments.quick:
        table = resumed(folder, {"cohort": "brca"}, breast_cancer).drop(columns="cohort")
        print_table("BRCA: the MLP's concepts", table.set_index("class").drop(columns=QUALITY), decimals=2)
        print_table("Their quality", table.groupby("class")[QUALITY].first(), decimals=2)


if __name__ == "__main__":
    main()
