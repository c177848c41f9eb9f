"""Whether `gxai validate` can be believed.

"simulated": calls at q < 0.05 in cohorts of 240 samples and 5,000 genes, with 0, 50 or 10 planted groups.
"brca": Hallmark calls with the breast cancer subtypes shuffled, and with the real ones.
"verdict": the verdict on a graph that is needed, and on one that is noise.
Seeds start at 0, and with no signal at 20. The statistics were designed on other seeds.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from common import HALLMARK, brca, parser_for, print_table, results_folder, resumed
from joblib import Parallel, delayed
from studies import real_study, study_of

import gxai
from gxai.analysis.study import Study
from gxai.evaluate.significance import LEVEL, permutation_p
from gxai.io.priors.sources import as_gene_sets
from gxai.validate import nulls, repeats
from gxai.validate.gathering import gathering
from gxai.validate.snapshots import by_output, snapshot

N_SHUFFLES = 20
N_ACTIVE = {"none": 0, "planted": 25, "weak": 5}  # groups per class


def calls(study: Study) -> pd.DataFrame:
    """Every finding at q < 0.05, by the steps of `gxai validate` that lead to q."""
    strata, rows = nulls.strata_of(study.folds, pd.DataFrame(index=study.data.frame.index)), []
    for model in study.settings.models:
        runs = [snapshot(study, model), *(nulls.null(study, model, strata, at) for at in range(N_SHUFFLES))]
        model_p = permutation_p(runs[0]["score"], np.array([run["score"] for run in runs[1:]]))
        for family in (name.removesuffix(".keys") for name in runs[0] if name.endswith(".keys")):
            method, unit = family.split(".")
            real, *others = (by_output(run, method, unit) for run in runs)
            q = nulls.significance(real, others, len(study.names), model_p)["q"]
            rows += [
                (f"{model} + {method}", unit, study.names[at], runs[0][f"{family}.keys"][column])
                for at, column in np.argwhere(q < LEVEL)
            ]
    return pd.DataFrame(rows, columns=["ranking", "unit", "class", "key"])


def with_unions(groups: gxai.GeneSets, seed: int) -> gxai.GeneSets:
    """The groups, and a fifth as many unions of 2 to 30 of them, as large pathways hold small ones."""
    random, parts = np.random.default_rng(seed), list(groups.values())
    sizes = np.geomspace(2, 30, len(parts) // 5).round().astype(int)
    unions = {
        f"union_{at}": [gene for part in random.choice(len(parts), size) for gene in parts[part]]
        for at, size in enumerate(sizes)
    }
    return gxai.GeneSets(dict(groups) | unions)


def simulated_study(sets: str, signal: str, seed: int, n_genes: int) -> tuple[Study, dict[str, np.ndarray]]:
    """The study, and the keys of its planted pathways, genes and edges."""
    simulation = gxai.simulate_cohort(
        "simu-a",
        seed=seed,
        n_genes=n_genes,
        subclass_size=120,
        reference_size=120,
        overlap=sets == "overlapping",
        n_active=round(n_genes / 5000 * N_ACTIVE[signal]),
    )
    study, planted = study_of(simulation, seed=seed), simulation.truth.subclasses["subclass_1"]
    if sets == "overlapping":
        study = replace(study, pathways=with_unions(simulation.groups, seed))
    genes = study.data.frame.columns
    ends = genes.get_indexer(np.ravel(planted.edges)).reshape(-1, 2)
    return study, {
        "pathway": pd.Index(list(study.pathways)).get_indexer(planted.groups),
        "gene": genes.get_indexer(planted.genes),
        "edge": ends[:, 0] * len(genes) + ends[:, 1],
    }


def simulated(sets: str, signal: str, seed: int, n_genes: int) -> pd.DataFrame:
    study, true = simulated_study(sets, signal, seed, n_genes)
    found, rows = calls(study), []
    for ranking in ("mlp + ig", "gnn + ig", "gnn + gnnexplainer", "any of the three"):
        for unit in ("pathway", "gene", "edge")[: 2 if ranking == "mlp + ig" else 3]:
            own = found[(found["unit"] == unit) & ((found["ranking"] == ranking) | ranking.startswith("any"))]
            row = {"ranking": ranking, "unit": unit, "any call": float(len(own) > 0)}
            if signal != "none":
                row["found"] = np.isin(true[unit], own.loc[own["class"] == "case", "key"]).mean()
                row["false"] = (~own["key"].isin(true[unit])).sum() / max(len(own), 1)
            rows.append(row)
    return pd.DataFrame(rows)


def breast_cancer(labels: str, seed: int, n_samples: int | None) -> pd.DataFrame:
    data, sets = brca(n_samples), as_gene_sets(HALLMARK)
    if labels == "shuffled":
        shuffled = np.random.default_rng(seed).permutation(data.labels.to_numpy())
        data = replace(data, labels=pd.Series(shuffled, data.labels.index))
    models = ["mlp"] if n_samples else ["mlp", "gnn"]
    found = calls(real_study(data, sets, seed=seed).but(models=models)).query("unit == 'pathway'")
    return found.assign(pathway=[list(sets)[key].removeprefix("HALLMARK_") for key in found["key"]])


def verdict(preset: str, seed: int, size: dict, n_repeats: int) -> pd.DataFrame:
    graph = {"rewire": True} if preset == "simu-a" else None
    study = study_of(gxai.simulate_cohort(preset, seed=seed, **size), seed=seed, graph=graph)
    accuracies = {
        model: np.array(
            [repeats.repeat(study.but(methods=[]), model, at)["score"] for at in range(n_repeats)]
        )
        for model in {"gnn", *repeats.controls(study).values()}
    }
    gains = {name: float(gain) for name, gain in gathering(study, "gnn", study.folds.tolist()).items()}
    return pd.DataFrame([repeats.verdict(repeats.controls_table(study, accuracies), gains)])[["verdict"]]


def main() -> None:
    parser = parser_for(__doc__)
    parts = ["simulated", "brca", "verdict"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--jobs", type=int, default=1, help="cohorts at once")
    arguments = parser.parse_args()
    each_of, resumed_later = Parallel(arguments.jobs), delayed(resumed)
    folder, quick = results_folder(arguments), arguments.quick
    if "simulated" in arguments.parts:
        n_cohorts, n_genes = (1, 200) if quick else (20, 5000)
        kinds = [(sets, signal) for sets in ("disjoint", "overlapping") for signal in ("none", "planted")]
        kinds = kinds[-1:] if quick else [*kinds, ("disjoint", "weak")]
        parts = each_of(
            resumed_later(
                folder,
                {"sets": sets, "signal": signal, "seed": seed},
                partial(simulated, sets, signal, seed, n_genes),
            )
            for sets, signal in kinds
            for seed in range(40)[20 if signal == "none" else 0 :][:n_cohorts]
        )
        means = (
            pd.concat(parts)
            .drop(columns="seed")
            .groupby(["signal", "unit", "sets", "ranking"], sort=False)
            .mean()
        )
        print_table(
            f"%, over {n_cohorts} cohorts", 100 * means.sort_index(level=[0, 1, 2], sort_remaining=False)
        )
    if "brca" in arguments.parts:
        tries = [("real", 0)] + [("shuffled", seed) for seed in range(0 if quick else 10)]
        real, *shuffled = each_of(
            resumed_later(
                folder,
                {"labels": labels, "seed": seed},
                partial(breast_cancer, labels, seed, 150 if quick else None),
            )
            for labels, seed in tries
        )
        print_table("Real labels", real.groupby(["class", "ranking"])[["pathway"]].agg(", ".join))
        print(
            f"\nShuffled labels: {sum(each.empty for each in shuffled)} of {len(shuffled)} tries have no call"
        )
    if "verdict" in arguments.parts:
        size, n_repeats = (
            ({"n_genes": 200, "subclass_size": 40, "reference_size": 40}, 3)
            if quick
            else ({"n_genes": 5000}, 10)
        )
        parts = each_of(
            resumed_later(
                folder, {"preset": preset, "seed": seed}, partial(verdict, preset, seed, size, n_repeats)
            )
            for preset in ("rewired", "simu-a")
            for seed in range(1 if quick else 3)
        )
        print_table("Verdicts; simu-a has a rewired graph", pd.concat(parts).set_index(["preset", "seed"]))


if __name__ == "__main__":
    main()
