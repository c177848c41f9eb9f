"""What the GNN's results depend on.

"seeds": how far five seeds agree, on 30 LumA and 30 LumB tumours with 600 genes.
"masks": GNNExplainer's default beside 300 steps.
"constants": each hand-set constant halved and doubled.
"""

from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from itertools import permutations
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import brca, kirc, leukaemia, parser_for, print_table, results_folder, resumed
from outcomes import class_scores, cohort, string
from planted_modules import explained_by, planted
from studies import real_study

import gxai
from gxai.analysis.fit import fit_model
from gxai.core.messages import muted
from gxai.trials.sources import problem_of

READERS = {"BRCA": cache(brca), "KIRC": kirc, "leukaemia": leukaemia, "glioma": partial(cohort, "glioma")}
# Each constant's module, and the kind of planting that rests on it most.
CONSTANTS = {
    "models.choices": (["_N_FOLDS", "_BY_CHANCE", "_LEAST_SHARE"], "lost-links"),
    "models.link_features": (["MOST_LINKS", "_LEAST_BELIEF", "_MOST_CORRELATION"], "lost-links"),
    "models.subclasses": (
        ["_MOST_SHARED_VARIANCE", "_N_DIRECTIONS", "_MOST_MOVING", "_SAMPLES_PER_FACTOR"],
        "two-routes",
    ),
    "evidence.factors": (["_SHARE_OF_FREEDOM"], "fixed"),
    "evidence.prior": (["_ROUNDS", "_LEARNING_RATE"], "fixed"),
}
BELOW_ONE = ("_MOST_CORRELATION",)


def seeds(draw: int) -> pd.DataFrame:
    data, random = READERS["BRCA"](), np.random.default_rng(draw)
    rows = [
        row
        for name in ("LumA", "LumB")
        for row in random.permutation(data.labels.index[data.labels == name])[:30]
    ]
    data = gxai.Dataset(data.frame.loc[rows, random.permutation(data.frame.columns)[:600]], data.labels[rows])
    studies = [
        real_study(data, network=string(), seed=seed, holdout=None, reference="LumA") for seed in range(5)
    ]
    pairs = list(
        permutations((class_scores(fit_model(each, "gnn")).rank(ascending=False) for each in studies), 2)
    )
    shared = [((first <= 50) & (second <= 50)).sum() for first, second in pairs]
    worst = max(second[first <= 25].max() for first, second in pairs)
    return pd.DataFrame(
        [{"fewest shared of 50": min(shared), "mean": np.mean(shared), "worst rank of a best 25": worst}]
    )


def masks(name: str) -> pd.DataFrame:
    fit = fit_model(real_study(READERS[name](), network=string()), "gnn")
    frame = fit.problem.inputs[fit.explained].sample(12, random_state=0)
    usual, long = (
        gxai.explain(fit.members[0].estimator, frame, "gnnexplainer", **each) for each in ({}, {"steps": 300})
    )
    found = {unit: getattr(usual, unit).corrwith(getattr(long, unit), axis=1) for unit in ("genes", "edges")}
    row = {f"{unit}, {how}": each.agg(how) for unit, each in found.items() for how in ("mean", "min")}
    return pd.DataFrame([row | {"steps": usual.diagnostics["steps"].mean()}])


@cache
def prepared(kind: str, seed: int):
    simulation = planted("BRCA", kind, seed)
    return simulation, replace(problem_of(simulation, seed=seed, holdout=0.25), groundworks={})


def varied(kind: str, module: str, name: str | None) -> pd.DataFrame:
    rows = []
    for factor in (0.5, 2) if name else (1,):
        with ExitStack() as changes:
            if name:
                usual = getattr(owner := import_module(f"gxai.{module}"), name)
                value = max(2, int(usual * factor)) if isinstance(usual, int) else usual * factor
                if name in BELOW_ONE:
                    value = 1 - (1 - usual) * factor
                changes.enter_context(patch.object(owner, name, value))
            found = [
                explained_by(each, fit_model(problem, "gnn"), "ig")
                for each, problem in (prepared(kind, seed) for seed in (0, 1))
            ]
        rows.append(100 * pd.DataFrame(found).mean())
    return pd.DataFrame(rows)


def main() -> None:
    parser, parts = parser_for(__doc__), ["seeds", "masks", "constants"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    kept, few = partial(resumed, results_folder(arguments)), slice(1 if arguments.quick else None)
    if "seeds" in arguments.parts:
        print_table(
            "Seeds",
            pd.concat(kept({"draw": at}, partial(seeds, at)) for at in range(3)[few]).set_index("draw"),
        )
    if "masks" in arguments.parts:
        table = pd.concat(kept({"masks of": name}, partial(masks, name)) for name in list(READERS)[few])
        print_table("Correlation with 300 steps", table.set_index("masks of"), 3)
    if "constants" in arguments.parts:
        rows = {}
        for module, (names, kind) in list(CONSTANTS.items())[few]:
            usual = kept({"usual": kind}, partial(varied, kind, module, None)).select_dtypes("number").iloc[0]
            for name in names:
                found = kept({"in": module, "constant": name}, partial(varied, kind, module, name))
                rows[module, name, kind] = (found[usual.index] - usual).abs().max()
        print_table("The largest change, in points", pd.DataFrame(rows).T)


if __name__ == "__main__":
    with muted():
        main()
