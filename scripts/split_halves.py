"""How many of a class's best findings two halves of a cohort share, with no patient in common.

Each half gets a default run with STRING. Pathways are Hallmark's; the rivals' are scored as gxai's are.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from common import (
    HALLMARK,
    STRING,
    brca,
    gbm,
    kirc,
    parser_for,
    part_of,
    print_table,
    results_folder,
    resumed,
)
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import SGDClassifier
from studies import real_study

from gxai.analysis.conduct import explain_fit
from gxai.analysis.fit import Fit, fit_model
from gxai.biology.pathways import RANKS
from gxai.core.messages import muted
from gxai.graph.build import as_gene_sets, as_network
from gxai.tasks.splits import assign_parts

COHORTS = {"BRCA": brca, "GBM": gbm, "KIRC": kirc}
N_GENES, N_PATHWAYS = 100, 5


def best(fit: Fit, scores: np.ndarray) -> dict[str, set]:
    pathways = fit.pathways.roll_up(scores, RANKS)
    return {
        "genes": set(fit.genes[np.argsort(-scores)[:N_GENES]]),
        "pathways": set(fit.pathways.names[np.argsort(-pathways)[:N_PATHWAYS]]),
    }


def findings(study, seed: int) -> dict[tuple[str, int], dict]:
    gnn, mlp = fit_model(study, "gnn"), fit_model(study, "mlp")
    found = {
        (name, key.output): best(gnn, scores)
        for name, fit in (("GNN + IG", gnn), ("MLP + IG", mlp))
        for key, scores in explain_fit(fit, ["ig"], lambda each: each.whole.genes).items()
    }
    whole = study.groundwork(np.ones(len(study.folds), bool))
    rows = (
        pd.DataFrame(whole.rows.numpy(), columns=whole.preprocessor.genes)
        .reindex(columns=gnn.genes, fill_value=0)
        .to_numpy()
    )
    t = pd.DataFrame(whole.evidence(study.task).t, columns=whole.preprocessor.genes)
    t = t.reindex(columns=gnn.genes, fill_value=0).to_numpy()
    degrees = np.bincount(gnn.graph.pairs.ravel(), minlength=len(gnn.genes))
    for contrast in study.task.contrasts:
        found["t", contrast.output] = {
            "t": pd.Series(t[contrast.output], gnn.genes),
            "degree": pd.Series(degrees, gnn.genes),
        }
        net = SGDClassifier(
            "log_loss", penalty="elasticnet", alpha=0.05, class_weight="balanced", random_state=seed
        )
        forest = RandomForestClassifier(200, class_weight="balanced", random_state=seed)
        rivals = {
            "limma": t[contrast.output] ** 2,
            "limma times degree^0.2": np.abs(t[contrast.output]) * (1 + degrees) ** 0.2,
            "elastic net": np.abs(net.fit(rows, contrast.samples).coef_[0]),
            "random forest": forest.fit(rows, contrast.samples).feature_importances_,
        }
        # Ties at 0 must not agree by the order of the file.
        noise = 1e-12 * np.random.default_rng(len(rows) + int(1e6 * abs(rows[0, 0]))).random(rows.shape[1])
        found |= {(name, contrast.output): best(gnn, scores + noise) for name, scores in rivals.items()}
    return found


def shared(read, network, seed: int) -> pd.DataFrame:
    data = read()
    first = assign_parts(data.labels, data.groups, [0.5, 0.5], seed) == 0
    studies = [
        real_study(part_of(data, np.flatnonzero(rows)), network=network, seed=seed, holdout=None)
        for rows in (first, ~first)
    ]
    one, other = (findings(replace(study, pathways=as_gene_sets(HALLMARK)), seed) for study in studies)
    rows, nothing = [], {"genes": set(), "pathways": set()}
    for ranking in dict.fromkeys(name for name, _ in one if name != "t"):
        for contrast in studies[0].task.contrasts:
            a, b = (each.get((ranking, contrast.output), nothing) for each in (one, other))
            row = {"ranking": ranking} | {name: len(a[name] & b[name]) for name in nothing}
            for own, theirs, genes in ((one, other, a["genes"]), (other, one, b["genes"])):
                here, there = own["t", contrast.output], theirs["t", contrast.output]
                signed = (np.sign(here["t"]) * there["t"]).reindex(list(genes))
                row |= {
                    "t": row.get("t", 0) + signed.mean() / 2,
                    "degree": row.get("degree", 0) + np.log1p(here["degree"][list(genes)]).mean() / 2,
                }
            rows.append(row)
    return pd.DataFrame(rows)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--splits", type=int, default=2, help="seeds from 0; settings were tuned on seeds from 100"
    )
    arguments = parser.parse_args()
    folder, network = results_folder(arguments), as_network(STRING)
    readers = {"BRCA": partial(brca, 200)} if arguments.quick else COHORTS
    with muted():
        table = pd.concat(
            resumed(folder, {"cohort": name, "seed": seed}, partial(shared, read, network, seed))
            for name, read in zip(readers, map(cache, readers.values()), strict=True)
            for seed in range(1 if arguments.quick else arguments.splits)
        )
    table["degree"] = np.expm1(table["degree"])
    titles = {
        "t": f"The other half's t for the best {N_GENES} genes",
        "degree": "Their typical degree, as a geometric mean",
        "genes": f"Shared genes, of the best {N_GENES}",
        "pathways": f"Shared pathways, of the best {N_PATHWAYS}",
    }
    for name, title in titles.items():
        print_table(title, table.pivot_table(name, "ranking", "cohort", sort=False), 2)


if __name__ == "__main__":
    main()
