"""Survival, numbers and adjustment, beside the usual tools.

"real": held-out performance and the ranks of known genes, beside ridge models tuned inside the same folds.
"small": the GNN beside the linear model, on the survival of 150 patients.
"planted": a module of 40 genes in 200 LumA tumours, beside Cox's score test or limma.
"batch": the same for classes, with a batch that shifts 100 other genes.
"null": pathway calls with shuffled outcomes.
Seeds start at 0. The models were designed on seeds from 100.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from calibration import statistics
from common import (
    DATA,
    HALLMARK,
    STRING,
    brca,
    parser_for,
    part_of,
    print_table,
    results_folder,
    resumed,
    with_outcome,
)
from ridge_rivals import held_out_ridge
from studies import measured, real_study

import gxai
from gxai.analysis.adjustment import added_value
from gxai.analysis.fit import fit_model
from gxai.core.messages import muted
from gxai.evidence.evidence import Evidence
from gxai.evidence.multiplicity import LEVEL
from gxai.graph.build import as_gene_sets, as_network
from gxai.trials.sources import problem_of

MODELS = ("gnn", "mlp", "linear")
OS = {"time_column": "os_days", "event_column": "os_event"}
string, brca = cache(partial(as_network, STRING)), cache(brca)


def cortex() -> gxai.Dataset:
    """Donors repeat, and are known in one study only."""
    data = with_outcome("cortex_age", outcome_column="age")
    return replace(data, groups=data.covariates["study"] + data.outcome.astype(str))


# Each cohort's reader, covariates and known genes.
COHORTS = {
    "glioma": (
        partial(
            with_outcome, "tcga_lgg", "rna.csv.gz", gene_map=DATA / "cohorts/tcga_lgg/genes.csv.gz", **OS
        ),
        [],
        ["WEE1", "IGF2BP3", "TIMP1", "MSN"],
    ),
    "METABRIC": (
        partial(with_outcome, "metabric", time_column="os_months", event_column="dss_event"),
        [],
        ["CCNB1", "CCNE1", "FANCD2", "MAPT", "GATA3"],
    ),
    "cortex": (cortex, ["study"], ["FKBP5", "CHI3L1", "GFAP", "SST", "CRH"]),
    "BRCA": (partial(with_outcome, "tcga_brca_pam50", **OS), ["age", "stage_number"], []),
}


@cache
def cohort(name: str) -> gxai.Dataset:
    return COHORTS[name][0]()


def class_scores(fit) -> pd.Series:
    return pd.Series(measured(fit, "ig", lambda each: each.whole.genes)[0], fit.genes)


def plain_scores(study) -> pd.Series:
    frame = study.data.frame
    return pd.Series(np.abs(Evidence.of(frame.to_numpy(), study.task).t[0]), frame.columns)


def real(name: str, seed: int) -> pd.DataFrame:
    _, adjust, known = COHORTS[name]
    study = real_study(cohort(name), network=string(), seed=seed, holdout=None, adjust=adjust)

    def ranks(scores: pd.Series) -> dict:
        found = scores.rank(ascending=False)[known]
        return {"median rank": found.median(), "worst rank": found.max()}

    predicted, weights = held_out_ridge(study)
    rows = [{"model": "ridge", "value": study.task.score(predicted)} | ranks(weights.abs())]
    rows.append({"model": "one test per gene"} | ranks(plain_scores(study)))
    for model in MODELS:
        fit = fit_model(study, model)
        rows.append({"model": model, "value": fit.score} | ranks(class_scores(fit)) | added_value(fit))
    return pd.DataFrame(rows)


def small(name: str, seed: int) -> pd.DataFrame:
    data = part_of(cohort(name), np.random.default_rng(seed).permutation(len(cohort(name).frame))[:150])
    study = real_study(data, network=string(), seed=seed, holdout=None)
    return pd.DataFrame([{model: fit_model(study, model).score for model in ("gnn", "linear")}])


def planted_in_luma(preset: str, seed: int, quick: bool):
    luma = np.random.default_rng(seed).permutation(np.flatnonzero(brca().labels == "LumA"))
    background = part_of(brca(), luma[:200])
    if quick:
        background = gxai.Dataset(background.frame.iloc[:60, :600])
    return gxai.simulate_cohort(preset, seed=seed, background=background, network=string())


def planted(preset: str, seed: int, quick: bool) -> pd.DataFrame:
    simulation = planted_in_luma(preset, seed, quick)
    study, true = problem_of(simulation, seed=seed, holdout=None), simulation.truth.subclasses["case"].genes
    fits = {model: fit_model(study, model) for model in MODELS[:2]}
    scores = {"one test per gene": plain_scores(study)} | {
        name: class_scores(fit) for name, fit in fits.items()
    }
    row = {f"FA, {name}": each.nlargest(len(true)).index.isin(true).mean() for name, each in scores.items()}
    return pd.DataFrame([row | {f"performance, {name}": fit.score for name, fit in fits.items()}])


def batch(preset: str, seed: int, quick: bool) -> pd.DataFrame:
    simulation = planted_in_luma(preset, seed, quick)
    frame, true = simulation.data.frame, simulation.truth.subclasses["case"].genes
    moved = frame.columns[(frame - brca().frame.loc[frame.index, frame.columns]).abs().max() > 1e-4]
    rows = []
    for adjust in ([], ["batch"]):
        study = problem_of(simulation, seed=seed, holdout=None, adjust=adjust)
        scores = {"limma": plain_scores(study)} | {
            name: class_scores(fit_model(study, name)) for name in MODELS[:2]
        }
        for name, each in scores.items():
            best = each.nlargest(len(true)).index
            counts = {
                "batch genes": best.isin(moved.difference(true)).sum(),
                "module genes": best.isin(true).sum(),
            }
            rows.append({"model": name, "adjusted": bool(adjust)} | counts)
    return pd.DataFrame(rows)


def null(name: str, seed: int) -> pd.DataFrame:
    """150 of the cohort's samples. With covariates, their effect stays in the shuffled outcome."""
    random, (_, adjust, _) = np.random.default_rng(seed), COHORTS[name]
    data = part_of(cohort(name), random.permutation(len(cohort(name).frame))[:150])
    study = real_study(data, as_gene_sets(HALLMARK), seed=seed, holdout=None, adjust=adjust)
    strata = data.covariates[adjust].sum(axis=1).to_numpy() if adjust else np.zeros(150)
    found = statistics(
        replace(study, task=study.task.shuffled(strata, random)), "mlp" if seed % 2 else "gnn", ["ig"]
    )
    found = found.query("unit == 'pathway'")
    return pd.DataFrame(
        [{"any call": float((found["q"] < LEVEL).any()), "p < 0.05": (found["p"] < LEVEL).mean()}]
    )


def main() -> None:
    parser, parts = parser_for(__doc__), ["real", "small", "planted", "batch", "null"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, help="by default 3 for real, and otherwise 5 or 10")
    arguments = parser.parse_args()
    folder, quick = results_folder(arguments), arguments.quick
    works = {
        "real": (["cortex"] if quick else COHORTS, 3, real, ["model"]),
        "small": (["glioma", "METABRIC"], 5, small, []),
        "planted": (["survival", "continuous"], 5, partial(planted, quick=quick), []),
        "batch": (["confounded"], 5, partial(batch, quick=quick), ["model", "adjusted"]),
        "null": (["glioma", "cortex"], 10, null, []),
    }
    for part in arguments.parts:
        names, n_seeds, work, keys = works[part]
        table = pd.concat(
            resumed(folder, {"part": part, "data": name, "seed": seed}, partial(work, name, seed))
            for seed in range(
                arguments.first_seed, arguments.first_seed + (1 if quick else arguments.seeds or n_seeds)
            )
            for name in names
        )
        print_table(part, table.drop(columns=["part", "seed"]).groupby(["data", *keys], sort=False).mean(), 3)


if __name__ == "__main__":
    with muted():
        main()
