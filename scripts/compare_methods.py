"""Every registered method, with its default settings, on both models.

"simulated": simu-a at 1,000 and 5,000 genes, by FA and the gaps.
"brca": breast cancer subtypes with Hallmark, by the gaps.
"pairs": the second-order ranking on the preset `rewired`.
To keep the slow methods affordable, a random part of the test samples is explained. Seeds start at 0.
"""

from functools import partial

import numpy as np
import pandas as pd
from common import HALLMARK, brca, parser_for, print_table, results_folder, resumed
from studies import measured, only, pooled, real_study

import gxai
from gxai.analysis.fit import fit_model
from gxai.analysis.problem import Problem
from gxai.attribute.registry import METHODS
from gxai.io.priors.sources import as_gene_sets
from gxai.trials.sources import problem_of

COLUMNS = {
    "local pgi": "PGI",
    "local pgr": "PGR",
    "local pgu": "PGU",
    "local fa": "local FA",
    "global fa": "global FA",
}


def every_method(problem: Problem, truth, n_samples: int) -> pd.DataFrame:
    tested = np.flatnonzero(problem.unseen[0] & (problem.task.outcome != problem.settings.reference))
    few = np.isin(np.arange(len(problem.folds)), np.random.default_rng(0).permutation(tested)[:n_samples])
    models, rows = [only(fit_model(problem, name), few) for name in ("mlp", "gnn")], []
    for method in METHODS:
        for fit in (each for each in models if problem.settings.suitable([method], each.model)):
            classes = measured(fit, method)
            metrics = pooled(classes, truth).query("unit == 'gene'")
            values = 100 * metrics.set_index(metrics["scope"] + " " + metrics["metric"])["value"]
            seconds = sum(part.seconds for each in classes for part in each.parts) / fit.explained.sum()
            row = {name: values[key] for key, name in COLUMNS.items() if key in values}
            rows.append({"method": method, "model": fit.model} | row | {"ms": 1000 * seconds})
    return pd.DataFrame(rows)


def simulated(size: dict, seed: int, n_samples: int) -> pd.DataFrame:
    simulation = gxai.simulate_cohort("simu-a", seed=seed, **size)
    return every_method(problem_of(simulation, seed=seed), simulation.truth, n_samples)


def breast_cancer(quick: bool) -> pd.DataFrame:
    data, sets = brca(150 if quick else None), as_gene_sets(HALLMARK)
    return every_method(real_study(data, sets), None, 2 if quick else 80)


def pairs(size: dict, seed: int) -> pd.DataFrame:
    simulation = gxai.simulate_cohort("rewired", seed=seed, **size)
    training, test = simulation.data.split(seed=seed)
    model = gxai.GNNClassifier(gene_sets=simulation.groups, network=simulation.network, random_state=seed)
    model.fit(training.frame, training.labels)
    cases = test.frame[(test.labels == "case") & (model.predict(test.frame) == "case")][:50]
    ranking = gxai.pathway_interactions(model, cases, simulation.groups, reference="reference")
    owner = {gene: name for name, genes in simulation.groups.items() for gene in genes}
    planted = {
        (owner[first], owner[second]) for first, second in simulation.truth.subclasses["subclass_1"].edges
    }
    best = set(ranking.head(len(planted))[["first", "second"]].itertuples(index=False, name=None))
    return pd.DataFrame(
        [{"planted pairs": len(planted), "among as many best": len(best & planted), "of": len(ranking)}]
    )


def side_by_side(results: pd.DataFrame) -> pd.DataFrame:
    means = results.drop(columns=["part", "seed"]).groupby(["method", "model"], sort=False).mean()
    return means.groupby("method", sort=False).agg(
        lambda values: " / ".join(f"{value:.1f}" for value in values)
    )


def main() -> None:
    parser = parser_for(__doc__)
    parts = ["simulated", "brca", "pairs"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    folder, quick = results_folder(arguments), arguments.quick
    seeds, small = range(1 if quick else 3), {"n_genes": 100, "subclass_size": 40, "reference_size": 40}
    if "simulated" in arguments.parts:
        for size in [small] if quick else [{"n_genes": 1000}, {"n_genes": 5000}]:
            results = pd.concat(
                resumed(
                    folder,
                    {"part": size["n_genes"], "seed": seed},
                    partial(simulated, size, seed, 2 if quick else 40),
                )
                for seed in seeds
            )
            print_table(f"{size['n_genes']:,} genes: MLP / GNN, % (FA by chance: 20)", side_by_side(results))
    if "brca" in arguments.parts:
        results = resumed(folder, {"part": "brca", "seed": 0}, partial(breast_cancer, quick))
        print_table("BRCA: MLP / GNN, %", side_by_side(results))
    if "pairs" in arguments.parts:
        found = (
            resumed(folder, {"part": "pairs", "seed": seed}, partial(pairs, small if quick else {}, seed))
            for seed in seeds
        )
        print_table("Pairs of pathways", pd.concat(found).drop(columns="part").set_index("seed"))


if __name__ == "__main__":
    main()
