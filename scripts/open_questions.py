"""Two questions that Bontonou et al. (2023) left open, on real cohorts, with the MLP and Integrated Gradients.

How much does a class's ranking change with the baseline?
Does distance from the class prototype flag a misclassified sample better than the predicted probability?
"""

from copy import copy
from functools import partial

import numpy as np
import pandas as pd
from common import brca, gbm, kirc, parser_for, print_table, results_folder, resumed
from sklearn.metrics import roc_auc_score

import gxai
from gxai.aggregate.class_scores import class_score
from gxai.aggregate.prototypes import correlation
from gxai.evaluate.similarity import similarity

REFERENCES = {"BRCA": "Normal", "GBM": "neural", "KIRC": "normal"}
POOL = 20


def baselines(data: gxai.Dataset, reference: str, seed: int) -> pd.DataFrame:
    """Each alternative's agreement with the ranking from the reference class's mean."""
    train, test = data.split(seed=seed)
    model = gxai.MLPClassifier(random_state=seed).fit(train.frame, train.labels)
    right = test.frame[model.predict(test.frame) == test.labels]
    of_class = dict(list(right.groupby(test.labels)))
    pool = train.frame[train.labels == reference].sample(frac=1, random_state=seed)[:POOL]
    # The same classifier, but with the paper's rule for a baseline.
    central = copy(model).set_params(recipe="paper")

    def scores(frame: pd.DataFrame, target: str, by: gxai.MLPClassifier = model, **options) -> np.ndarray:
        return gxai.explain(by, frame, target=target, **options).genes.to_numpy()

    rows = []
    for label in of_class.keys() - {reference}:
        frame = of_class[label]
        usual = scores(frame, label, reference=reference)
        others = {
            "the training mean": scores(frame, label, central),
            f"a pool of up to {POOL} reference samples": np.mean(
                [scores(frame, label, baseline=pool[at : at + 1]) for at in range(len(pool))], axis=0
            ),
            "one reference sample": scores(frame, label, baseline=pool[:1]),
        }
        if reference in of_class:
            others["the reverse contrast"] = scores(of_class[reference], reference, reference=label)
        rows += [
            {"baseline": name} | similarity(class_score(usual), class_score(found))
            for name, found in others.items()
        ]
    return pd.DataFrame(rows)


def flagging(data: gxai.Dataset, seed: int) -> pd.DataFrame:
    """AUROC for a wrong prediction. A sample's prototype is made without it, so its own label plays no part."""
    train, test = data.split(seed=seed)
    model = gxai.MLPClassifier(random_state=seed).fit(train.frame, train.labels)
    why = gxai.explain(model, test.frame)
    scores, predicted = why.genes.to_numpy(), why.target.to_numpy()
    wrong, resemblance = predicted != test.labels.to_numpy(), np.zeros(len(scores))
    for at in range(len(scores)):
        others = ~wrong & (predicted == predicted[at]) & (np.arange(len(scores)) != at)
        resemblance[at] = correlation(scores[at], class_score(scores[others])) if others.any() else 0
    signs = {"probability": model.predict_proba(test.frame).max(axis=1), "prototype": resemblance}
    signs["both, by rank"] = pd.DataFrame(signs).rank().sum(axis=1)
    return pd.DataFrame(
        [{name: roc_auc_score(wrong, -sign) for name, sign in signs.items()} | {"wrong": wrong.sum()}]
    )


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    folder = results_folder(arguments)
    cohorts = {"BRCA": brca(300)} if arguments.quick else {"BRCA": brca(), "GBM": gbm(), "KIRC": kirc()}
    seeds = range(2 if arguments.quick else 10)
    changes = pd.concat(
        resumed(
            folder,
            {"part": "baselines", "cohort": name, "seed": seed},
            partial(baselines, data, REFERENCES[name], seed),
        )
        for name, data in cohorts.items()
        for seed in seeds[:3]
    )
    print_table(
        "Agreement with the reference mean's ranking (chance: 0 and 0.05)",
        changes.groupby(["baseline", "cohort"])[["correlation", "overlap"]].mean(),
        decimals=2,
    )
    flags = pd.concat(
        resumed(folder, {"part": "flagging", "cohort": name, "seed": seed}, partial(flagging, data, seed))
        for name, data in cohorts.items()
        if name != "KIRC"  # it has too few errors
        for seed in seeds
    )
    spread = (
        flags.drop(columns=["part", "seed"])
        .groupby("cohort")
        .agg(lambda x: f"{x.mean():.2f} ± {x.std():.2f}")
    )
    print_table(f"AUROC for a misclassified sample (chance: 0.5), over {len(seeds)} splits", spread)


if __name__ == "__main__":
    main()
