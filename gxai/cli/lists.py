"""What holds in each class, in the terminal."""

from typing import Any

from gxai.cli.terminal import say, show_table

_N_RELATIVES = 6


def listed(items: list[dict[str, Any]], key: str) -> str:
    """Genes or pathways with their directions, and what other cohorts say of them."""
    return ", ".join(
        f"{item[key]} ({', '.join(filter(None, [item['direction'], item.get('within'), *item.get('marks', ())]))})"
        for item in items
    )


def show_comparisons(comparisons: list[dict[str, Any]]) -> None:
    for comparison in comparisons:
        say(f"\n{comparison['title']}", "bold")
        for sentence in filter(None, [comparison["meaning"], comparison["counts"]]):
            say(f"  {sentence}")
        _show_pathways(comparison["pathways"], comparison["ranking"])
        show_regulators(comparison["regulators"])
        for held in comparison["models"] or [comparison]:
            say(f"\n  {held['ranking']}. {held['remark']}" if held["remark"] else "")
            _show_held(held)


def _show_held(held: dict[str, Any]) -> None:
    from gxai.report.words import q_text

    if held["genes"]:
        say(f"    genes     {listed(held['genes'], 'gene')}")
    for module in held["modules"]:
        size = f"{len(module['genes'])} genes, {len(module['core'])} of them firm"
        facts = [size, f"q {q_text(module['q'])}", *module["marks"]]
        say(f"    module {module['module']}  {module['name']} ({'; '.join(facts)})")
    if held["links"]:
        say("    links     " + ", ".join(map(_link, held["links"])))
    if sizes := held["subtype_sizes"]:
        say(f"    subtypes  {len(sizes)} found (samples: {', '.join(map(str, sizes))})")


def _link(edge: dict[str, Any]) -> str:
    ends = f"{edge['source']} -- {edge['target']}"
    return f"{ends} ({edge['link']})" if edge["link"] in ("lost", "gained") else ends


def _show_pathways(rows: list[dict[str, Any]], ranking: str | None) -> None:
    from gxai.report.words import q_text

    if not rows:
        return
    columns = {
        "pathway": list(map(with_relatives, rows)),
        "direction": [row["direction"] for row in rows],
        "q": [q_text(row["q"]) for row in rows],
        f"rank in {ranking}": [row["model_rank"] for row in rows],
        "its q": [q_text(row["model_q"]) for row in rows],
        "elsewhere": [", ".join(row["marks"]) for row in rows],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    show_table(list(columns), zip(*columns.values(), strict=True))
    if rows[0]["n_more"]:
        say(f"  {rows[0]['n_more']} more families of pathways differ: see tables/enrichment.tsv.")


def with_relatives(row: dict[str, Any]) -> str:
    relatives = row.get("relatives", [])
    n_more = len(relatives) - _N_RELATIVES
    shown = "\n  with ".join([row["pathway"], *relatives[:_N_RELATIVES]])
    return f"{shown} and {n_more} more" if n_more > 0 else shown


def show_regulators(rows: list[dict[str, Any]]) -> None:
    from gxai.report.words import q_text

    table = []
    for row in rows:
        leading = ", ".join(row["leading_genes"].split(", ")[:4])
        table.append([row["regulator"], row["direction"], f"{row['score']:.1f}", q_text(row["q"]), leading])
    if table:
        say()
        show_table(["regulator", "activity", "score", "q", "leading targets"], table)
