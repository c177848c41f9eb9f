"""The standard architectures, with their default settings.

"recovery": accuracy and FA on simu-a at 5,000 genes.
"real": balanced accuracy on three cohorts with STRING, beside gxai's other models, in the same folds.
"speed": on BRCA with STRING, beside PyG and Captum. Both sides have one process, one model and the same samples.
"commands": a whole run of BRCA beside the default one, and of GBM, which has 19,000 genes.
Seeds start at 0. The defaults were chosen on seed 100.
"""

import os
import time
from collections.abc import Callable
from copy import deepcopy
from functools import cache, partial
from pathlib import Path

import pandas as pd
import torch
from captum.attr import IntegratedGradients
from common import (
    DATA,
    HALLMARK,
    STRING,
    brca,
    command,
    gbm,
    kirc,
    parser_for,
    print_table,
    results_folder,
    resumed,
)
from studies import measured, real_study
from torch_geometric.explain import Explainer, GNNExplainer

import gxai
from gxai.analysis.fit import fit_model
from gxai.analysis.measures import pool, recovery
from gxai.core.messages import muted
from gxai.graph.build import as_network
from gxai.trials.sources import problem_of

ARCHITECTURES = ["gcn", "gat", "sage", "gin", "cheb"]
COHORTS = {"BRCA": cache(brca), "kidney": cache(kirc), "GBM": cache(gbm)}
string = cache(partial(as_network, STRING))


def recovered(model: str, seed: int, quick: bool) -> pd.DataFrame:
    size = {"n_genes": 200, "subclass_size": 30, "reference_size": 30} if quick else {"n_genes": 5000}
    cohort = gxai.simulate_cohort("simu-a", seed=seed, **size)
    fit = fit_model(problem_of(cohort, seed=seed), model)
    row = {"accuracy": fit.score}
    for method in ("ig", "gnnexplainer"):
        (rows,) = measured(fit, method, lambda each: list(recovery(each, cohort.truth)))
        found = pool(rows).set_index(["metric", "scope"])["value"]
        row |= {
            f"{method}, {scope} {name.upper()}": found[name, scope]
            for name, scope in (("fa", "global"), ("fa", "local"), ("ea", "global"))
        }
    return 100 * pd.DataFrame([row])


def accuracy(cohort: str, model: str, seed: int) -> pd.DataFrame:
    study = real_study(COHORTS[cohort](), network=string(), seed=seed, holdout=None)
    return pd.DataFrame([{"accuracy": 100 * fit_model(study, model).score}])


def milliseconds(work: Callable[[], object], n_turns: int) -> float:
    """The least of several turns."""
    times = []
    for _ in range(n_turns):
        start = time.process_time()
        work()
        times.append(1000 * (time.process_time() - start))
    return min(times)


def speeds(architecture: str, quick: bool) -> pd.DataFrame:
    data, n_turns = brca(120 if quick else None), 1 if quick else 3
    model = gxai.GraphClassifier(architecture, network=string(), epochs=2).fit(data.frame, data.labels)
    frame = pd.DataFrame(model.preprocess(data.frame), data.frame.index, model.genes_)
    x, body = torch.tensor(frame.to_numpy()), deepcopy(model.network_[0])
    wrapped = gxai.wrap(body.model, frame, edge_index=body.edge_index)
    peer = IntegratedGradients(body.copied)
    task = {"mode": "multiclass_classification", "task_level": "graph", "return_type": "raw"}
    pyg = Explainer(deepcopy(body.model), GNNExplainer(100), "model", task, "attributes", "object")
    trained = deepcopy(body).requires_grad_().train()
    works = {
        "A training step, 32 samples": (
            lambda: trained(x[:32]).square().mean().backward(),
            lambda: trained.copied(x[:32]).square().mean().backward(),
            (1, 1, 3 * n_turns),
        ),
        "IG, 50 steps": (
            lambda: gxai.explain(wrapped, frame[:8], "ig", steps=50, target=0),
            # Batches of 8 were Captum's fastest, of 8, 32 and 128.
            lambda: peer.attribute(x[:8], x.mean(dim=0)[None], 0, n_steps=50, internal_batch_size=8),
            (8, 8, 1),
        ),
        "GNNExplainer, 100 steps": (
            lambda: gxai.explain(
                model, data.frame[:16], "gnnexplainer", steps=100, tolerance=1, target=model.classes_[0]
            ),
            lambda: pyg(x[0][:, None], body.edge_index),
            (16, 1, min(2, n_turns)),
        ),
    }
    rows = [
        {
            "work": name,
            "gxai, ms": milliseconds(ours, turns) / n_ours,
            "peer, ms": milliseconds(theirs, turns) / n_theirs,
        }
        for name, (ours, theirs, (n_ours, n_theirs, turns)) in works.items()
    ]
    return (table := pd.DataFrame(rows)).assign(**{"times faster": table["peer, ms"] / table["gxai, ms"]})


def whole_run(cohort: str, model: str, folder: Path) -> pd.DataFrame:
    os.environ["OMP_NUM_THREADS"] = "1"
    breast, brain = (DATA / "cohorts" / name for name in ("tcga_brca_pam50", "tcga_gbm_subtypes"))
    ids = "--gene-map", brain / "gencode.v22.annotation.gene.probeMap.gz", "--group-column", "case_id"
    inputs = {
        "BRCA": (breast / "expression.csv.gz", "--labels", breast / "labels.csv"),
        "GBM": (brain / "counts.tsv.gz", "--labels", brain / "labels.csv", "--label-column", "subtype", *ids),
    }[cohort]
    chosen = () if model == "default" else ("--model", model)
    options = "--network", STRING, "--pathways", HALLMARK, "--force", "--out", folder.resolve() / "run"
    return pd.DataFrame([command("run", *inputs, *chosen, *options)], columns=["s", "MB"])


def main() -> None:
    parser, parts = parser_for(__doc__), ["recovery", "real", "speed", "commands"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    folder, quick, seeds = results_folder(arguments), arguments.quick, range(arguments.seeds)
    first = slice(1 if quick else None)
    if "recovery" in arguments.parts:
        table = pd.concat(
            resumed(folder, {"model": name, "seed": seed}, partial(recovered, name, seed, quick))
            for seed in seeds
            for name in ARCHITECTURES[first]
        )
        print_table("simu-a, %", table.drop(columns="seed").groupby("model", sort=False).mean())
    if "real" in arguments.parts and not quick:
        table = pd.concat(
            resumed(
                folder, {"cohort": cohort, "model": name, "seed": seed}, partial(accuracy, cohort, name, seed)
            )
            for seed in seeds
            for name in [*ARCHITECTURES, "gnn", "mlp", "linear"]
            for cohort in COHORTS
        )
        print_table("Balanced accuracy, %", table.pivot_table("accuracy", "model", "cohort", sort=False))
    if "speed" in arguments.parts:
        tables = (
            resumed(folder, {"speed of": name}, partial(speeds, name, quick))
            for name in ["gcn", "gat"][first]
        )
        print_table("Speed; explanations are per sample", pd.concat(tables).set_index(["speed of", "work"]))
    if "commands" in arguments.parts and not quick:
        runs = ("BRCA", "default"), ("BRCA", "gcn"), ("GBM", "gcn")
        tables = (
            resumed(folder, {"run of": a, "model": b}, partial(whole_run, a, b, folder)) for a, b in runs
        )
        print_table("gxai run", pd.concat(tables).set_index(["run of", "model"]), 0)


if __name__ == "__main__":
    with muted():
        main()
