"""The default GNN on real cohorts with STRING: its accuracy, what its edges are worth, and BRCA's modules."""

from dataclasses import replace
from functools import cache, partial

import pandas as pd
from common import (
    HALLMARK,
    STRING,
    blood,
    brca,
    gbm,
    kirc,
    leukaemia,
    parser_for,
    print_table,
    results_folder,
    resumed,
)
from studies import measured, real_study

from gxai.analysis.describe import describe
from gxai.analysis.fit import fit_model
from gxai.analysis.measures import pool
from gxai.core.messages import muted
from gxai.graph.build import as_gene_sets, as_network

COHORTS = {"BRCA": brca, "KIRC": kirc, "GBM": gbm, "leukaemia": leukaemia, "blood cells": blood}
MARKERS = {"Her2": {"ERBB2", "GRB7"}, "Basal": {"ESR1", "FOXA1"}}


def accuracies(read, network, seed: int) -> pd.DataFrame:
    study = real_study(read(), network=network, seed=seed, holdout=None)
    scores = {model: fit_model(study, model).score for model in ("gnn", "linear")}
    return pd.DataFrame([scores | {"chance": study.task.chance}])


def links(read, network, seed: int) -> pd.DataFrame:
    study = real_study(read(), network=network, seed=seed, holdout=0.4)
    fit = fit_model(replace(study, pathways=as_gene_sets(HALLMARK)), "gnn")
    described = measured(fit, "ig", partial(describe, truth=None))
    gaps = pool([row for each in described for row in each.measures]).query(
        "unit == 'edge' and scope == 'local'"
    )
    modules = pd.concat(part for each in described for part in each.parts["modules"]).query("module <= 3")
    members = modules.groupby(["class", "module"])["gene"].agg(set)
    found = {
        f"{name}: {' and '.join(sorted(genes))} in one of the first three modules": float(
            any(genes <= each for each in members.get(name, ()))
        )
        for name, genes in MARKERS.items()
    }
    return pd.DataFrame([{f"edge {row.metric.upper()}": row.value for row in gaps.itertuples()} | found])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="from 0; settings were tuned on seeds from 100")
    arguments = parser.parse_args()
    folder, network = results_folder(arguments), as_network(STRING)
    readers = {"BRCA": partial(brca, 150)} if arguments.quick else COHORTS
    readers = {name: cache(read) for name, read in readers.items()}
    seeds = range(1 if arguments.quick else arguments.seeds)
    with muted():
        scores = pd.concat(
            resumed(folder, {"cohort": name, "seed": seed}, partial(accuracies, read, network, seed))
            for name, read in readers.items()
            for seed in seeds
        )
        on_brca = pd.concat(
            resumed(folder, {"seed": seed}, partial(links, readers["BRCA"], network, seed)) for seed in seeds
        )
    print_table("Balanced accuracy", scores.drop(columns="seed").groupby("cohort", sort=False).mean(), 3)
    print_table("BRCA, by IG", on_brca.drop(columns="seed").mean().to_frame("mean"), 3)


if __name__ == "__main__":
    main()
