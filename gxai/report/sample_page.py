"""One sample's page: one verdict, by the ranking that leads the report, and then the other opinions."""

from typing import Any

import pandas as pd
from markupsafe import Markup

from gxai.biology.pathways import with_mixed
from gxai.core.explanation import Entry
from gxai.report import sample_words, words
from gxai.report.account import Account
from gxai.report.embedded import Embedded, add_members
from gxai.report.entries import table_of_scores
from gxai.report.expression_figures import against_ranges
from gxai.report.finding_figures import contributions
from gxai.report.network_figures import network_svg
from gxai.report.outcome_figures import survival
from gxai.report.page import ARROWS_KEY, Drawn, render
from gxai.report.results import side_names
from gxai.report.run_page import survival_key
from gxai.report.subgraph_figure import best_links
from gxai.report.svg import to_svg

_N_EACH = 5  # of the absent and the unusual genes, and of those against


def sample_page(account: Account, result: dict[str, Any]) -> str:
    """From what `Run.explain` returned."""
    lead = sample_words.lead_of(result)
    ranking = sample_words.ranking_of(lead)
    others = {sample_words.ranking_of(each): each for each in result["explanations"]}
    entry = others.pop(ranking)
    # A number's or survival's findings are those of "high".
    found = account.findings(lead["target"] if account.of_classes else "high", ranking)
    marked = {
        side: found.marked(pd.DataFrame(lead[side]), unit) if lead[side] else []
        for side, unit in (("genes", "gene"), ("against", "gene"), ("pathways", "pathway"))
    }
    scores = {each["module"]: each["score"] for each in lead["modules"]}
    modules = [each | {"score": scores[each["module"]]} for each in found.modules if each["module"] in scores]
    return render(
        "sample.html",
        title=result["sample"],
        account=account,
        result=result,
        lead=lead | marked | {"modules": sorted(modules, key=lambda each: -each["score"])},
        ranking=ranking,
        others=others,
        figures=_figures(account, result, lead),
        sample_words=sample_words,
        data=_embedded(account, entry),
    )


def _embedded(account: Account, entry: Entry) -> dict[str, Any]:
    """All of the sample's genes, with their pathways."""
    page, genes = Embedded(), table_of_scores(entry.whole, None, "genes")
    pathways = with_mixed(entry.pathways).sort_values("score", ascending=False, kind="stable")
    page.add("gene", genes[["gene", "direction", "score"]], group=0, ranking=None)
    columns = ["pathway", "direction", "score", "attribution", "activity"]
    page.add("pathway", pathways[columns], group=0, ranking=None)
    add_members(page, account, entry.whole.genes.columns, pathways["pathway"])
    return page.content()


def _figures(account: Account, result: dict[str, Any], lead: dict[str, Any]) -> dict[str, Drawn]:
    def add(name: str, what: str, drawing: Any, key: str) -> None:
        title = f"{result['sample']}: {what}"
        drawn[name] = Drawn(title, key, Markup(to_svg(drawing, name, title)))

    drawn: dict[str, Drawn] = {}
    by, names = f"by {sample_words.ranking_of(lead).title}", side_names(account)
    # For a number or survival, more is always to the right.
    sign = -1 if not account.of_classes and lead["target"] == "low" else 1
    genes = sorted(([*lead["genes"], *lead["against"][:_N_EACH]]), key=lambda row: -sign * row["score"])
    bars = contributions({"genes": [row | {"score": sign * row["score"]} for row in genes]})
    bars.set_title("", loc="left")
    right = sample_words.sides(lead)[sign < 0]
    add("genes", f"the genes behind the prediction, {by}", bars, f"Those to the right {right}. {ARROWS_KEY}")
    key = "The black bar is this sample. A line spans the middle 90% of all of a group's samples, and its dot is their median."
    measured = adjusted = key
    if account.options["adjust"]:
        measured += " The values are as measured, with the covariates' effects."
        adjusted += " The covariates' effects are removed."
    ranges = [
        row | {"ranges": {names.get(name, name): each for name, each in row["ranges"].items()}}
        for row in genes
    ]
    values = against_ranges(ranges, [lead["target"], result["label"]])
    add("values", f"the expression of the genes behind the prediction, {by}", values, measured)
    if (own := lead["own_class"]) and (rows := [*own["unusual"][:_N_EACH], *own["absent"][:_N_EACH]]):
        first = [own["class"], *(row["marker_of"] for row in own["unusual"][:3])]
        add("own", f"the unusual and the absent markers, {by}", against_ranges(rows, first), adjusted)
    if account.is_survival and not result["lacking"] and not result["refitted"]:
        what = f"survival in the cohort, by the risk that {words.model_name(lead['model'])} predicts"
        curves = survival(account, model=lead["model"], group=lead["risk_group"])
        add("survival", what, curves, survival_key(account, lead["model"]))
    if lead["edges"] and not sample_words.no_links(lead):
        key = f"{ARROWS_KEY} A line is wider the more the model relies on it."
        if account.only_averages:
            key += (
                " These links only average closely correlated genes, so they say no more than their genes do."
            )
        add("links", f"the best links, {by}", network_svg(best_links(lead, None, None)), key)
    return drawn
