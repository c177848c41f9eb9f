"""Pathways and regulators in the terminal."""

from typing import Any

from gxai.cli.terminal import say, show_table


def show_comparison(comparison: dict[str, Any]) -> None:
    if comparison["counts"]:
        say(f"  {comparison['counts']}")
    if rows := comparison["pathways"]:
        beside = (
            {"model_rank": f"rank in {comparison['ranking']}", "model_q": "its q"}
            if comparison["ranking"]
            else {}
        )
        beside = {key: title for key, title in beside.items() if any(row[key] is not None for row in rows)}
        show_table(
            ["pathway", "direction", "q", *beside.values()],
            [
                [_with_relatives(row), row["direction"], *(small(row[key]) for key in ("q", *beside))]
                for row in rows
            ],
        )
        if rows[0]["n_more"]:
            say(f"  {rows[0]['n_more']} more families of pathways differ: see tables/enrichment.tsv.")
    show_regulators(comparison["regulators"])


def _with_relatives(row: dict[str, Any]) -> str:
    n_more = len(row["relatives"]) - 2
    return "\n  with ".join([row["pathway"], *row["relatives"][:2]]) + f" and {n_more} more" * (n_more > 0)


def show_regulators(rows: list[dict[str, Any]]) -> None:
    if rows:
        say()
        show_table(
            ["regulator", "activity", "score", "q", "leading targets"],
            [
                [
                    row["regulator"],
                    row["direction"],
                    f"{row['score']:.1f}",
                    small(row["q"]),
                    ", ".join(row["leading_genes"].split(", ")[:4]),
                ]
                for row in rows
            ],
        )


def small(q: float | None) -> str | float | None:
    return f"{q:.2g}" if isinstance(q, float) else q
