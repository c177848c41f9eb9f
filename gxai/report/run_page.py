"""A run's report."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import pandas as pd

from gxai.io.files import file_names
from gxai.report import finding_figures, performance_figures, words
from gxai.report.network_figures import network
from gxai.report.page import Figures, render
from gxai.report.results import Results

# These keep the page under 10 MB, however many classes and methods a run has.
_MOST_ROWS, _MOST_NETWORKS, _MOST_CONCEPT_FIGURES = 16_000, 100, 70
_N_GENES, _N_PATHWAYS, _N_EDGES, _N_NAMED = 50, 20, 25, 3
_GROUP = ["model", "method", "class", "subtype"]


def run_page(
    run: Results, title: str, filled: Collection[str], validation: dict[str, Any] | None, warnings: list[str]
) -> tuple[str, Figures]:
    """The page, and its figures. `filled` names the tables that have rows."""
    figures, rankings = (
        Figures(),
        run.table("genes")[["model", "method"]].drop_duplicates().to_numpy().tolist(),
    )
    curves = run.table("curves")[["model", "method", "unit"]].drop_duplicates().to_dict("records")
    curves.sort(key=lambda each: each["unit"] != "gene")
    drawn: dict[str, dict[str, tuple[Any, dict[str, Any]]]] = {
        "confusion": {
            model: (performance_figures.confusion, {"model": model})
            for model in run.manifest["options"]["models"]
        },
        "curves": {"-".join(each.values()): (performance_figures.gap_curves, each) for each in curves},
        "comparison": {"methods": (performance_figures.method_comparison, {})} if "metrics" in filled else {},
        "pathways": {"map": (finding_figures.pathway_map, {})} if "pathways" in filled else {},
        "embedding": {
            of: (finding_figures.embedding, {"of": of})
            for of in ("expression", "explanations")
            if "embedding" in filled
        },
        "controls": {"gnn": (performance_figures.controls, {})} if "controls" in filled else {},
        "stability": {"genes": (finding_figures.stability, {})} if _has_stability(run) else {},
    }
    page = render(
        "run.html",
        title=title,
        warnings=warnings,
        accuracy=words.accuracy_sentence(run),
        graph=words.graph_sentence(run, validation),
        open_points=words.open_points(run, validation),
        methods=words.methods_paragraph(run, validation),
        manifest=run.manifest,
        rankings=[" + ".join(each) for each in rankings],
        figures={
            kind: [
                figures.add(f"{kind}-{name}", draw(run, **options)) for name, (draw, options) in each.items()
            ]
            for kind, each in drawn.items()
        },
        classes=_classes(run, rankings, filled, figures),
        tables={
            name: run.table(name)
            for name in ("covariates", "checks", "removal", "concept_quality")
            if name in filled
        },
        validated=validation is not None,
    )
    return page, figures


def _has_stability(run: Results) -> bool:
    return "stability" in run.table("genes") and bool(run.table("genes")["stability"].notna().any())


def _classes(
    run: Results, rankings: list[list[str]], filled: Collection[str], figures: Figures
) -> list[dict[str, Any]]:
    genes, sizes = run.table("genes").groupby(_GROUP, sort=False), run.table("classes")
    share = min(1, _MOST_ROWS / (max(1, genes.ngroups) * (_N_GENES + _N_PATHWAYS)))
    best = {
        "gene": genes.head(max(3, int(share * _N_GENES))),
        "pathway": run.table("pathways").groupby(_GROUP, sort=False).head(max(3, int(share * _N_PATHWAYS))),
    }
    stems = file_names(sorted(set(sizes["class"])))
    networks, concepts = (
        _networks(run, stems, figures),
        _concepts(run, stems, figures) if "concepts" in filled else {},
    )
    main = run.table("pathways" if "pathways" in filled else "genes").query("subtype == 0")
    if rankings:
        main, sizes = (
            main[(main[["model", "method"]] == rankings[0]).all(axis=1)],
            sizes[sizes["model"] == rankings[0][0]],
        )
    return [
        row
        | {unit: _rows(table[table["class"] == row["class"]], unit) for unit, table in best.items()}
        | _answer(main[main["class"] == row["class"]])
        | {"networks": networks.get(row["class"], []), "concepts": concepts.get(row["class"], [])}
        for row in sizes.drop_duplicates("class").to_dict("records")
    ]


def _rows(table: pd.DataFrame, unit: str) -> list[dict[str, Any]]:
    table = table.assign(rank=table.groupby(_GROUP).cumcount() + 1, name=table[unit])
    return table.reindex(columns=[*_GROUP, "rank", "name", "direction", "score", "q", "stability"]).to_dict(
        "records"
    )


def _answer(rows: pd.DataFrame) -> dict[str, Any]:
    """Once there is a q, only what holds is named."""
    is_tested = "q" in rows and bool(rows["q"].notna().any())
    held = rows[rows["q"] < 0.05] if is_tested else rows
    named = held.rename(columns={"pathway": "name", "gene": "name"}).head(_N_NAMED)
    return {"main": named.to_dict("records"), "n_held": len(held) if is_tested else None}


def _networks(run: Results, stems: dict[str, str], figures: Figures) -> dict[str, list[dict[str, Any]]]:
    genes, found = run.table("genes").groupby(_GROUP), defaultdict(list)
    groups = sorted(run.table("edges").groupby(_GROUP, sort=False), key=lambda group: group[0][3] > 0)
    for key, edges in groups[:_MOST_NETWORKS]:
        _, method, label, subtype = key
        ax = network(edges.head(_N_EDGES), genes.get_group(key).set_index("gene"))
        svg = figures.add(f"prototype-{method}-{stems[label]}" + f".{subtype}" * bool(subtype), ax)
        found[label].append({"method": method, "subtype": subtype, "svg": svg})
    return found


def _concepts(run: Results, stems: dict[str, str], figures: Figures) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    banks = run.table("concepts")[["model", "method", "dictionary", "class"]].drop_duplicates()
    for bank in banks.head(_MOST_CONCEPT_FIGURES).to_dict("records"):
        label = bank.pop("class")
        name = "-".join(["concepts", *bank.values(), stems[label]])
        found[label].append(figures.add(name, finding_figures.concepts(run, label, **bank)))
    return found
