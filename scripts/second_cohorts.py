"""A run taken to another cohort, and down to a signature, beside ridge regression and the t-test."""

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
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import balanced_accuracy_score
from studies import real_study

import gxai
from gxai.core.classification import Classification
from gxai.validate.replication import replication as test

ER = {"1": "Positive", "0": "Negative"}


def standard(frame: pd.DataFrame) -> pd.DataFrame:
    return ((frame - frame.mean()) / frame.std()).fillna(0)


def ridge(frame: pd.DataFrame, labels: pd.Series) -> LogisticRegressionCV:
    settings = {"scoring": "balanced_accuracy", "class_weight": "balanced", "max_iter": 300, "cv": 3}
    return LogisticRegressionCV(Cs=[1e-3, 1e-2, 0.1, 1], **settings).fit(frame, labels)


def shuffled(data: gxai.Dataset, seed: int) -> gxai.Dataset:
    return replace(
        data, labels=pd.Series(np.random.default_rng(seed).permutation(data.labels), data.labels.index)
    )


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
    real = pd.concat(test(tables, frame, Classification(second.labels), 0)).groupby(["unit", "class"])
    nulls = pd.concat(
        each
        for at in range(n_shuffles)
        for each in test(tables, frame, Classification(shuffled(second, at).labels), 0)
    )
    found = (
        real[["replicates", "chance"]]
        .mean()
        .assign(shuffled=nulls.groupby(["unit", "class"])["replicates"].mean())
    )
    return (100 * found).reset_index()


def one_kind(run: gxai.Run, second: gxai.Dataset) -> pd.DataFrame:
    rows = []
    for kinds in (["LumA"], ["LumA", "LumB"], ["Basal"]):
        found = run.apply(part_of(second, np.flatnonzero(second.labels.isin(kinds))), "part")
        right = (
            run.table("cohort_predictions")
            .query("model == 'gnn' and label in @kinds")
            .eval("right = label == predicted")
        )
        shares = right.groupby("cohort")["right"].mean()
        warned = "mix of classes" in found["performance"][0]["doubts"]
        rows.append(
            {
                "tumours": " and ".join(kinds),
                "alone": shares["part"],
                "in the whole": shares["second"],
                "warned": warned,
            }
        )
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
        t = np.abs([task.statistic(seen.to_numpy(), each) for each in task.contrasts])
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
    parser.add_argument("--seed", type=int, default=0, help="settings were tuned on seeds from 100")
    arguments = parser.parse_args()
    folder, quick, seed = results_folder(arguments), arguments.quick, arguments.seed
    first, second = brca(200 if quick else None), scanb()
    with tempfile.TemporaryDirectory() as place:

        @cache
        def run(name: str) -> gxai.Run:
            options = {"network": STRING, "methods": ["ig"], "report": False, "seed": seed}
            return gxai.analyse(
                cohorts[name](),
                f"{place}/{name}",
                **options | ({"models": ["gnn"], "folds": 2} if quick else {}),
            )

        er = cache(
            lambda: replace(
                data := with_outcome("scanb_breast", label_column="er_status"), labels=data.labels.map(ER)
            )
        )
        cohorts = {"tcga": lambda: first, "er": er, "noise": partial(shuffled, first, seed)}
        arrays = partial(with_outcome, "metabric", label_column="er_ihc")
        works = {
            "TCGA to SCAN-B": lambda: transfer(run("tcga"), first, second),
            "Replication in SCAN-B, %": lambda: replication(run("tcga"), second, 1 if quick else 20),
            "One kind of tumour alone": lambda: one_kind(run("tcga"), second),
            "Signature": lambda: signature(run("tcga"), first, seed),
            "Signature with shuffled labels": lambda: pd.DataFrame(run("noise").signature()["sizes"]),
            "SCAN-B to METABRIC": lambda: transfer(run("er"), er(), arrays()),
        }
        for title, work in list(works.items())[: 2 if quick else None]:
            table = resumed(folder, {"part": title, "seed": seed}, work).drop(columns=["part", "seed"])
            print_table(title, table.set_index(table.columns[0]), 3)


if __name__ == "__main__":
    main()
