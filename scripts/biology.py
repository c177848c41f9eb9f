"""Pathways, regulators and modules on real data. The peers need R with limma, and GSEApy and decoupler; `--quick` has none.

"diseases": the place of each disease's own KEGG pathway, in Tarca's experiments.
"known": experiments and a cohort whose pathways and regulators are in the textbooks.
"null": how often anything is called, on random splits of real samples of one kind.
"power": a Hallmark set planted in such splits, with its genes moving one way or both ways.
"modules": planted modules, and the modules of two halves of a cohort.
"shuffled": the modules that are called on STRING and Hallmark, and on the same with their genes' names shuffled.
"map": how often neighbours on the map of explanations share a fold.
"time": Reactome and CollecTRI on 20,000 genes.
Seeds start at 0. The tests were designed on seeds from 100.
"""

import tempfile
import time
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from against_limma import treated
from common import (
    DATA,
    HALLMARK,
    REACTOME,
    STRING,
    brca,
    gbm,
    kirc,
    parser_for,
    part_of,
    print_table,
    results_folder,
    resumed,
    scanb,
)
from planted_modules import planted
from r_peers import camera
from sklearn.neighbors import NearestNeighbors
from studies import measured, real_study

import gxai
from gxai.analysis.embedding import embedded
from gxai.analysis.fit import fit_model
from gxai.analysis.results import analysis_of
from gxai.analysis.tables import CORE
from gxai.biology.enrichment import enrichment, regulators
from gxai.biology.module_tests import ModuleTests
from gxai.biology.pathways import Pathways
from gxai.core.gene_sets import GeneSets
from gxai.core.messages import muted
from gxai.evidence.evidence import Evidence
from gxai.evidence.multiplicity import LEVEL
from gxai.evidence.normalisation import TMM, log_cpm
from gxai.graph.build import as_gene_sets, as_network
from gxai.graph.sources import network_graph
from gxai.io.priors.regulators import as_regulators
from gxai.tasks.classification import Classification

DISEASES, COLLECTRI = DATA / "truth" / "target_pathways", DATA / "regulators" / "collectri.tsv.gz"
as_gene_sets, as_network, as_regulators = cache(as_gene_sets), cache(as_network), cache(as_regulators)
named = partial(treated, gene_map=DATA / "gene_ids" / "hgnc.tsv.gz")
fibroblasts = partial(named, "fibroblast_tgfb_ir", group_column="replicate")
# Each study's reader, its treated class, and the pathway and regulators to look for.
KNOWN = {
    "B cells, irradiated": (
        partial(treated, "bcell_p53_ir", where="genotype=WT"),
        "IR",
        "P53_PATHWAY",
        ["TP53"],
    ),
    "The same without p53": (
        partial(treated, "bcell_p53_ir", where="genotype=p53KO"),
        "IR",
        "P53_PATHWAY",
        ["TP53"],
    ),
    "Fibroblasts, TGF-beta": (
        partial(fibroblasts, classes="CTR,TGF"),
        "TGF",
        "EPITHELIAL_MESENCHYMAL_TRANSITION",
        ["SMAD3"],
    ),
    "Fibroblasts, irradiated": (partial(fibroblasts, classes="CTR,IR"), "IR", "P53_PATHWAY", ["TP53"]),
    "Airway, dexamethasone": (
        partial(named, "airway_dex", group_column="donor"),
        "dex",
        "ADIPOGENESIS",
        ["NR3C1"],
    ),
    "Kidney tumours": (kirc, "tumour", "HYPOXIA", ["HIF1A", "EPAS1"]),
}
BACKGROUNDS = {
    "LumA, TCGA": (brca, "LumA"),
    "LumA, SCAN-B": (scanb, "LumA"),
    "normal kidney": (kirc, "normal"),
    "glioblastoma": (gbm, None),
}
STUDIES = {"kidney": kirc, "breast": brca, "airway": KNOWN["Airway, dexamethasone"][0]}


def analysed(data: gxai.Dataset, tables: list[str], **options) -> list[pd.DataFrame]:
    with tempfile.TemporaryDirectory() as folder:
        run = gxai.analyse(data, folder, report=False, **options)
        return [run.table(name) for name in tables]


def disease(name: str, index: pd.DataFrame) -> pd.DataFrame:
    labels = {"label_column": "label", "group_column": "pair" if index["paired"][name] else None}
    data = gxai.read(DISEASES / name / "expression.tsv.gz", labels=DISEASES / name / "samples.tsv", **labels)
    sets, case = as_gene_sets(DISEASES / "kegg_2018.gmt"), min(data.labels)
    study = real_study(data, sets, seed=0, holdout=None, reference=max(data.labels))
    fits = {model: fit_model(study, model) for model in ("gnn", "mlp")}
    pathways, frame = fits["gnn"].pathways, data.frame[fits["gnn"].genes]
    found = enrichment(Evidence.of(frame.to_numpy(), study.task), pathways, np.random.default_rng(0))[
        0
    ].sort_index()
    scores = {"enrichment": found["score"], "size": pathways.sizes}
    scores["camera"] = -camera(frame, data.labels == case, pathways.members, "0.01", data.groups)["p"]
    for model, fit in fits.items():
        scores[f"{model.upper()} + IG"] = next(
            iter(measured(fit, "ig", lambda each: each.pathway_scores())), 0
        )
    places = 100 * pd.DataFrame(scores)[pathways.sizes <= 500].rank(ascending=False, pct=True)
    ids = pathways.names[places.index].str[:8]
    is_own = ids == index["target_id"][name]
    both = {
        "its own": places[is_own].mean(),
        "other diseases'": places[ids.isin(index["target_id"]) & ~is_own].median(),
    }
    return pd.DataFrame(both).T.reset_index(names="pathway")


def known(name: str) -> pd.DataFrame:
    read, label, pathway, causes = KNOWN[name]
    tables = analysed(
        read(), ["enrichment", "regulators"], models=["none"], pathways=HALLMARK, regulators=COLLECTRI
    )
    rows = []
    for table, wanted in zip(tables, ([f"HALLMARK_{pathway}"], causes), strict=True):
        own = table[table["class"] == label].reset_index(drop=True)
        own = own.assign(
            name=own.iloc[:, 1], rank=own.index + 1, of=len(own), called=(own["q"] < LEVEL).sum()
        )
        rows.append(own.loc[own["name"].isin(wanted), ["name", "direction", "rank", "of", "q", "called"]])
    return pd.concat(rows)


@cache
def background(name: str) -> tuple[pd.DataFrame, bool]:
    """Logarithms, and whether they are of counts."""
    read, label = BACKGROUNDS[name]
    data = read()
    frame = data.frame[data.labels == label] if label else data.frame[~data.groups.duplicated()]
    if data.scale != "counts":
        return frame, False
    counts = frame.loc[:, frame.median() >= 10]
    sizes = TMM.of(counts.to_numpy(), np.arange(counts.shape[1])).sizes(counts.to_numpy())
    return pd.DataFrame(log_cpm(counts.to_numpy(), sizes), counts.index, counts.columns), True


def split(name: str, size: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    frame = background(name)[0]
    frame = frame.iloc[np.random.default_rng([seed, size]).permutation(len(frame))[: 2 * size]]
    return frame.loc[:, frame.nunique() > 1], pd.Series(np.arange(2 * size) % 2, frame.index)


def hallmark_q(frame: pd.DataFrame, labels: pd.Series, evidence: Evidence, quick: bool) -> pd.DataFrame:
    """Sets x tools."""
    pathways = Pathways(as_gene_sets(HALLMARK), frame.columns)
    found = {"gxai": enrichment(evidence, pathways, np.random.default_rng(0))[1]["q"].sort_index().to_numpy()}
    if not quick:
        import decoupler
        import gseapy

        t, sets = pd.Series(evidence.t[1], frame.columns), as_gene_sets(HALLMARK)
        for tool, correlation in (("camera", "0.01"), ("camera, correlation estimated", "NA")):
            found[tool] = camera(frame, labels, pathways.members, correlation)["q"].to_numpy()
        ranked = gseapy.prerank(
            t, {name: list(each) for name, each in sets.items()}, min_size=5, threads=1, seed=0
        ).res2d
        found["GSEApy prerank"] = (
            ranked.set_index("Term")["FDR q-val"].reindex(pathways.names).to_numpy(float)
        )
        long = pd.Series(dict(sets)).explode().rename_axis("source").reset_index(name="target")
        found["decoupler ULM"] = (
            decoupler.mt.ulm(t.to_frame().T, long)[1].iloc[0].reindex(pathways.names).to_numpy()
        )
    return pd.DataFrame(found, pathways.names)


def null(name: str, size: int, seed: int, quick: bool) -> pd.DataFrame:
    frame, labels = split(name, size, seed)
    evidence = Evidence.of(frame.to_numpy(), Classification(labels), trend=background(name)[1])
    q = {f"Hallmark, {tool}": each for tool, each in hallmark_q(frame, labels, evidence, quick).items()}
    reactome = Pathways(as_gene_sets(REACTOME), frame.columns)
    q["Reactome, gxai"] = enrichment(evidence, reactome, np.random.default_rng(0))[1]["q"]
    q["CollecTRI, gxai"] = regulators(evidence, as_regulators(COLLECTRI), frame.columns)[1]["q"]
    if not quick:
        import decoupler

        q["CollecTRI, decoupler ULM"] = decoupler.mt.ulm(
            pd.DataFrame(evidence.t[1:], columns=frame.columns), as_regulators(COLLECTRI)
        )[1].iloc[0]
    return pd.DataFrame([{test: float(np.any(each < LEVEL)) for test, each in q.items()}])


def null_modules(name: str, size: int, seed: int) -> pd.DataFrame:
    """No module, however it is found, has a smaller q than the whole graph."""
    frame, labels = split(name, size, seed)
    evidence = Evidence.of(frame.to_numpy(), Classification(labels), trend=background(name)[1])
    tests = ModuleTests(evidence, evidence.t, network_graph(as_network(STRING), frame.columns), seed)
    return pd.DataFrame([{"Modules, gxai": float(tests.q(1, np.arange(frame.shape[1])) < LEVEL)}])


def power(ways: str, size: int, seed: int, quick: bool) -> pd.DataFrame:
    (frame, labels), random = split("LumA, TCGA", size, seed), np.random.default_rng(seed)
    pathways = Pathways(as_gene_sets(HALLMARK), frame.columns)
    chosen = random.choice(np.flatnonzero(pathways.sizes >= 30))
    genes = frame.columns[pathways.members[[chosen]].indices]
    signs = 1 if ways == "one way" else random.choice([-1, 1], len(genes))
    shifts = (
        signs * background("LumA, TCGA")[0][genes].std() * (2.7 if ways == "both ways" else 1.5) / size**0.5
    )
    frame = frame + pd.DataFrame(
        np.outer(labels, shifts.reindex(frame.columns, fill_value=0)), frame.index, frame.columns
    )
    q = hallmark_q(frame, labels, Evidence.of(frame.to_numpy(), Classification(labels)), quick)
    return (q.iloc[[chosen]] < LEVEL).astype(float)


def planted_module(seed: int) -> pd.DataFrame:
    cohort = planted("BRCA", "fixed", seed)
    (table,) = analysed(
        cohort.data,
        ["modules"],
        models=["gnn"],
        methods=["ig"],
        network=cohort.network,
        reference="reference",
        seed=seed,
    )
    first, true = table.query("`class` == 'case' and module == 1"), set(cohort.truth.subclasses["case"].genes)
    row = {
        "Jaccard": len(true & set(first["gene"])) / len(true | set(first["gene"])),
        "called": float(first["q"].min() < LEVEL),
    }
    return pd.DataFrame(
        [
            row
            | {
                "core": (core := first["membership"] > CORE).sum(),
                "true in the core": first["gene"][core].isin(true).mean(),
            }
        ]
    )


def with_names_shuffled(source: str, genes: pd.Index, seed: int | None) -> dict:
    """Among the cohort's genes, so that the graph keeps its size. With no seed they stay."""
    names = pd.Series(genes if seed is None else np.random.default_rng(seed).permutation(genes), genes)
    if source == "STRING":
        edges = as_network(STRING)
        ends = {end: edges[end].map(names) for end in ("source", "target")}
        return {"network": edges.assign(**ends).dropna()}
    sets = {name: names.reindex(each).dropna() for name, each in as_gene_sets(HALLMARK).items()}
    return {"gene_sets": GeneSets(sets)}


def modules_called(study: str, source: str, model: str, seed: int | None) -> pd.DataFrame:
    data = STUDIES[study]()
    given = with_names_shuffled(source, data.frame.columns, seed)
    options = {"holdout": 0.3} if model == "gnn" else {}
    (table,) = analysed(data, ["modules"], models=[model], seed=seed or 0, **given, **options)
    is_called = table.groupby(["method", "class", "module"])["q"].first() < LEVEL
    rankings = is_called.groupby(["method", "class"]).any()
    counts = {"called": is_called.sum(), "modules": len(is_called)}
    return pd.DataFrame([counts | {"rankings with a call": rankings.sum(), "rankings": len(rankings)}])


def shared_folds(study: str) -> pd.DataFrame:
    data = STUDIES[study]()
    *parts, analysis = analysis_of(real_study(data, network=as_network(STRING), holdout=None, seed=1), None)
    analysis = replace(
        analysis, findings={key: part.findings[key] for part in parts for key in part.findings}
    )
    rows = []
    for model, method in analysis.rankings:
        points = embedded(analysis, model, method, "explanations")
        folds = analysis.problem.folds[data.frame.index.get_indexer(points["sample"])]
        nearest = NearestNeighbors(n_neighbors=5).fit(points[["x", "y"]]).kneighbors()[1]
        rows.append({"ranking": f"{model} + {method}", "share": (folds[nearest] == folds[:, None]).mean()})
    return pd.DataFrame(rows)


def halves(seed: int) -> pd.DataFrame:
    data = brca()
    parts = Classification(data.labels).split([0.5, 0.5], seed)
    tables = [
        analysed(
            part_of(data, np.flatnonzero(parts == half)),
            ["modules"],
            models=["gnn"],
            methods=["ig"],
            network=STRING,
            seed=seed,
        )[0]
        for half in (0, 1)
    ]
    rows = pd.concat(
        own.assign(
            again=pd.MultiIndex.from_frame(own[["class", "gene"]]).isin(
                list(zip(other["class"], other["gene"], strict=True))
            )
        )
        for own, other in (tables, tables[::-1])
    )
    bins = pd.cut(rows["membership"], [-1, 0.5, CORE, 1], labels=["up to 0.5", "0.5 to 0.8", "over 0.8"])
    return (
        rows["again"]
        .groupby(bins.to_numpy(), observed=False)
        .agg(["size", "sum"])
        .reset_index(names="membership")
    )


def seconds(n_samples: int) -> pd.DataFrame:
    sets, network = as_gene_sets(REACTOME), as_regulators(COLLECTRI)
    genes = pd.Index(
        [*(gene for each in sets.values() for gene in each), *network["target"], *map(str, range(20_000))]
    ).unique()[:20_000]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(n_samples, len(genes))), columns=genes)
    labels, start = pd.Series(np.arange(n_samples) % 2), time.perf_counter()
    evidence = Evidence.of(frame.to_numpy(), Classification(labels))
    enrichment(evidence, Pathways(sets, genes), np.random.default_rng(0))
    regulators(evidence, network, genes)
    row = {"gxai": time.perf_counter() - start}
    both = Pathways(
        GeneSets(dict(sets) | network.groupby("source")["target"].agg(list).to_dict()), genes
    ).members
    for tool, correlation in (("camera", "0.01"), ("camera, correlation estimated", "NA")):
        row[tool], row["its matching of names"] = camera(frame, labels, both, correlation)[
            ["seconds", "matching"]
        ].iloc[0]
    return pd.DataFrame([row])


def main() -> None:
    parser = parser_for(__doc__)
    parts = ["diseases", "known", "null", "power", "modules", "shuffled", "map", "time"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    quick, kept = arguments.quick, partial(resumed, results_folder(arguments))
    few = slice(1 if quick else None)

    def seeds(count: int) -> range:
        return range(arguments.first_seed, arguments.first_seed + count)[few]

    if "diseases" in arguments.parts and not quick:
        index = pd.read_csv(DISEASES / "index.tsv", sep="\t", index_col="dataset")
        table = pd.concat(kept({"experiment": name}, partial(disease, name, index)) for name in index.index)
        print_table("Median percentile", table.drop(columns="experiment").groupby("pathway").median())
    if "known" in arguments.parts:
        table = pd.concat(kept({"study": name}, partial(known, name)) for name in list(KNOWN)[few])
        print_table("Known biology", table.assign(q=table["q"].map("{:.2g}".format)).set_index("study"))
    if "null" in arguments.parts:
        table = pd.concat(
            kept(keys | {"kind": name, "a side": size, "seed": seed}, partial(work, name, size, seed))
            for keys, work in (({}, partial(null, quick=quick)), ({"part": "modules"}, null_modules))
            for name in list(BACKGROUNDS)[few]
            for size in (3, 10, 60)[few]
            for seed in seeds(15)
            if 2 * size <= len(background(name)[0])
        )
        print_table(
            "Splits with any call, %",
            100 * table.drop(columns=["part", "kind", "seed"]).groupby("a side").mean().T,
            0,
        )
    if "power" in arguments.parts:
        table = pd.concat(
            kept({"moving": ways, "a side": size, "seed": seed}, partial(power, ways, size, seed, quick))
            for ways in ("both ways", "one way")[few]
            for size in (3, 10, 60)[few]
            for seed in seeds(10)
        )
        print_table(
            "The planted set is called, %",
            100 * table.drop(columns="seed").groupby(["moving", "a side"]).mean(),
            0,
        )
    if "modules" in arguments.parts and not quick:
        table = pd.concat(
            kept({"part": "planted", "seed": seed}, partial(planted_module, seed)) for seed in seeds(10)
        )
        print_table("The first module", table.drop(columns=["part", "seed"]).agg(["mean", "min"]), 2)
        table = (
            pd.concat(kept({"part": "halves", "seed": seed}, partial(halves, seed)) for seed in seeds(2))
            .groupby("membership", sort=False)
            .sum()
        )
        print_table(
            "In the other half's modules", table[["size"]].assign(share=100 * table["sum"] / table["size"]), 0
        )
    if "shuffled" in arguments.parts and not quick:
        table = pd.concat(
            kept(
                {"study": study, "graph": source, "model": model, "seed": seed},
                partial(modules_called, study, source, model, seed),
            ).assign(names="real" if seed is None else "shuffled")
            for study in STUDIES
            for source in (["STRING"] if study == "airway" else ["STRING", "Hallmark"])
            for model in (["none"] if study == "airway" else ["none", "gnn"])
            for seed in (None, *seeds(10 if model == "none" else 3))
        )
        print_table(
            "Modules", table.drop(columns=["model", "seed"]).groupby(["graph", "study", "names"]).sum(), 0
        )
    if "map" in arguments.parts and not quick:
        table = pd.concat(
            kept({"map": study}, partial(shared_folds, study)) for study in ("kidney", "breast")
        )
        print_table("Neighbours in the same fold, %", 100 * table.pivot_table("share", "map", "ranking"), 0)
    if "time" in arguments.parts and not quick:
        seconds(6)  # the first call loads libraries
        table = pd.concat(
            kept({"part": "time", "samples": size}, partial(seconds, size)) for size in (6, 100, 500)
        )
        print_table("Seconds", table.drop(columns="part").set_index("samples"), 2)


if __name__ == "__main__":
    with muted():
        main()
