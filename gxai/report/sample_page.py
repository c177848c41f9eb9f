"""One sample's page."""

from typing import Any

from gxai.core import phrases
from gxai.report.expression_figures import against_ranges
from gxai.report.finding_figures import contributions
from gxai.report.network_figures import prototype, subgraph
from gxai.report.page import Figures, render
from gxai.report.results import Results, ranking_in_words


def sample_page(run: Results, result: dict[str, Any], validation: dict[str, Any] | None) -> str:
    """From what `Run.explain` returned."""
    figures = Figures()
    entries: list[dict[str, Any]] = []
    known = set(run.table("edges")[["method", "class"]].drop_duplicates().itertuples(index=False, name=None))
    for entry in result["explanations"]:
        target, genes = entry["target"], [*entry["genes"], *entry["against"][:5]]
        drawn = {
            "genes": (f"The genes for and against {target}", contributions({"genes": genes})),
            "values": (
                "This sample's values, against 90% of each class",
                against_ranges(genes, [target, result["label"]]),
            ),
        }
        if entry["pathways"]:
            drawn["pathways"] = f"The pathways for {target}", contributions(entry, unit="pathway")
        if entry["edges"]:
            drawn["subgraph"] = "This sample's best links", subgraph(entry)
            if (entry["method"], target) in known:
                drawn["prototype"] = (
                    f"The best links of {target} as a whole",
                    prototype(run, target, method=entry["method"], top=len(entry["edges"])),
                )
        own = {
            name: {"title": title, "svg": figures.add(f"{len(entries)}-{name}", title, ax)}
            for name, (title, ax) in drawn.items()
        }
        entries.append(entry | {"figures": own, "ranking": ranking_in_words(entry["model"], entry["method"])})
    has_merit = validation and (validation["graph_helped"] or validation.get("signal_gathers"))
    return render(
        "sample.html",
        title=result["sample"],
        warnings=result["warnings"],
        result=result,
        entries=entries,
        phrases=phrases,
        graph_has_merit=has_merit,
    )
