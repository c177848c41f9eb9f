"""Patients who differ from each other: does each one's explanation find their own genes?

"routes", "patches" and "private" are planted in 400 LumA tumours, of which 300 train, with STRING as the graph.
"amplicons" are glioblastomas with PDGFRA, CDK4, MDM2 or MDM4 amplified, in 4 folds, with each gene linked to the
next three on its chromosome. Their truth is from DNA.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import torch
from common import DATA, parser_for, part_of, print_table, results_folder, resumed
from planted_modules import luminal
from sklearn.metrics import roc_auc_score
from studies import real_study

import gxai
from gxai.analysis.fit import Fit, fit_model
from gxai.core.messages import muted
from gxai.models.groundwork import robust_moments
from gxai.models.sparse import SparseRows
from gxai.probes.choice import probe_of
from gxai.trials.sources import problem_of

KINDS = ["private", "patches", "routes", "amplicons"]
DRIVERS, NEAR = ["PDGFRA", "CDK4", "MDM2", "MDM4"], 2_000_000
CASE = {"target": "case", "reference": "reference"}


def planted(kind: str, seed: int, quick: bool):
    """The study; each case's true genes; and how many of their best genes are judged."""
    data, network = luminal("BRCA")
    data = part_of(
        data, np.sort(np.random.default_rng(seed).permutation(len(data.frame))[: 100 if quick else 400])
    )
    cohort = gxai.simulate_cohort("module", kind=kind, background=data, network=network, seed=seed)
    truths = cohort.truth.subclasses
    own = {sample: truths[name].genes for sample, name in cohort.truth.samples.items() if name in truths}
    return problem_of(cohort, seed=seed, holdout=0.25), own, len(next(iter(own.values())))


@cache
def glioblastomas():
    folder = DATA / "truth" / "gbm_drivers"
    frame = gxai.read(folder / "expression.tsv.gz").frame
    samples = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0).loc[frame.index]
    places = pd.read_csv(DATA / "cohorts/tcga_gbm_subtypes/gencode.v22.annotation.gene.probeMap.gz", sep="\t")
    places = places.drop_duplicates("gene").set_index("gene")
    frame = frame[frame.loc[:, frame.columns.isin(places.index)].mean().nlargest(10_000).index]
    places = places.loc[frame.columns].sort_values(["chrom", "chromStart"])
    genes, chromosomes = places.index, places["chrom"].to_numpy()
    links = pd.concat(
        pd.DataFrame({"source": genes[:-step], "target": genes[step:]})[
            chromosomes[:-step] == chromosomes[step:]
        ]
        for step in (1, 2, 3)
    )
    own: dict[str, list[str]] = {}
    for driver in DRIVERS:
        is_near = (places["chromStart"] - places.at[driver, "chromStart"]).abs() < NEAR
        for sample in samples.index[samples[f"{driver}_amp"] == 1]:
            own.setdefault(sample, []).extend(genes[is_near & (chromosomes == places.at[driver, "chrom"])])
    labels = pd.Series(np.where(frame.index.isin(own), "case", "reference"), frame.index)
    return gxai.Dataset(frame, labels), links.assign(weight=1.0), own


def amplicons(seed: int):
    data, links, own = glioblastomas()
    return real_study(data, network=links, seed=seed, holdout=None, folds=4, reference="reference"), own, 10


def share_own(scores: pd.DataFrame, own: dict, count: int) -> float:
    return np.mean([row.nlargest(count).index.isin(own[sample]).mean() for sample, row in scores.iterrows()])


def auc_of(fit: Fit) -> float:
    return roc_auc_score((fit.problem.task.outcome == "case")[fit.tested], fit.predicted[fit.tested, 0])


def without_models(study, own: dict, count: int) -> list[dict]:
    """A patient's z scores times each gene's evidence, both from the training samples."""
    found: dict[str, list[pd.DataFrame]] = {}
    for unseen in study.unseen:
        work, frame = study.groundwork(~unseen), study.inputs[unseen]
        evidence, rows = (
            work.evidence(study.task.take(~unseen)),
            work.preprocessor.transform(frame.to_numpy()),
        )
        graph = work.graph(None, study.network, study.settings.graph_recipe, study.settings.seed)
        centre, spread = (each.numpy() for each in robust_moments(work.rows))
        products = {
            "z times limma's t": rows * evidence.t[0],
            "robust z times the posterior": (rows - centre) / spread * evidence.posterior(graph).t[0],
        }
        for name, each in products.items():
            found.setdefault(name, []).append(pd.DataFrame(each, frame.index, work.preprocessor.genes))
    rows = []
    for name, parts in found.items():
        scores = pd.concat(parts)
        totals = pd.concat(each.sum(axis=1) / each.sum(axis=1).std() for each in parts)
        is_case = scores.index.isin(own)
        rows.append(
            {
                "ranking": name,
                "AUC": roc_auc_score(is_case, totals),
                "own": share_own(scores[is_case], own, count),
            }
        )
    return rows


def edge_measures(model, frame: pd.DataFrame, why, own: dict) -> pd.DataFrame:
    """For each case: true edges among its best 20; and for a right call, whether it flips without 50 edges."""
    probe, random = probe_of(model.network_, len(model.genes_)), np.random.default_rng(0)
    baseline, rows = torch.tensor(why.baseline.to_numpy()[0]), []
    for (sample, scores), x in zip(why.edges.iterrows(), model.preprocess(frame), strict=True):
        row = {"true edges": np.mean([set(edge) <= set(own[sample]) for edge in scores.nlargest(20).index])}
        removal = probe.graph.removal(x, baseline)
        if removal.finish(removal.nothing).argmax() == 0:
            orders = {
                "flips": np.argsort(-scores.to_numpy()),
                "flips at random": random.permutation(len(scores)),
            }
            for name, order in orders.items():
                removed = SparseRows(torch.tensor(order[:50]), torch.ones(50), torch.tensor([0]))
                row[name] = float(removal.finish(removal.states(removed)).argmax() != 0)
        rows.append(row)
    return pd.DataFrame(rows)


def by_model(fit: Fit, method: str, own: dict, count: int) -> dict:
    genes, edges = [], [pd.DataFrame()]
    for member in fit.members:
        frame = fit.problem.inputs[member.unseen & fit.problem.inputs.index.isin(own)]
        why = gxai.explain(member.estimator, frame, method, **CASE)
        genes.append(why.genes)
        if why.edges is not None:
            edges.append(edge_measures(member.estimator, frame, why, own))
    return {"AUC": auc_of(fit), "own": share_own(pd.concat(genes), own, count), **pd.concat(edges).mean()}


def trial(kind: str, seed: int, quick: bool) -> pd.DataFrame:
    study, own, count = amplicons(seed) if kind == "amplicons" else planted(kind, seed, quick)
    study = replace(study, groundworks={})
    gnn, mlp = fit_model(study, "gnn"), fit_model(study, "mlp")
    rankings = {"GNN + IG": (gnn, "ig"), "GNN + GNNExplainer": (gnn, "gnnexplainer"), "MLP + IG": (mlp, "ig")}
    rows = [{"ranking": name} | by_model(*each, own, count) for name, each in rankings.items()]
    if kind == "private":
        relabelled = fit_model(study.but(graph={"relabel": True}), "gnn")
        rows.append({"ranking": "GNN, relabelled graph", "AUC": auc_of(relabelled)})
    return pd.DataFrame([*rows, *without_models(study, own, count)])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--first-seed", type=int, default=20, help="lower ones, and those from 100, informed the design"
    )
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    arguments = parser.parse_args()
    folder, quick = results_folder(arguments), arguments.quick
    table = pd.concat(
        resumed(folder, {"kind": kind, "seed": seed}, partial(trial, kind, seed, quick))
        for seed in range(arguments.first_seed, arguments.first_seed + (1 if quick else arguments.seeds))
        for kind in arguments.kinds[: 1 if quick else None]
    )
    print_table("Means", table.drop(columns="seed").groupby(["kind", "ranking"], sort=False).mean(), 2)


if __name__ == "__main__":
    with muted():
        main()
