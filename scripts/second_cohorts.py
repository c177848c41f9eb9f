"""A run taken to another cohort, and down to a signature, beside ridge regression and the moderated t."""

import re
import tempfile
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from common import (
    STRING,
    brca,
    parser_for,
    part_of,
    print_table,
    results_folder,
    resumed,
    scanb,
    with_outcome,
)
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from studies import real_study

import gxai
from gxai.cohorts.replication import Replication
from gxai.evidence.evidence import Evidence
from gxai.tasks.classification import Classification

ER = {"1": "Positive", "0": "Negative"}


def standard(frame: pd.DataFrame) -> pd.DataFrame:
    return ((frame - frame.mean()) / frame.std()).fillna(0)


def ridge(frame: pd.DataFrame, labels: pd.Series) -> GridSearchCV:
    model = LogisticRegression(class_weight="balanced", max_iter=300)
    return GridSearchCV(model, {"C": [1e-3, 1e-2, 0.1, 1]}, scoring="balanced_accuracy", cv=3).fit(
        frame, labels
    )


def shuffled(data: gxai.Dataset, seed: int) -> gxai.Dataset:
    return replace(
        data, labels=pd.Series(np.random.default_rng(seed).permutation(data.labels), data.labels.index)
    )


def receptor() -> gxai.Dataset:
    data = with_outcome("scanb_breast", label_column="er_status")
    return replace(data, labels=data.labels.map(ER))


def transfer(run: gxai.Run, first: gxai.Dataset, second: gxai.Dataset) -> pd.DataFrame:
    found = run.apply(second, "second")
    shared = first.frame.columns.intersection(second.frame.columns)
    predicted = ridge(standard(first.frame[shared]), first.labels).predict(standard(second.frame[shared]))
    rows = [
        {"model": "ridge", "value": balanced_accuracy_score(second.labels, predicted)},
        *found["performance"],
    ]
    columns = [
        "model",
        "value",
        "low",
        "high",
        "n_genes",
        "evidence_present",
        "held_out",
        "held_out_shared",
        "doubts",
    ]
    return pd.DataFrame(rows).reindex(columns=columns)


def replication(run: gxai.Run, second: gxai.Dataset, n_shuffles: int) -> pd.DataFrame:
    """The shuffles need no model, so they call the test itself."""
    tables = {
        name: run.table(name).query("model == 'gnn' and method == 'ig'")
        for name in ("genes", "modules", "pathways")
    }
    frame = second.frame[second.frame.columns.intersection(tables["genes"]["gene"])]

    def tested(data: gxai.Dataset) -> pd.DataFrame:
        return pd.concat(Replication(tables, frame, Classification(data.labels)).of_findings(0))

    real = tested(second).groupby(["unit", "class"])
    nulls = pd.concat(tested(shuffled(second, at)) for at in range(n_shuffles))
    found = (
        real[["replicates", "chance"]]
        .mean()
        .assign(shuffled=nulls.groupby(["unit", "class"])["replicates"].mean())
    )
    return (100 * found).reset_index()


def parts_of(labels: pd.Series) -> dict[str, pd.Series]:
    """Cohorts with other mixes. A half is all of one class, and as many of the others."""

    def half(kind: str) -> pd.Series:
        others = labels[labels != kind].sample((labels == kind).sum(), random_state=0)
        return (labels == kind) | labels.index.isin(others.index)

    if "Basal" not in set(labels):
        return {"Half negative": half("Negative"), **{name: labels == name for name in ER.values()}}
    return {
        "Half basal": half("Basal"),
        "No LumA": ~labels.isin(["LumA", "Normal"]),
        "Luminal": labels.isin(["LumA", "LumB"]),
        "Basal": labels == "Basal",
        "LumA": labels == "LumA",
    }


def predictions(run: gxai.Run, data: gxai.Dataset) -> pd.DataFrame | None:
    """Samples x models, or None if gxai refuses. It is given no outcome."""
    try:
        found = pd.DataFrame(run.apply(gxai.Dataset(data.frame), "part")["predictions"])
    except gxai.InputError:
        return None
    column = "value" if data.labels is None else "predicted"
    return found.pivot(index="sample", columns="model", values=column).loc[data.frame.index]


def mixes(run: gxai.Run, first: gxai.Dataset, second: gxai.Dataset) -> pd.DataFrame:
    """How many each model gets right in a part by itself, and in the whole. Ridge has each part standardised."""
    shared = first.frame.columns.intersection(second.frame.columns)
    rival, whole, rows = ridge(standard(first.frame[shared]), first.labels), predictions(run, second), []
    for name, is_in in parts_of(second.labels).items():
        part = part_of(second, np.flatnonzero(is_in))
        alone = predictions(run, part)
        right = (rival.predict(standard(part.frame[shared])) == part.labels).sum()
        row = {"tumours": name, "samples": is_in.sum(), "ridge alone": right}
        for model in whole:
            row[f"{model} alone"] = "refused" if alone is None else str((alone[model] == part.labels).sum())
            row[f"{model} in the whole"] = (whole.loc[is_in, model] == part.labels).sum()
        rows.append(row)
    return pd.DataFrame(rows)


def levels(place: str, seed: int) -> pd.DataFrame:
    """Half of the gliomas train. Parts of the others get a simulated platform: a gain and a shift for each gene."""
    data = with_outcome("tcga_lgg", "rna.csv.gz", time_column="os_days", event_column="os_event")
    random = np.random.default_rng(seed)
    is_first, n_genes = random.random(len(data.frame)) < 0.5, data.frame.shape[1]
    first = part_of(data, np.flatnonzero(is_first))
    run = gxai.analyse(first, f"{place}/lgg{seed}", models=["linear"], methods=["ig"], report=False)
    moved = replace(data, frame=data.frame * random.uniform(0.7, 0.9, n_genes) + random.normal(2, 1, n_genes))
    parts = {
        "All": ~is_first,
        "Grade 2": data.covariates["grade"] == "G2",
        "Grade 3": data.covariates["grade"] == "G3",
        "Died within two years": data.outcome["event"] & (data.outcome["time"] < 730),
    }
    rows = []
    for name, is_in in parts.items():
        at = np.flatnonzero(is_in & ~is_first)
        same, other = (
            predictions(run, part_of(each, at))["linear"].astype(float).mean() for each in (data, moved)
        )
        rows.append({"patients": name, "samples": len(at), "same platform": same, "other platform": other})
    return pd.DataFrame(rows)


def signature(run: gxai.Run, data: gxai.Dataset, seed: int) -> pd.DataFrame:
    """The rival takes each class's best genes by t in turn, in the same folds."""
    curve = pd.DataFrame(run.signature()["sizes"])[["size", "value", "chosen"]]
    study, predicted = (
        real_study(data, seed=seed, holdout=None),
        {size: data.labels.copy() for size in (10, 20, 50)},
    )
    for unseen in study.unseen:
        task, seen = study.task.take(~unseen), data.frame[~unseen]
        t = np.abs(Evidence.of(seen.to_numpy(), task).t)
        order = seen.columns[np.argsort(np.argsort(np.argsort(-t), axis=1).min(axis=0), kind="stable")]
        rows = (data.frame - seen.mean()) / seen.std()
        for size, labels in predicted.items():
            labels[unseen] = ridge(rows.loc[~unseen, order[:size]], task.outcome).predict(
                rows.loc[unseen, order[:size]]
            )
    return curve.assign(
        t=curve["size"].map(
            {size: balanced_accuracy_score(data.labels, each) for size, each in predicted.items()}
        )
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--splits",
        type=int,
        default=5,
        help="for the signature, from seed 0; settings were tuned on seeds from 100",
    )
    parser.add_argument(
        "--only", default="", help="a regular expression for the titles of the tables to measure"
    )
    arguments = parser.parse_args()
    folder, quick = results_folder(arguments), arguments.quick
    first, second = brca(200 if quick else None), scanb()
    with tempfile.TemporaryDirectory() as place:

        @cache
        def run(name: str, seed: int) -> gxai.Run:
            data = {"tcga": first, "noise": shuffled(first, seed)}.get(name) or receptor()
            models = ["gnn"] if quick or seed or name == "noise" else None
            options = {"network": STRING, "models": models, "methods": ["ig"], "folds": 2 if quick else None}
            return gxai.analyse(data, f"{place}/{name}{seed}", report=False, seed=seed, **options)

        arrays = partial(with_outcome, "metabric", label_column="er_ihc")
        works = {
            "TCGA to SCAN-B": lambda seed: transfer(run("tcga", seed), first, second),
            "Replication in SCAN-B, %": lambda seed: replication(
                run("tcga", seed), second, 1 if quick else 20
            ),
            "Parts of SCAN-B": lambda seed: mixes(run("tcga", seed), first, second),
            "Parts of METABRIC": lambda seed: mixes(run("er", seed), receptor(), arrays()),
            "Mean log hazard of gliomas": partial(levels, place),
            "SCAN-B to METABRIC": lambda seed: transfer(run("er", seed), receptor(), arrays()),
            "Signature": lambda seed: signature(run("tcga", seed), first, seed),
            "Signature with shuffled labels": lambda seed: pd.DataFrame(
                run("noise", seed).signature()["sizes"]
            )[["size", "value"]],
        }
        for title, work in list(works.items())[: 2 if quick else None]:
            if not re.search(arguments.only, title):
                continue
            seeds = range({"Signature": arguments.splits, "Signature with shuffled labels": 3}.get(title, 1))
            table = pd.concat(
                resumed(folder, {"part": title, "seed": seed}, partial(work, seed)) for seed in seeds
            )
            table = table.drop(columns=["part", "seed"])
            print_table(
                title,
                table.groupby("size").mean(numeric_only=True)
                if "size" in table
                else table.set_index(table.columns[0]),
                3,
            )


if __name__ == "__main__":
    main()
