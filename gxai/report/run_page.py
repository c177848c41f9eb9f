"""A run's report: the answer, how far to believe it, and then the methods."""

from collections import defaultdict
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from gxai.biology.pathways import with_mixed
from gxai.io.files import file_names
from gxai.report import finding_figures, outcome_figures, performance_figures, words
from gxai.report.answer import answers
from gxai.report.experiment import evidence_part
from gxai.report.lists import reported_classes
from gxai.report.lookup import lookup
from gxai.report.network_figures import network
from gxai.report.page import Figures, render
from gxai.report.results import About, Results, metric_of, of_ranking
from gxai.report.summary import replicated
from gxai.store.manifest import COHORT

# These keep the page under 10 MB, however many classes and methods a run has.
_MOST_ROWS, _MOST_NETWORKS, _MOST_CONCEPT_FIGURES = 8_000, 40, 40
_N_GENES, _N_PATHWAYS, _N_EDGES = 50, 20, 25
_GROUP = ["model", "method", "class", "subtype"]
_TABLES = ("covariates", "checks", "removal", "concept_quality", "cohort_performance", "signature")
_PERFORMANCE = {
    "balanced_accuracy": ("confusion", "true and predicted classes", performance_figures.confusion),
    "r2": ("predictions", "predicted against observed values", outcome_figures.predicted_against_observed),
    "c_index": ("survival", "Kaplan-Meier curves by predicted risk", outcome_figures.survival),
}


def run_page(run: Results, about: About, comparison: dict[str, Any]) -> tuple[str, Figures]:
    """The page, and its figures."""
    figures, classes = Figures(), reported_classes(run)
    tables = {name: run.table(name) for name in _TABLES if name in about.filled}
    tables |= {
        name: pd.DataFrame(comparison[name]).dropna(axis=1, how="all")
        for name in ("methods", "agreement")
        if comparison[name]
    }
    if "replication" in about.filled:
        lead = of_ranking(run.table("replication"), *about.rankings[0])
        tables["replication"] = replicated(lead).drop(columns=["model", "method"])
    page = render(
        "run.html",
        title=about.title,
        warnings=about.warnings,
        about=about,
        evidence=run.manifest["kind"] != COHORT and evidence_part(run, figures),
        metric=metric_of(run),
        accuracy=words.accuracy_sentence(run),
        adjustment=words.adjustment_sentence(run),
        graph=words.graph_sentence(run, about.validation),
        unadjusted=words.unadjusted_sentence(run, about.validation),
        contrast=words.contrast(run),
        open_points=words.open_points(run, about),
        methods=words.methods_paragraph(run, about),
        manifest=run.manifest,
        rankings=[" + ".join(each) for each in about.rankings],
        has_answer=bool(about.rankings) and about.rankings[0][0] not in about.doubted,
        answers=answers(run, about, figures) if about.rankings else [],
        figures=_overview(run, about, figures),
        classes=_lists(run, about, classes, figures) if about.rankings else [],
        lookup=lookup(run, about.genes, about.rankings, classes),
        tables=tables,
        validated=about.validation is not None,
    )
    return page, figures


def experiment_page(run: Results, about: About) -> tuple[str, Figures]:
    """The page of a run with no models, and its figures."""
    figures = Figures()
    page = render(
        "experiment.html",
        title=about.title,
        warnings=about.warnings,
        manifest=run.manifest,
        evidence=evidence_part(run, figures),
        lookup=lookup(run, about.genes, [], reported_classes(run)),
        methods=words.experiment_paragraph(run, about),
    )
    return page, figures


def _overview(run: Results, about: About, figures: Figures) -> dict[str, list[dict[str, Any]]]:
    """The figures of the whole run by kind, each with the ranking that it belongs to, if any."""
    drawn: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def add(kind: str, name: str, title: str, ax: Axes, ranking: int | None = None) -> None:
        drawn[kind].append({"svg": figures.add(name, title, ax), "ranking": ranking})

    name, title, draw = _PERFORMANCE[run.table("performance")["metric"].iloc[0]]
    for model in run.manifest["options"]["models"]:
        add("performance", f"{name}-{model}", f"The {model} model: {title}", draw(run, model=model))
    for at, (model, method) in enumerate(about.rankings):
        own: dict[str, Any] = {"model": model, "method": method}
        who, stem = f"{model} + {method}", f"{model}-{method}"
        pathways, genes, curves = (
            of_ranking(table, model, method) for table in map(run.table, ("pathways", "genes", "curves"))
        )
        if len(pathways):
            add(
                "ranking",
                f"pathways-{stem}",
                f"{who}: the pathways that it relies on, across the classes",
                finding_figures.pathway_map(run, **own),
                at,
            )
        if genes.get("stability", pd.Series()).notna().any():
            add(
                "ranking",
                f"stability-{stem}",
                f"{who}: stability by rank",
                finding_figures.stability(run, **own),
                at,
            )
        for unit in sorted(set(curves["unit"]), reverse=True):
            add(
                "ranking",
                f"curves-{stem}-{unit}",
                f"{who}: the prediction as {unit}s are replaced",
                performance_figures.gap_curves(run, unit=unit, **own),
                at,
            )
    for table, kind, title, draw_whole in (
        (
            "metrics",
            "comparison",
            "The methods by their prediction gaps",
            performance_figures.method_comparison,
        ),
        ("controls", "controls", "The GNN's lead over its controls", performance_figures.controls),
        (
            "signature",
            "signature",
            "Performance against the signature's size",
            performance_figures.signature_sizes,
        ),
    ):
        if table in about.filled:
            add(kind, kind, title, draw_whole(run))
    for of in ("expression", "explanations") if "embedding" in about.filled else ():
        add(
            "embedding",
            f"embedding-{of}",
            f"A map of the samples by their {of}",
            finding_figures.embedding(run, of=of),
        )
    return drawn


def _lists(run: Results, about: About, classes: list[str], figures: Figures) -> list[dict[str, Any]]:
    """Each class's best rows and networks, in every ranking."""
    genes, pathways = (
        run.table(name).loc[lambda table: table["class"].isin(classes)].groupby(_GROUP, sort=False)
        for name in ("genes", "pathways")
    )
    share = min(1, _MOST_ROWS / (genes.ngroups * (_N_GENES + _N_PATHWAYS)))
    best = {
        "gene": genes.head(max(3, int(share * _N_GENES))),
        "pathway": with_mixed(pathways.head(max(3, int(share * _N_PATHWAYS)))),
    }
    stems = file_names(sorted(set(run.table("classes")["class"])))
    networks = _networks(run, about, classes, stems, figures)
    concepts = _concepts(run, stems, figures) if "concepts" in about.filled else {}
    return [
        {"name": name, "networks": networks.get(name, []), "concepts": concepts.get(name, [])}
        | {unit: _rows(table[table["class"] == name], unit) for unit, table in best.items()}
        for name in classes
    ]


def _rows(table: pd.DataFrame, unit: str) -> list[dict[str, Any]]:
    table = table.assign(rank=table.groupby(_GROUP).cumcount() + 1, name=table[unit])
    return table.reindex(
        columns=[*_GROUP, "rank", "name", "direction", "score", "q", "stability", "stability_by_chance"]
    ).to_dict("records")


def _networks(
    run: Results, about: About, classes: list[str], stems: dict[str, str], figures: Figures
) -> dict[str, list[dict[str, Any]]]:
    genes, found = run.table("genes").groupby(_GROUP), defaultdict(list)
    groups = sorted(
        run.table("edges").loc[lambda table: table["class"].isin(classes)].groupby(_GROUP, sort=False),
        key=lambda group: group[0][3] > 0,
    )
    for key, edges in groups[:_MOST_NETWORKS]:
        model, method, label, subtype = key
        title = f"The best links of {label}{f', subtype {subtype},' * bool(subtype)} by {model} + {method}"
        ax = network(edges.head(_N_EDGES), genes.get_group(key).set_index("gene"))
        svg = figures.add(f"prototype-{method}-{stems[label]}" + f".{subtype}" * bool(subtype), title, ax)
        found[label].append({"title": title, "svg": svg, "ranking": about.rankings.index((model, method))})
    return found


def _concepts(run: Results, stems: dict[str, str], figures: Figures) -> dict[str, list[dict[str, Any]]]:
    found = defaultdict(list)
    banks = run.table("concepts")[["model", "method", "dictionary", "class"]].drop_duplicates()
    for bank in banks.head(_MOST_CONCEPT_FIGURES).to_dict("records"):
        label = bank.pop("class")
        name = "-".join(["concepts", *bank.values(), stems[label]])
        svg = figures.add(name, f"The concepts of {label}", finding_figures.concepts(run, label, **bank))
        found[label].append({"svg": svg, "ranking": None})
    return found
