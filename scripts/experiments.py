"""Bench experiments, designs and tables of results, beside limma, which needs R. `--quick` has no peer.

"yeast": subsets of 3 against 3, judged by the whole experiment; and subsets of one genotype.
"planted": a module in 4 against 4 real tumours.
"design": the interaction of genotype and irradiation in B cells.
"results": `interpret` on limma's table beside `run`, and how often it calls anything on random splits.
"time": airway from counts to the report, beside PyDESeq2 and GSEApy.
"""

import subprocess
import sys
import tempfile
import time
from functools import cache, partial

import numpy as np
import pandas as pd
from against_limma import treated, yeast
from biology import BACKGROUNDS, COLLECTRI, background, fibroblasts, split
from common import DATA, HALLMARK, STRING, command, parser_for, part_of, print_table, results_folder, resumed
from planted_modules import luminal
from r_peers import limma

import gxai
from gxai.core.messages import muted
from gxai.evidence.evidence import Evidence
from gxai.evidence.multiplicity import LEVEL
from gxai.graph.build import as_gene_sets, as_network
from gxai.io.priors.regulators import as_regulators
from gxai.tasks.classification import Classification

yeast, HGNC = cache(yeast), DATA / "gene_ids" / "hgnc.tsv.gz"
PEERS = """
import sys, gseapy, pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats
counts, samples, names = (pd.read_csv(each, sep="\\t", index_col=0) for each in sys.argv[1:4])
counts = counts[(counts >= 10).sum(axis=1) >= 4].T
fit = DeseqDataSet(counts=counts, metadata=samples, design="~ donor + treatment", n_cpus=1, quiet=True)
fit.deseq2()
found = DeseqStats(fit, contrast=["treatment", "dex", "control"], n_cpus=1, quiet=True)
found.summary()
symbols = names.reset_index().drop_duplicates("ensembl_gene_id").set_index("ensembl_gene_id")["symbol"]
gseapy.prerank(found.results_df["stat"].groupby(symbols).mean(), sys.argv[4], threads=1)
"""


def tables(work, *names: str) -> list[pd.DataFrame]:
    with tempfile.TemporaryDirectory() as folder:
        run = work(folder, report=False)
        return [
            run.table(name).loc[lambda rows: rows["class"] == run.table("comparisons")["class"][0]]
            for name in names
        ]


def differences(data: gxai.Dataset, **options) -> pd.DataFrame:
    return tables(partial(gxai.analyse, data, models=["none"], **options), "differences")[0].set_index("gene")


@cache
def whole_yeast() -> pd.DataFrame:
    return limma(yeast().frame.loc[:, yeast().frame.sum() > 0], yeast().labels == "WT", "counts")


def yeast_subset(kind: str, seed: int, quick: bool) -> pd.DataFrame:
    random, names = np.random.default_rng(seed), sorted(set(yeast().labels))
    rows = [random.permutation(np.flatnonzero(yeast().labels == name)) for name in names]
    frame = yeast().frame.iloc[
        np.r_[rows[0][:3], rows[1][:3]] if kind == "two genotypes" else rows[seed % 2][:6]
    ]
    labels = pd.Series(list("aaabbb"), frame.index)
    calls = {"gxai": differences(gxai.Dataset(frame, labels))["t_q"] < LEVEL}
    if quick:
        return pd.DataFrame([{"tool": "gxai", "calls": calls["gxai"].sum()}])
    # As limma's users filter: 10 reads in three libraries of the usual size.
    kept = frame.loc[:, (frame.div(frame.sum(axis=1), axis=0) * frame.sum(axis=1).median() >= 10).sum() >= 3]
    calls |= {
        tool: limma(kept, labels == "a", way)["q"] < LEVEL
        for tool, way in (("limma-trend", "counts"), ("limma-voom", "voom"))
    }
    true = whole_yeast().index[whole_yeast()["q"] < LEVEL] if kind == "two genotypes" else pd.Index([])
    rows = [
        {
            "tool": tool,
            "calls": each.sum(),
            "recall": 100 * each.reindex(true, fill_value=False).mean(),
            "false": each.drop(true, errors="ignore").sum(),
        }
        for tool, each in calls.items()
    ]
    return pd.DataFrame(rows)


def planted(shift: float, seed: int) -> pd.DataFrame:
    data, network = luminal("BRCA")
    cohort = gxai.simulate_cohort("module", background=data, network=network, shift=shift, seed=seed)
    labels = cohort.data.labels.sample(frac=1, random_state=seed)
    eight = part_of(cohort.data, cohort.data.frame.index.get_indexer(labels.groupby(labels).head(4).index))
    found, true = differences(eight, network=network), cohort.truth.subclasses["case"].genes
    columns = {"limma": "t", "posterior": "posterior"}
    return pd.DataFrame(
        [
            {
                name: 100 * found[each].abs().nlargest(len(true)).index.isin(true).mean()
                for name, each in columns.items()
            }
        ]
    )


def design() -> pd.DataFrame:
    data, asked = treated("bcell_p53_ir"), {"design": "~ genotype * treatment", "test": "genotype:treatment"}
    genes, pathways = tables(
        partial(gxai.analyse, data, pathways=HALLMARK, **asked), "differences", "enrichment"
    )
    is_lacking, is_treated = data.covariates["genotype"] != "WT", data.labels == "IR"
    others = pd.DataFrame({"all": True, "genotype": is_lacking, "treatment": is_treated})
    peer = limma(data.frame[genes["gene"]], is_lacking & is_treated, "counts", others)
    own = pathways.reset_index().query("pathway == 'HALLMARK_P53_PATHWAY'").iloc[0]
    return pd.DataFrame(
        [
            {
                "r of t": np.corrcoef(genes["t"], peer["t"])[0, 1],
                "p53's rank": own.name + 1,
                "direction": own["direction"],
                "q": own["q"],
            }
        ]
    )


def results(treatment: str) -> pd.DataFrame:
    data = fibroblasts(classes=f"CTR,{treatment}")
    genes, ours = tables(
        partial(gxai.analyse, data, models=["none"], pathways=HALLMARK), "differences", "enrichment"
    )
    table = limma(data.frame[genes["gene"]], data.labels == treatment, "counts", data.groups).rename(
        columns={"effect": "logFC"}
    )
    (theirs,) = tables(partial(gxai.interpret, table, pathways=HALLMARK), "enrichment")
    calls = {
        f"called by {name}": (each["q"] < LEVEL).sum()
        for name, each in (("run", ours), ("interpret", theirs))
    }
    return pd.DataFrame(
        [{"shared of the first five": ours["pathway"].head().isin(theirs["pathway"].head()).sum()} | calls]
    )


@cache
def knowledge() -> dict:
    return {
        "pathways": as_gene_sets(HALLMARK),
        "regulators": as_regulators(COLLECTRI),
        "network": as_network(STRING),
    }


def interpreted_null(name: str, size: int, seed: int) -> pd.DataFrame:
    frame, labels = split(name, size, seed)
    evidence = Evidence.of(frame.to_numpy(), Classification(labels), trend=background(name)[1])
    table = pd.DataFrame({"logFC": evidence.effect[1], "t": evidence.t[1], "p": evidence.p[1]}, frame.columns)
    names = "enrichment", "regulators", "modules"
    found = tables(partial(gxai.interpret, table, **knowledge()), *names)
    return pd.DataFrame(
        [{name: 100.0 * (each["q"] < LEVEL).any() for name, each in zip(names, found, strict=True)}]
    )


def seconds() -> pd.DataFrame:
    counts, samples = (
        DATA / "experiments" / "airway_dex" / name for name in ("counts.tsv.gz", "samples.tsv")
    )
    common = [
        "run",
        counts,
        "--labels",
        samples,
        "--gene-map",
        HGNC,
        "--network",
        STRING,
        "--pathways",
        HALLMARK,
        "--regulators",
        COLLECTRI,
    ]
    classes = ["--label-column", "treatment", "--group-column", "donor"]
    ways = {
        "gxai, --design": ["--design", "~ donor + treatment", "--test", "treatment"],
        "gxai, by default": classes,
        "gxai, with both models": [*classes, "--model", "mlp", "--model", "gnn"],
    }
    with tempfile.TemporaryDirectory() as folder:
        row = {name: command(*common, *own, "--out", folder, "--force")[0] for name, own in ways.items()}
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", PEERS, counts, samples, HGNC, HALLMARK], check=True)
    return pd.DataFrame([row | {"PyDESeq2 and GSEApy": time.perf_counter() - start}])


def main() -> None:
    parser, parts = parser_for(__doc__), ["yeast", "planted", "design", "results", "time"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    quick, kept = arguments.quick, partial(resumed, results_folder(arguments))
    wanted, few = ["yeast"] if quick else arguments.parts, slice(1 if quick else None)
    if "yeast" in wanted:
        table = pd.concat(
            kept({"subset": kind, "seed": seed}, partial(yeast_subset, kind, seed, quick))
            for kind in ("two genotypes", "one genotype")[few]
            for seed in range(50)[few]
        )
        print_table("Yeast, 3 against 3", table.drop(columns="seed").groupby(["subset", "tool"]).mean())
    if "planted" in wanted:
        table = pd.concat(
            kept({"shift": shift, "seed": seed}, partial(planted, shift, seed))
            for shift in (2.0, 2.3, 2.6)
            for seed in range(10)
        )
        print_table(
            "The module among the best 40 genes, %", table.drop(columns="seed").groupby("shift").mean()
        )
    if "design" in wanted:
        print_table("The interaction", kept({"part": "design"}, design).set_index("part"), 6)
    if "results" in wanted:
        print_table(
            "Fibroblasts",
            pd.concat(kept({"treatment": each}, partial(results, each)) for each in ("TGF", "IR")).set_index(
                "treatment"
            ),
        )
        table = pd.concat(
            kept({"kind": name, "a side": size, "seed": seed}, partial(interpreted_null, name, size, seed))
            for name in BACKGROUNDS
            for size in (3, 10)
            for seed in range(5)
        )
        print_table(
            "Random splits with any call by interpret, %",
            table.drop(columns=["kind", "seed"]).groupby("a side").mean(),
            0,
        )
    if "time" in wanted:
        print_table("Seconds", kept({"part": "time"}, seconds).set_index("part"))


if __name__ == "__main__":
    with muted():
        main()
