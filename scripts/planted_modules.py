"""How much of a module planted in real tumours is found, by gxai and by the tests that a user already has.

Each cohort is 200 LumA tumours, of which 120 train. The baselines see those 120 too.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from common import (
    HALLMARK,
    REACTOME,
    STRING,
    brca,
    parser_for,
    part_of,
    print_table,
    results_folder,
    resumed,
    scanb,
)
from scipy import sparse
from studies import measured, study_of

import gxai
from gxai.analysis.fit import Fit, fit_model
from gxai.analysis.measures import pool, recovery
from gxai.core.messages import muted
from gxai.evaluate.agreement import true_genes
from gxai.graph.build import as_gene_sets, as_network
from gxai.validate.gathering import gathering, gathers

BACKGROUNDS = {"BRCA": brca, "SCAN-B": scanb}
MODULES = {
    "40 at 0.5": {},
    "100 at 0.4": {"size": 100, "shift": 0.4},
    "20 at 0.7": {"size": 20, "shift": 0.7},
    "40 scattered": {"scattered": True},
    "half a Hallmark set": {"gene_sets": HALLMARK},
    "half a Reactome set": {"gene_sets": REACTOME},
}
# Each ranking's model, method and settings.
RANKINGS = {
    "GNN + IG": ("gnn", "ig", {}),
    "GNN + GNNExplainer": ("gnn", "gnnexplainer", {}),
    "GNN + IG, relabelled graph": ("gnn", "ig", {"graph": {"relabel": True}}),
    "GNN + IG, no edges": ("gnn", "ig", {"graph": {"missing": 1.0}}),
    "GNN + IG, smoothing": ("gnn", "ig", {"recipe": "smoothing"}),
    "MLP + IG": ("mlp", "ig", {}),
}
RESTART = 0.5


@cache
def luminal(background: str) -> gxai.Dataset:
    data = BACKGROUNDS[background]()
    return part_of(data, np.flatnonzero(data.labels == "LumA"))


def walked(scores: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """A random walk with restart, on the symmetrically normalised graph."""
    links = sparse.csr_array(
        (np.ones(pairs.size), (pairs.ravel(), pairs[:, ::-1].ravel())), (len(scores),) * 2
    )
    scale, spread = 1 / np.sqrt(np.maximum(links.sum(axis=1), 1)), scores
    for _ in range(30):
        spread = RESTART * scores + (1 - RESTART) * scale * (links @ (scale * spread))
    return spread


def baselines(fit: Fit, truth) -> list[dict]:
    seen = ~fit.tested
    task = fit.study.task.take(seen)
    t = task.statistic(fit.study.data.frame.loc[seen, fit.genes].to_numpy(), task.contrasts[0])
    wanted, ties = true_genes(truth.subclasses["case"], fit.genes), np.arange(len(t))
    return [
        {"ranking": "t-test", "fa": wanted.agreement(t**2, ties)},
        {"ranking": "t-test, random walk", "fa": wanted.agreement(walked(t**2, fit.graph.pairs), ties)},
        {"ranking": "chance", "fa": wanted.chance},
    ]


def trial(background: str, module: str, seed: int, priors: dict, n_genes: int | None) -> pd.DataFrame:
    data, design = luminal(background), dict(MODULES[module])
    data = part_of(data, np.sort(np.random.default_rng(seed).permutation(len(data.frame))[:200]))
    prior = (
        {"gene_sets": priors[design.pop("gene_sets")]}
        if "gene_sets" in design
        else {"network": priors[STRING]}
    )
    data = replace(data, frame=data.frame.iloc[:, :n_genes])
    cohort, rows = gxai.simulate_cohort("module", background=data, seed=seed, **design, **prior), []
    for ranking, (model, method, settings) in RANKINGS.items():
        fit = fit_model(study_of(cohort, seed=seed, holdout=0.4, **settings), model)
        found = pool([row for each in measured(fit, method) for row in recovery(each, cohort.truth)])
        found = found.query("scope == 'given'").set_index("metric")
        row = {"ranking": ranking, "accuracy": fit.score, **found["value"]}
        if ranking == "GNN + IG":
            rows += baselines(fit, cohort.truth)
        if ranking in ("GNN + IG", "GNN + IG, relabelled graph") and module.startswith("40"):
            row["gathers"] = float(gathers(gathering(fit.study, model, fit.study.folds.tolist()))[0])
        rows.append(row | {"endpoints": found["endpoint_baseline"].get("ea")})
    return pd.DataFrame(rows)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="from 0; settings were tuned on seeds from 100")
    arguments = parser.parse_args()
    quick, folder = arguments.quick, results_folder(arguments)
    priors = {STRING: as_network(STRING)} | {path: as_gene_sets(path) for path in (HALLMARK, REACTOME)}
    with muted():
        table = pd.concat(
            resumed(
                folder,
                {"background": background, "module": module, "seed": seed},
                partial(trial, background, module, seed, priors, 1000 if quick else None),
            )
            for module in list(MODULES)[: 1 if quick else None]
            for background in list(BACKGROUNDS)[: 1 if quick else None]
            for seed in range(1 if quick else arguments.seeds)
        )
    titles = {"fa": "FA", "ea": "EA", "endpoints": "EA by endpoints", "accuracy": "Balanced accuracy"}
    for background, rows in table.groupby("background"):
        for name, title in (titles | {"gathers": "Share of verdicts that signal gathers"}).items():
            print_table(f"{background}: {title}", rows.pivot_table(name, "ranking", "module", sort=False), 2)


if __name__ == "__main__":
    main()
