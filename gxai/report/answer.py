"""Each class's answer, from the ranking that leads the report."""

from typing import Any

import pandas as pd

from gxai.analysis.tables import holding, listed_modules, records
from gxai.evidence.multiplicity import LEVEL
from gxai.io.files import file_names
from gxai.report import expression_figures, performance_figures
from gxai.report.lists import counted, gene_list, pathway_list, regulator_list, reported_classes
from gxai.report.network_figures import module
from gxai.report.page import Figures
from gxai.report.results import About, Results, metric_of, of_ranking
from gxai.report.words import adjustment_sentence

N_GENES = 15
_N_MODULES, _N_NAMED = 3, 6
_MOST_DRAWN = 12  # classes; this keeps the page small


def answers(run: Results, about: About, figures: Figures) -> list[dict[str, Any]]:
    lead = {name: of_ranking(run.table(name), *about.rankings[0]) for name in ("genes", "modules")}
    sizes, stems = (
        run.table("classes").set_index(["model", "class"]).loc[about.rankings[0][0]],
        file_names(sorted(set(run.table("classes")["class"]))),
    )
    found = []
    for at, name in enumerate(reported_classes(run)):
        genes, modules = (
            each[(each["class"] == name) & (each.get("subtype", 0) == 0)] for each in lead.values()
        )
        answer = {
            "name": name,
            "title": _title(run, name),
            **sizes.loc[name],
            "n_patients": about.patients[name],
        }
        answer |= _genes(run, genes) | _lists(run, name, about)
        answer["modules"] = listed_modules(holding(modules))[:_N_MODULES]
        answer["n_by_chance"] = modules["module"].nunique() - holding(modules)["module"].nunique()
        answer["figures"] = {}
        if len(genes) and at < _MOST_DRAWN:
            _draw(run, about, answer, stems[name], figures)
        found.append(answer)
    return found


def _title(run: Results, name: str) -> str:
    others = set(run.table("classes")["class"]) - {name}
    return metric_of(run).group.format(name) + (f" against {others.pop()}" if len(others) == 1 else "")


def _genes(run: Results, genes: pd.DataFrame) -> dict[str, Any]:
    """Once there is a q, only what holds is named."""
    genes = genes.reindex(columns=["class", "gene", "direction", "score", "q"]).merge(
        run.table("differences").drop(columns="p"), how="left"
    )
    is_tested = bool(genes["q"].notna().any())
    held, best = genes[genes["q"] < LEVEL] if is_tested else genes, genes.head(N_GENES)
    return {
        "genes": records(best.assign(beyond_t=best["t_q"] >= LEVEL)),
        "named_genes": records(held.head(_N_NAMED)),
        "is_tested": is_tested,
        "remark": f"The model relies on {len(held):,} of {len(genes):,} genes at q < {LEVEL}." * is_tested,
    }


def _lists(run: Results, name: str, about: About) -> dict[str, Any]:
    pathways = records(pathway_list(run, name, about.rankings[0]))
    return {
        "pathways": pathways,
        "regulators": records(regulator_list(run, name)),
        "named_pathways": [row for row in pathways if row["q"] < LEVEL][:_N_MODULES],
        "differing": records(gene_list(run, name).query("t_q < @LEVEL").head(_N_NAMED)),
        "counts": counted(run, name),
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
        drawn = module(run, name, number=each["module"], method=method)
        each["svg"] = figures.add(
            f"module-{stem}.{each['module']}", f"{title}: module {each['module']}, {each['name']}", drawn
        )
    panels = [
        "The best genes of the first module. A line is a link of the graph, and is wider the more the model relies on it."
        * bool(answer["modules"]),
        f"The pathways whose genes differ most, at q < {LEVEL} and one of each family, coloured by the direction of their leading genes."
        * bool(answer["named_pathways"]),
        "Expression of the genes that score highest, in standard deviations from each gene's mean (z). Each column is a sample."
        + " The covariates' effects are removed." * bool(adjustment_sentence(run)),
    ]
    lettered = [f"({letter}) {text}" for letter, text in zip("abc", filter(None, panels), strict=False)]
    answer["caption"] = " ".join(
        [f"{title}, by {about.lead}, from {answer['n_explained']} held-out samples.", *lettered]
    )
