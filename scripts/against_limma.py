"""The table `differences` beside limma's, which needs R.

"agreement": the same t and the same calls, on bench experiments and real cohorts.
"calibration": how often p is small, on random splits of real samples of one kind.
"time": 20,000 genes and 500 samples, beside limma after sva.
"""

import tempfile
import time
from functools import cache, partial

import numpy as np
import pandas as pd
from common import DATA, brca, gbm, kirc, parser_for, part_of, print_table, results_folder, resumed
from r_peers import limma

import gxai
from gxai.core.messages import muted
from gxai.evidence.evidence import Evidence
from gxai.evidence.normalisation import TMM, log_cpm
from gxai.tasks.classification import Classification


def experiment(name: str, **options) -> gxai.Dataset:
    folder = DATA / "experiments" / name
    return gxai.read(folder / "counts.tsv.gz", labels=folder / "samples.tsv", **options)


def two_classes(data: gxai.Dataset, *names: str) -> gxai.Dataset:
    """Without groups, and with one sample of each patient."""
    is_first = True if data.groups is None else ~data.groups.duplicated()
    data = part_of(data, np.flatnonzero(data.labels.isin(names) & is_first))
    return gxai.Dataset(data.frame, data.labels, scale=data.scale)


treated = partial(experiment, label_column="treatment")
yeast = partial(experiment, "yeast_snf2", label_column="genotype", where="bad_replicate=False")
STUDIES = {
    "airway, by donor": partial(treated, "airway_dex", group_column="donor"),
    "fibroblasts, by replicate": partial(
        treated, "fibroblast_tgfb_ir", classes="CTR,TGF", group_column="replicate"
    ),
    "B cells": partial(treated, "bcell_p53_ir", where="genotype=WT"),
    "yeast": yeast,
    "glioblastoma": lambda: two_classes(gbm(), "mesenchymal", "proneural"),
    "kidney, by patient": kirc,
    "breast": lambda: two_classes(brca(), "LumA", "LumB"),
}


def agreement(name: str) -> pd.DataFrame:
    data = STUDIES[name]()
    with tempfile.TemporaryDirectory() as folder:
        run = gxai.analyse(data, folder, models=["linear"], report=False)
        own = run.table("differences").set_index("gene").query("`class` == @data.labels.iloc[0]")
    way = "counts" if data.scale == "counts" else "log"
    peer = limma(data.frame[own.index], data.labels == data.labels.iloc[0], way, data.groups)
    ours, theirs = own["t_q"] < 0.05, peer["q"] < 0.05
    row = {"samples": len(data.frame), "genes": len(own), "r of t": own["t"].corr(peer["t"])}
    return pd.DataFrame(
        [row | {"gxai": ours.sum(), "limma": theirs.sum(), "by one only": (ours != theirs).sum()}]
    )


@cache
def of_one_kind(name: str) -> gxai.Dataset:
    if name == "LumA tumours":
        return two_classes(brca(), "LumA")
    data = two_classes(gbm(), "mesenchymal", "classical", "neural", "proneural")
    return gxai.Dataset(data.frame.loc[:, data.frame.median() >= 30], scale="counts")


def calibration(name: str, size: int, seed: int) -> pd.DataFrame:
    data = of_one_kind(name)
    frame = data.frame.iloc[np.random.default_rng([seed, size]).permutation(len(data.frame))[:size]]
    frame = frame.loc[:, frame.nunique() > 1]
    labels, values, is_counts = (
        pd.Series(np.arange(size) % 2, frame.index),
        frame.to_numpy(),
        data.scale == "counts",
    )
    if is_counts:
        values = log_cpm(values, TMM.of(values, np.arange(values.shape[1])).sizes(values))
    both = {
        "gxai": Evidence.of(values, Classification(labels), trend=is_counts).p[1],
        "limma": limma(frame, labels, "counts" if is_counts else "log")["p"],
    }
    return pd.DataFrame(
        [{f"{tool}, p < {bar}": 100 * (p < bar).mean() for bar in (0.05, 0.001) for tool, p in both.items()}]
    )


def seconds(n_samples: int, n_genes: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    shared = random.normal(size=(n_samples, 10)) @ random.normal(size=(10, n_genes)) / 3
    frame, labels = (
        pd.DataFrame(shared + random.normal(size=shared.shape)),
        pd.Series(np.arange(n_samples) % 2),
    )
    start = time.perf_counter()
    Evidence.of(frame.to_numpy(), Classification(labels)).posterior()
    own = time.perf_counter() - start
    peers = {
        f"limma{', after sva' * (way == 'sva')}": limma(frame, labels, way)["seconds"].iloc[0]
        for way in ("log", "sva")
    }
    return pd.DataFrame([{"gxai, with the posterior": own} | peers])


def main() -> None:
    parser, parts = parser_for(__doc__), ["agreement", "calibration", "time"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    kept, few = partial(resumed, results_folder(arguments)), slice(1 if arguments.quick else None)
    if "agreement" in arguments.parts:
        table = pd.concat(kept({"study": name}, partial(agreement, name)) for name in list(STUDIES)[few])
        print_table("Agreement, and calls at q < 0.05", table.set_index("study"), 6)
    if "calibration" in arguments.parts:
        table = pd.concat(
            kept({"kind": name, "samples": size, "seed": seed}, partial(calibration, name, size, seed))
            for name in ["LumA tumours", "glioblastoma counts"][few]
            for size in (6, 20, 120)
            for seed in range(10)[few]
        )
        print_table(
            "Small p, in % of the genes", table.drop(columns="seed").groupby(["kind", "samples"]).mean(), 3
        )
    if "time" in arguments.parts:
        shape = (40, 1000) if arguments.quick else (500, 20_000)
        print_table("Seconds", kept({"genes": shape[1]}, partial(seconds, *shape)).set_index("genes"))


if __name__ == "__main__":
    with muted():
        main()
