"""One sample's page."""

from typing import Any

from gxai.core.phrases import observed, prediction
from gxai.report.finding_figures import contributions
from gxai.report.network_figures import prototype, subgraph
from gxai.report.page import Figures, render
from gxai.report.results import Results


def sample_page(run: Results, result: dict[str, Any]) -> str:
    """From what `Run.explain` returned."""
    figures = Figures()
    entries: list[dict[str, Any]] = []
    known = set(run.table("edges")[["method", "class"]].drop_duplicates().itertuples(index=False, name=None))
    for entry in result["explanations"]:
        drawn = {unit: contributions(entry, unit=unit) for unit in ("gene", "pathway") if entry[f"{unit}s"]}
        if entry["edges"]:
            drawn["subgraph"] = subgraph(entry)
            if (entry["method"], entry["target"]) in known:
                drawn["prototype"] = prototype(
                    run, entry["target"], method=entry["method"], top=len(entry["edges"])
                )
        entries.append(
            entry
            | {"figures": {name: figures.add(f"{len(entries)}-{name}", ax) for name, ax in drawn.items()}}
        )
    return render(
        "sample.html",
        title=result["sample"],
        warnings=result["warnings"],
        result=result,
        entries=entries,
        observed=result["label"] is not None and observed(result),
        prediction=prediction,
    )
