"""A run's report."""

from collections import defaultdict
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from gxai.evaluate.significance import LEVEL
from gxai.io.files import file_names
from gxai.report import finding_figures, outcome_figures, performance_figures, words
from gxai.report.network_figures import backbone, network
from gxai.report.page import Figures, render
from gxai.report.results import About, Results, metric_of

# These keep the page under 10 MB, however many classes and methods a run has.
_MOST_ROWS, _MOST_NETWORKS, _MOST_CONCEPT_FIGURES = 16_000, 100, 70
_MOST_MODULES = 45
_N_GENES, _N_PATHWAYS, _N_EDGES, _N_NAMED = 50, 20, 25, 3
_GROUP = ["model", "method", "class", "subtype"]
_PERFORMANCE = {
    "balanced_accuracy": ("confusion", performance_figures.confusion),
    "r2": ("predictions", outcome_figures.predicted_against_observed),
    "c_index": ("survival", outcome_figures.survival),
}


def run_page(run: Results, about: About, comparison: dict[str, Any]) -> tuple[str, Figures]:
    """The page, and its figures."""
    figures, names = Figures(), ("covariates", "checks", "removal", "concept_quality")
    tables = {name: run.table(name) for name in names if name in about.filled}
    tables |= {
        name: pd.DataFrame(comparison[name]).dropna(axis=1, how="all")
        for name in ("methods", "agreement")
        if comparison[name]
    }
    page = render(
        "run.html",
        title=about.title,
        warnings=about.warnings,
        accuracy=words.accuracy_sentence(run),
        metric=metric_of(run),
        adjustment=words.adjustment_sentence(run),
        graph=words.graph_sentence(run, about.validation),
        contrast=words.contrast(run),
        open_points=words.open_points(run, about.validation),
        methods=words.methods_paragraph(run, about),
        manifest=run.manifest,
        rankings=[" + ".join(each) for each in about.rankings],
        has_answer=bool(about.rankings) and about.rankings[0][0] not in about.doubted,
        figures=_overview(run, about, figures),
        classes=_classes(run, about, figures) if about.rankings else [],
        tables=tables,
        validated=about.validation is not None,
        most_networks=_MOST_NETWORKS,
    )
    return page, figures


def _overview(run: Results, about: About, figures: Figures) -> dict[str, list[str]]:
    """The figures of the whole run, by kind."""
    drawn: dict[str, list[str]] = defaultdict(list)

    def add(kind: str, name: str, ax: Axes) -> None:
        drawn[kind].append(figures.add(f"{kind}-{name}", ax))

    for model in run.manifest["options"]["models"]:
        name, draw = _PERFORMANCE[run.table("performance")["metric"].iloc[0]]
        drawn["performance"].append(figures.add(f"{name}-{model}", draw(run, model=model)))
    curves = run.table("curves")[["model", "method", "unit"]].drop_duplicates().to_dict("records")
    for each in sorted(curves, key=lambda each: each["unit"] != "gene"):
        add("curves", "-".join(each.values()), performance_figures.gap_curves(run, **each))
    if "metrics" in about.filled:
        add("comparison", "methods", performance_figures.method_comparison(run))
    for of in ("expression", "explanations") if "embedding" in about.filled else ():
        add("embedding", of, finding_figures.embedding(run, of=of))
    if "controls" in about.filled:
        add("controls", "gnn", performance_figures.controls(run))
    for model, method in about.rankings[:1]:
        if len(_of_lead(run, about, "pathways")):
            add("pathways", "map", finding_figures.pathway_map(run, model=model, method=method))
        if _of_lead(run, about, "genes")["stability"].notna().any():
            add("stability", "genes", finding_figures.stability(run, model=model, method=method))
    return drawn


def _of_lead(run: Results, about: About, name: str) -> pd.DataFrame:
    table = run.table(name)
    rows = table[(table[["model", "method", "subtype"]] == [*about.rankings[0], 0]).all(axis=1)]
    return rows.rename(columns={name[:-1]: "name"}).reindex(
        columns=["class", "name", "direction", "q", "stability"]
    )


def _classes(run: Results, about: About, figures: Figures) -> list[dict[str, Any]]:
    genes, sizes = run.table("genes").groupby(_GROUP, sort=False), run.table("classes")
    share = min(1, _MOST_ROWS / (genes.ngroups * (_N_GENES + _N_PATHWAYS)))
    best = {
        "gene": genes.head(max(3, int(share * _N_GENES))),
        "pathway": run.table("pathways").groupby(_GROUP, sort=False).head(max(3, int(share * _N_PATHWAYS))),
    }
    stems = file_names(sorted(set(sizes["class"])))
    networks = _networks(run, stems, figures)
    modules = _modules(run, stems, figures)
    concepts = _concepts(run, stems, figures) if "concepts" in about.filled else {}
    lead = {name: _of_lead(run, about, name) for name in ("pathways", "genes")}
    is_validated = bool(lead["genes"]["stability"].notna().any())
    return [
        row
        | {unit: _rows(table[table["class"] == row["class"]], unit) for unit, table in best.items()}
        | _answer({name: table[table["class"] == row["class"]] for name, table in lead.items()}, is_validated)
        | {"modules": modules.get(row["class"], [])}
        | {"networks": networks.get(row["class"], []), "concepts": concepts.get(row["class"], [])}
        for row in sizes[sizes["model"] == about.rankings[0][0]].to_dict("records")
    ]


def _rows(table: pd.DataFrame, unit: str) -> list[dict[str, Any]]:
    table = table.assign(rank=table.groupby(_GROUP).cumcount() + 1, name=table[unit])
    return table.reindex(columns=[*_GROUP, "rank", "name", "direction", "score", "q", "stability"]).to_dict(
        "records"
    )


def _answer(found: dict[str, pd.DataFrame], is_validated: bool) -> dict[str, Any]:
    """A class's best pathways, or failing those its genes. Once there is a q, only what holds is named."""
    is_tested = bool(found["genes"]["q"].notna().any())
    held = {name: rows[rows["q"] < LEVEL] if is_tested else rows for name, rows in found.items()}
    counts = [f"{len(held[name]):,} of {len(rows):,} {name}" for name, rows in found.items() if len(rows)]
    remark = (
        f"{' and '.join(counts)} have q < {LEVEL}."
        if is_tested
        else "Too few samples to test." * is_validated
    )
    return {
        "main": held["pathways" if len(held["pathways"]) else "genes"].head(_N_NAMED).to_dict("records"),
        "remark": remark,
    }


def _networks(run: Results, stems: dict[str, str], figures: Figures) -> dict[str, list[dict[str, Any]]]:
    genes, found = run.table("genes").groupby(_GROUP), defaultdict(list)
    groups = sorted(run.table("edges").groupby(_GROUP, sort=False), key=lambda group: group[0][3] > 0)
    for key, edges in groups[:_MOST_NETWORKS]:
        _, method, label, subtype = key
        ax = network(edges.head(_N_EDGES), genes.get_group(key).set_index("gene"))
        svg = figures.add(f"prototype-{method}-{stems[label]}" + f".{subtype}" * bool(subtype), ax)
        found[label].append({"method": method, "subtype": subtype, "svg": svg})
    return found


def _modules(run: Results, stems: dict[str, str], figures: Figures) -> dict[str, list[dict[str, Any]]]:
    """The first few of each class, by the first method that has any."""
    table, edges, found = run.table("modules"), run.table("edges").query("subtype == 0"), defaultdict(list)
    table = table[table["method"].isin(table["method"][:1]) & (table["module"] <= _N_NAMED)]
    groups = sorted(table.groupby(["module", "class", "method", "name"]), key=lambda group: group[0])
    for (number, label, method, name), genes in groups[:_MOST_MODULES]:
        links = edges[(edges["class"] == label) & (edges["method"] == method)]
        ax = network(backbone(links, list(genes["gene"])), genes.set_index("gene"))
        svg = figures.add(f"module-{stems[label]}.{number}", ax)
        found[label].append({"number": number, "name": name, "genes": genes["gene"].tolist(), "svg": svg})
    return found


def _concepts(run: Results, stems: dict[str, str], figures: Figures) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    banks = run.table("concepts")[["model", "method", "dictionary", "class"]].drop_duplicates()
    for bank in banks.head(_MOST_CONCEPT_FIGURES).to_dict("records"):
        label = bank.pop("class")
        name = "-".join(["concepts", *bank.values(), stems[label]])
        found[label].append(figures.add(name, finding_figures.concepts(run, label, **bank)))
    return found
