"""How much of what is planted in real tumours is found, by gxai and by the tests that a user already has.

Each cohort is 120 LumA tumours, or 240 for the last two kinds. "tests" needs no model, and but for `--quick` needs R.
"models" are default runs. Every ranking sees every sample.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from common import STRING, brca, parser_for, part_of, print_table, results_folder, resumed, scanb
from r_peers import limma
from scipy import sparse
from studies import measured

import gxai
from gxai.analysis.fit import fit_model
from gxai.analysis.measures import pool, recovery
from gxai.core.messages import muted
from gxai.evaluate.agreement import true_edges, true_genes
from gxai.evidence.evidence import Evidence
from gxai.evidence.links import LinkChanges
from gxai.graph.build import as_network
from gxai.graph.perturb import relabel
from gxai.graph.sources import network_graph
from gxai.tasks.dataset import task_of
from gxai.trials.sources import problem_of

BACKGROUNDS = {"BRCA": brca, "SCAN-B": scanb}
KINDS = ("fixed", "activity", "quarter", "programme", "half-programme", "leading", "two-routes", "lost-links")
RESTART = 0.5


@cache
def luminal(background: str) -> tuple[gxai.Dataset, pd.DataFrame]:
    data, edges = BACKGROUNDS[background](), as_network(STRING)
    known = edges[["source", "target"]].isin(set(data.frame.columns)).all(axis=1)
    return part_of(data, np.flatnonzero(data.labels == "LumA")), edges[known]


def planted(background: str, kind: str, seed: int, quick: bool = False):
    (data, network), size = luminal(background), 240 if kind in ("two-routes", "lost-links") else 120
    data = part_of(data, np.sort(np.random.default_rng(seed).permutation(len(data.frame))[:size]))
    data = replace(data, frame=data.frame.iloc[:, : 1000 if quick else None])
    return gxai.simulate_cohort("module", kind=kind, background=data, network=network, seed=seed)


def walked(scores: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """A random walk with restart, on the symmetrically normalised graph."""
    links = sparse.csr_array(
        (np.ones(pairs.size), (pairs.ravel(), pairs[:, ::-1].ravel())), (len(scores),) * 2
    )
    scale, spread = 1 / np.sqrt(np.maximum(links.sum(axis=1), 1)), scores
    for _ in range(30):
        spread = RESTART * scores + (1 - RESTART) * scale * (links @ (scale * spread))
    return spread


def untouched(cohort, scores: pd.Series) -> dict:
    """Of `half-programme`."""
    others = cohort._bystanders  # noqa: SLF001
    return {"untouched": scores.nlargest(80).index.isin(others).sum()} if others else {}


def by_tests(cohort, quick: bool) -> pd.DataFrame:
    frame, task = cohort.data.frame.loc[:, cohort.data.frame.nunique() > 1], task_of(cohort.data)
    evidence, graph = Evidence.of(frame.to_numpy(), task), network_graph(cohort.network, frame.columns)
    truths, ties = cohort.truth.subclasses, np.arange(frame.shape[1])
    if "case" not in truths:
        controls = frame[cohort.data.labels == "reference"]
        z = (frame - controls.mean()) / controls.std()
        rows = [
            {
                "ranking": name,
                "own": true_genes(truths[route], frame.columns).agreement(
                    z.loc[sample].to_numpy() * weights, ties
                ),
            }
            for name, weights in (
                ("z times limma's t", evidence.t[0]),
                ("z times the posterior", evidence.posterior(graph).t[0]),
            )
            for sample, route in cohort.truth.samples.items()
            if route in truths
        ]
        return pd.DataFrame(rows).groupby("ranking", as_index=False).mean()
    if len(truths["case"].genes) < 10:  # only links changed
        wanted, z = (
            true_edges(truths["case"], graph),
            LinkChanges.of(frame.to_numpy(), graph.pairs, task).z[0],
        )
        return pd.DataFrame([{"ranking": "Fisher's z", "ea": wanted.agreement(np.abs(z), np.arange(len(z)))}])
    rankings = {
        "limma": evidence.t[0],
        "limma, random walk": walked(evidence.t[0] ** 2, graph.pairs),
        **(
            {}
            if quick
            else {"sva + limma": limma(frame, cohort.data.labels == "case", "sva")["t"].to_numpy()}
        ),
        "posterior, no graph": evidence.posterior().t[0],
        "posterior, relabelled graph": evidence.posterior(relabel(graph, np.random.default_rng(0))).t[0],
        "posterior": evidence.posterior(graph).t[0],
    }
    wanted = true_genes(truths["case"], frame.columns)
    rows = [
        {"ranking": name, "fa": wanted.agreement(np.abs(each), ties)}
        | untouched(cohort, pd.Series(np.abs(each), frame.columns))
        for name, each in rankings.items()
    ]
    return pd.DataFrame([*rows, {"ranking": "chance", "fa": wanted.chance}])


def explained_by(cohort, fit, method: str) -> dict:
    (explained,) = measured(fit, method)
    found = pool(list(recovery(explained, cohort.truth))).set_index(["scope", "metric"])["value"]
    row = {
        "accuracy": fit.score,
        "fa": found["given", "fa"],
        "own": found["local", "fa"],
        "ea": found.get(("given", "ea")),
    }
    return row | untouched(cohort, pd.Series(explained.whole.genes, fit.genes))


def by_models(cohort, seed: int) -> pd.DataFrame:
    study = replace(problem_of(cohort, seed=seed, holdout=None), groundworks={})
    gnn, mlp = fit_model(study, "gnn"), fit_model(study, "mlp")
    rankings = {"MLP + IG": (mlp, "ig"), "GNN + IG": (gnn, "ig"), "GNN + GNNExplainer": (gnn, "gnnexplainer")}
    return pd.DataFrame([{"ranking": name} | explained_by(cohort, *each) for name, each in rankings.items()])


def trial(part: str, background: str, kind: str, seed: int, quick: bool) -> pd.DataFrame:
    cohort = planted(background, kind, seed, quick)
    return by_tests(cohort, quick) if part == "tests" else by_models(cohort, seed)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument(
        "--first-seed", type=int, default=20, help="lower ones, and those from 100, informed the design"
    )
    parser.add_argument("--parts", nargs="+", choices=["tests", "models"], default=["tests", "models"])
    parser.add_argument("--background", choices=BACKGROUNDS, default="BRCA")
    arguments = parser.parse_args()
    quick, folder, background = arguments.quick, results_folder(arguments), arguments.background
    table = pd.concat(
        resumed(
            folder,
            {"part": part, "background": background, "kind": kind, "seed": seed},
            partial(trial, part, background, kind, seed, quick),
        )
        for part in arguments.parts
        for seed in range(arguments.first_seed, arguments.first_seed + (1 if quick else arguments.seeds))
        for kind in KINDS[: 1 if quick else None]
    )
    titles = {
        "fa": "FA",
        "untouched": "Untouched genes of the programme among the best 80",
        "own": "FA of one patient's own ranking",
        "ea": "EA",
        "accuracy": "Balanced accuracy",
    }
    for name in filter(table.columns.__contains__, titles):
        found = table.pivot_table(name, "ranking", "kind", sort=False)
        print_table(titles[name], found * (1 if name == "untouched" else 100))


if __name__ == "__main__":
    with muted():
        main()
