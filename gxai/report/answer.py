"""Each class's answer, from the ranking that leads the report."""

import re
from typing import Any

import pandas as pd

from gxai.analysis.tables import records
from gxai.evaluate.significance import LEVEL
from gxai.io.files import file_names
from gxai.report import expression_figures, performance_figures
from gxai.report.network_figures import module
from gxai.report.page import Figures
from gxai.report.results import About, Results, metric_of, of_ranking
from gxai.report.words import adjustment_sentence

N_GENES = 15
_N_PATHWAYS, _N_MODULES, _N_NAMED, _N_LEADING = 6, 3, 6, 8
_MOST_DRAWN = 12  # classes; this keeps the page small
_CONTROL = re.compile(
    r"normal|control|ctrl|healthy|untreated|wild.?type|wt|vehicle|mock|reference|no|neg(ative)?|0|false",
    re.IGNORECASE,
)


def reported_classes(run: Results) -> list[str]:
    """Two classes are one contrast, which is told from the side that is not the reference."""
    names, reference = run.table("classes")["class"].unique().tolist(), run.manifest["options"]["reference"]
    if len(names) != 2:
        return names
    found = set(run.table("genes")["class"])
    return [
        min(names, key=lambda name: (name not in found, name == reference, bool(_CONTROL.fullmatch(name))))
    ]


def answers(run: Results, about: About, figures: Figures) -> list[dict[str, Any]]:
    lead = {
        name: of_ranking(run.table(name), *about.rankings[0]) for name in ("genes", "pathways", "modules")
    }
    sizes, stems = (
        run.table("classes").set_index(["model", "class"]).loc[about.rankings[0][0]],
        file_names(sorted(set(run.table("classes")["class"]))),
    )
    found = []
    for at, name in enumerate(reported_classes(run)):
        genes, pathways, modules = (
            each[(each["class"] == name) & (each.get("subtype", 0) == 0)] for each in lead.values()
        )
        answer = {
            "name": name,
            "title": _title(run, name),
            **sizes.loc[name],
            "n_patients": about.patients[name],
        }
        answer |= _findings(run, name, genes, pathways)
        answer["modules"] = [
            {"number": number, "name": title, "genes": own.tolist()}
            for (number, title), own in modules[modules["module"] <= _N_MODULES].groupby(["module", "name"])[
                "gene"
            ]
        ]
        answer["figures"] = {}
        if len(genes) and at < _MOST_DRAWN:
            _draw(run, about, answer, stems[name], figures)
        found.append(answer)
    return found


def _title(run: Results, name: str) -> str:
    others = set(run.table("classes")["class"]) - {name}
    return metric_of(run).group.format(name) + (f" against {others.pop()}" if len(others) == 1 else "")


def _findings(run: Results, name: str, genes: pd.DataFrame, pathways: pd.DataFrame) -> dict[str, Any]:
    """Once there is a q, only what holds is named."""
    genes = genes.reindex(columns=["class", "gene", "direction", "score", "q"]).merge(
        run.table("differences").drop(columns="p"), how="left"
    )
    is_tested = bool(genes["q"].notna().any())
    held = {
        unit: rows[rows["q"] < LEVEL] if is_tested else rows
        for unit, rows in (("genes", genes), ("pathways", pathways))
    }
    counts = [
        f"{len(held[unit]):,} of {len(rows):,} {unit}"
        for unit, rows in (("genes", genes), ("pathways", pathways))
        if len(rows)
    ]
    best = genes.head(N_GENES)
    best = best.assign(beyond_t=best["t_q"] >= LEVEL)
    families = (
        (held["pathways"] if len(held["pathways"]) else pathways).drop_duplicates("family").head(_N_PATHWAYS)
    )
    leading = families["leading_genes"].map(lambda each: each.split(", ")[:_N_LEADING])
    return {
        "genes": records(best),
        "pathways": records(
            families.reindex(columns=["pathway", "direction", "agreement", "q", "stands_alone"]).assign(
                leading=leading
            )
        ),
        "named_genes": records(held["genes"].head(_N_NAMED)),
        "named_pathways": records(held["pathways"].drop_duplicates("family").head(_N_MODULES)),
        "is_tested": is_tested,
        "remark": f"{' and '.join(counts)} have q < {LEVEL}." * is_tested,
    }


def _draw(run: Results, about: About, answer: dict[str, Any], stem: str, figures: Figures) -> None:
    (model, method), name, title = about.rankings[0], answer["name"], answer["title"]
    main = expression_figures.main_figure(run, name, model=model, method=method)
    values = expression_figures.values_by_class(run, name, model=model, method=method)
    answer["figures"] = {
        "main": figures.add(f"main-{stem}", f"{title}: the main figure", main),
        "values": figures.add(f"values-{stem}", f"{title}: the best genes' values in each class", values),
        "roc": figures.add(
            f"roc-{stem}", f"{title}: the ROC curve", performance_figures.roc(run, name, model=model)
        ),
    }
    for each in answer["modules"]:
        drawn = module(run, name, number=each["number"], method=method)
        each["svg"] = figures.add(
            f"module-{stem}.{each['number']}", f"{title}: module {each['number']}, {each['name']}", drawn
        )
    panels = [
        "The best genes of the first module. A line is a link of the graph, and is wider the more the model relies on it."
        * bool(answer["modules"]),
        "The pathways whose genes score highest, one of each family, coloured by the direction of their leading genes."
        * bool(answer["pathways"]),
        "Expression of the genes that score highest, in standard deviations from each gene's mean (z). Each column is a sample."
        + " The covariates' effects are removed." * bool(adjustment_sentence(run)),
    ]
    lettered = [f"({letter}) {text}" for letter, text in zip("abc", filter(None, panels), strict=False)]
    answer["caption"] = " ".join(
        [f"{title}, by {about.lead}, from {answer['n_explained']} held-out samples.", *lettered]
    )
