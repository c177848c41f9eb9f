"""Whether `gxai validate` can be believed.

"null": pathway calls and p values with no signal, in five designs of 80 samples and 1,500 genes.
"planted": what is found, and what is false, in simulated cohorts of 240 samples and 2,000 genes.
"small": eight kidney patients' pairs, with their labels and with shuffled ones.
"verdict": the verdict on a graph that is needed, and on one that is noise.
Seeds start at 0. The statistics were designed on seeds from 100.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from common import REACTOME, brca, kirc, parser_for, part_of, print_table, results_folder, resumed
from studies import real_study

import gxai
from gxai.analysis.fit import fit_model
from gxai.analysis.problem import Problem
from gxai.core.messages import muted
from gxai.evaluate.significance import chance_warning, permutation_p
from gxai.evidence.multiplicity import LEVEL
from gxai.graph.build import as_gene_sets
from gxai.trials.sources import problem_of
from gxai.validate import nulls, repeats
from gxai.validate.network_enrichment import network_gains
from gxai.validate.snapshots import by_output
from gxai.validate.testing import tested

DESIGNS = ("simulated", "real", "paired", "repeated patients", "batch")
SIZES = [4, 10, 20, 50, 199, 100_000]
brca, kirc, reactome = cache(brca), cache(kirc), cache(partial(as_gene_sets, REACTOME))


def statistics(
    problem: Problem, model: str, methods: list[str], levels: pd.DataFrame | None = None, n_shuffles: int = 20
) -> pd.DataFrame:
    """Every p and q, by the steps of `gxai validate`. The model is taken to beat chance, or its `model_p` alone would keep q large."""
    problem = problem.but(methods=methods)
    strata = nulls.strata_of(
        problem, pd.DataFrame(index=problem.data.frame.index) if levels is None else levels
    )
    fit = fit_model(problem, model)
    shuffles = nulls.nulls(
        problem, model, nulls.Shuffling(strata, fit.passes_messages), list(range(n_shuffles))
    )
    found = tested(fit, lambda family: (by_output(shuffles, f"{at}/{family}") for at in range(n_shuffles)), 0)
    model_p = permutation_p(fit.score, np.array([shuffles[f"{at}/score"] for at in range(n_shuffles)]))
    return pd.concat(
        pd.DataFrame({name: values[output] for name, values in columns.items()})
        .assign(key=keys, ranking=f"{model} + {method}", unit=unit, label=label, model_p=model_p)
        .assign(size=fit.pathways.sizes if unit == "pathway" else 1)
        for (method, unit), (keys, columns) in found.items()
        for output, label in enumerate(problem.names)
    )


def with_unions(groups: gxai.GeneSets, seed: int) -> gxai.GeneSets:
    """The groups, and a fifth as many unions of 2 to 30 of them, as large pathways hold small ones."""
    random, parts = np.random.default_rng(seed), list(groups.values())
    sizes = np.geomspace(2, 30, len(parts) // 5).round().astype(int)
    unions = {
        f"union_{at}": [gene for part in random.choice(len(parts), size) for gene in parts[part]]
        for at, size in enumerate(sizes)
    }
    return gxai.GeneSets(dict(groups) | unions)


def without_signal(design: str, seed: int, n_genes: int) -> tuple[Problem, pd.DataFrame | None]:
    """A study whose labels mean nothing, and the covariate that the user would name."""
    random, groups, batch = np.random.default_rng(seed), None, None
    if design == "simulated":
        size = {"n_genes": n_genes, "subclass_size": 40, "reference_size": 40}
        simulation = gxai.simulate_cohort("simu-a", seed=seed, n_active=0, **size)
        return replace(
            problem_of(simulation, seed=seed, holdout=None), pathways=with_unions(simulation.groups, seed)
        ), None
    sets, frame = reactome(), brca().frame
    known = frame.columns[frame.columns.isin([gene for genes in sets.values() for gene in genes])]
    frame, labels = frame.sample(80, random_state=seed)[known[:n_genes]], np.arange(80) % 2
    values = frame.to_numpy(copy=True)
    if design in ("paired", "repeated patients"):
        # One tumour gives what a patient's samples share, and another what sets each apart.
        groups = np.arange(80) // (2 if design == "paired" else 5)
        values += (
            1.5
            * brca().frame.drop(frame.index).sample(80, random_state=seed)[frame.columns].to_numpy()[groups]
        )
        labels = labels if design == "paired" else groups % 2
    if design == "batch":
        batch = pd.DataFrame({"batch": labels ^ (random.random(80) < 0.2)}, frame.index)
        values += np.outer(batch, values.std(axis=0) * (random.random(values.shape[1]) < 0.1))
    columns = (
        None if each is None else pd.Series(each, frame.index).astype(str) for each in (labels, groups)
    )
    data = gxai.Dataset(pd.DataFrame(values, frame.index, frame.columns), *columns, "log")
    return replace(real_study(data, sets, seed=seed, holdout=None), gene_sets=None), batch


def null_cohort(design: str, seed: int, n_genes: int, n_shuffles: int) -> pd.DataFrame:
    problem, levels = without_signal(design, seed, n_genes)
    # Few patients are split three times, at three times the cost, so those designs get the cheaper model.
    found = statistics(
        problem, "gnn" if len(problem.rounds) == 1 else "mlp", ["ig"], levels, n_shuffles
    ).query("unit == 'pathway'")
    shares = (found["p"] < LEVEL).groupby(pd.cut(found["size"], SIZES), observed=True).mean()
    columns = {f"p < 0.05, {size.left + 1} genes and up": share for size, share in shares.items()}
    is_called = found["q"] < LEVEL
    calls = {"any call": is_called & (found["model_p"] <= LEVEL), "were the model believed": is_called}
    return pd.DataFrame([{name: float(each.any()) for name, each in calls.items()} | columns])


def planted_cohort(sets: str, seed: int, n_genes: int) -> pd.DataFrame:
    size = {"n_genes": n_genes, "subclass_size": 120, "reference_size": 120, "n_active": n_genes // 200}
    simulation = gxai.simulate_cohort("simu-a", seed=seed, overlap=sets == "overlapping", **size)
    problem, planted = (
        problem_of(simulation, seed=seed, holdout=None),
        simulation.truth.subclasses["subclass_1"],
    )
    if sets == "overlapping":
        problem = replace(problem, pathways=with_unions(simulation.groups, seed))
    genes = problem.data.frame.columns
    ends = genes.get_indexer(np.ravel(planted.edges)).reshape(-1, 2)
    true = {
        "pathway": pd.Index(list(problem.pathways)).get_indexer(planted.groups),
        "gene": genes.get_indexer(planted.genes),
        "edge": ends[:, 0] * len(genes) + ends[:, 1],
    }
    found = pd.concat(
        [statistics(problem, "mlp", ["ig"]), statistics(problem, "gnn", ["ig", "gnnexplainer"])]
    )
    rows = []
    for (ranking, unit), own in found.query("label == 'case'").groupby(["ranking", "unit"]):
        called = own[own["q"] < LEVEL]
        kinds = {unit: called} | (
            {"pathway, alone": called.query("stands_alone == 1")} if unit == "pathway" else {}
        )
        rows += [
            {"ranking": ranking, "unit": name, "found": np.isin(true[unit], calls["key"]).mean()}
            | {"false": (~calls["key"].isin(true[unit])).sum() / max(len(calls), 1)}
            for name, calls in kinds.items()
        ]
    return pd.DataFrame(rows)


def small_cohort(labels: str, seed: int) -> pd.DataFrame:
    random, whole = np.random.default_rng(seed), kirc()
    data = part_of(whole, np.flatnonzero(whole.groups.isin(random.permutation(whole.groups.unique())[:8])))
    problem = real_study(data, reactome(), seed=seed, holdout=None)
    if labels == "shuffled":
        problem = replace(problem, task=problem.task.shuffled(np.zeros(16), random))
    fits = {model: fit_model(problem, model) for model in ("mlp", "gnn")}
    return pd.DataFrame(
        [
            {
                name: int(
                    not chance_warning({"model": name, "value": fit.score} | fit.performance, problem.task)
                )
                for name, fit in fits.items()
            }
        ]
    )


def verdict(preset: str, seed: int, size: dict, n_repeats: int) -> pd.DataFrame:
    graph = {"rewire": True} if preset == "simu-a" else None
    problem = problem_of(gxai.simulate_cohort(preset, seed=seed, **size), seed=seed, graph=graph).but(
        methods=[]
    )
    table = repeats.controls_table(problem, [repeats.repeat(problem, "gnn", at) for at in range(n_repeats)])
    gains = {
        name: float(gain) for name, gain in network_gains(problem, "gnn", problem.folds.tolist()).items()
    }
    return pd.DataFrame([repeats.verdict(table, gains, problem)])[["verdict"]]


def main() -> None:
    parser, parts = parser_for(__doc__), ["null", "planted", "small", "verdict"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--cohorts", type=int, default=40, help="with no signal, for each design")
    arguments = parser.parse_args()
    folder, quick = results_folder(arguments), arguments.quick

    def measured(name: str, values, n_seeds: int, work, *others) -> pd.DataFrame:
        return pd.concat(
            resumed(folder, {name: value, "seed": seed}, partial(work, value, seed, *others))
            for seed in range(arguments.first_seed, arguments.first_seed + (1 if quick else n_seeds))
            for value in values[-1 if quick else 0 :]
        ).drop(columns="seed")

    if "null" in arguments.parts:
        table = measured(
            "design", DESIGNS, arguments.cohorts, null_cohort, *((100, 4) if quick else (1500, 20))
        )
        print_table("No signal, IG, %", 100 * table.groupby("design", sort=False).mean())
    if "planted" in arguments.parts and not quick:
        table = measured("sets", ("disjoint", "overlapping"), 5, planted_cohort, 2000)
        print_table("Planted groups, %", 100 * table.groupby(["sets", "unit", "ranking"]).mean())
    if "small" in arguments.parts:
        table = pd.concat(
            [
                measured("labels", [each], n, small_cohort)
                for each, n in (("true", 10), ("shuffled", 20))[: 2 - quick]
            ]
        )
        print_table(
            "Draws that are better than chance",
            table.groupby("labels").agg(lambda n: f"{n.sum()} of {len(n)}"),
        )
    if "verdict" in arguments.parts:
        size = {"n_genes": 200, "subclass_size": 40, "reference_size": 40} if quick else {"n_genes": 5000}
        table = measured("preset", ("rewired", "simu-a"), 1, verdict, size, 3 if quick else 10)
        print_table("Verdicts; simu-a has a rewired graph", table.set_index("preset"))


if __name__ == "__main__":
    with muted():
        main()
