"""Which part finds the subtypes: the explanations, the training step that keeps clusters apart, or neither.

The measure is the adjusted Rand index with the true subtypes, among the samples that were explained.
"""

from functools import partial
from unittest.mock import patch

import pandas as pd
from common import brca, parser_for, print_table, results_folder, resumed
from sklearn.metrics import adjusted_rand_score
from studies import measured, real_study

import gxai
from gxai.analysis.fit import fit_model
from gxai.analysis.problem import Problem
from gxai.core.messages import muted
from gxai.models.clusters import find_subtypes
from gxai.trials.sources import problem_of


def cohort(name: str, seed: int, quick: bool) -> tuple[Problem, pd.Series]:
    if name.startswith("simu"):
        size = {"n_genes": 200, "subclass_size": 40, "reference_size": 40} if quick else {"n_genes": 5000}
        simulation = gxai.simulate_cohort(name, seed=seed, **size)
        return problem_of(simulation, seed=seed), pd.Series(simulation.truth.samples)
    data = brca()
    kept = data.labels.isin([*name.split(" and "), "LumA"])
    labels = data.labels[kept].where(data.labels == "LumA", "merged")
    return real_study(gxai.Dataset(data.frame[kept], labels), seed=seed, reference="LumA"), data.labels


def recovery(name: str, seed: int, quick: bool) -> pd.DataFrame:
    problem, truth = cohort(name, seed, quick)
    found = {}
    for model in ("gnn", "mlp"):  # the MLP last, since its preprocessing is the plain one
        with patch("gxai.models.subclasses._n_own_directions", return_value=0):
            undivided = fit_model(problem, model)
        for variant, fit in {"": fit_model(problem, model), ", no subtype step": undivided}.items():
            (explained,) = measured(fit, "ig")
            found[f"{model} + ig{variant}"] = adjusted_rand_score(
                truth[explained.samples], explained.subtypes
            )
    rows = explained.parts[0].estimator.preprocess(explained.parts[0].frame).numpy()
    plain = find_subtypes(rows, seed, explained.patients)
    return pd.DataFrame([found | {"expression alone": adjusted_rand_score(truth[explained.samples], plain)}])


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    folder, quick = results_folder(arguments), arguments.quick
    with muted():
        table = pd.concat(
            resumed(folder, {"cohort": name, "seed": seed}, partial(recovery, name, seed, quick))
            for name in (["simu-b"] if quick else ["simu-b", "simu-c", "Basal and LumB", "Her2 and LumB"])
            for seed in range(1 if quick else 3)
        )
    print_table("Adjusted Rand index", table.drop(columns="seed").groupby("cohort", sort=False).mean(), 2)


if __name__ == "__main__":
    main()
