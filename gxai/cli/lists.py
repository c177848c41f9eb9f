"""Pathways and regulators in the terminal."""

from typing import Any

from gxai.cli.terminal import say, show_table


def show_comparison(comparison: dict[str, Any]) -> None:
    if comparison["counts"]:
        say(f"  {comparison['counts']}")
    if rows := comparison["pathways"]:
        is_validated = any(row["model_q"] is not None for row in rows)
        show_table(
            ["pathway", "direction", "q", f"rank in {comparison['ranking']}", *["its q"] * is_validated],
            [
                [
                    "\n  with ".join([row["pathway"], *row["relatives"][:2]])
                    + f" and {len(row['relatives']) - 2} more" * (len(row["relatives"]) > 2),
                    row["direction"],
                    small(row["q"]),
                    row["model_rank"],
                    *[small(row["model_q"])] * is_validated,
                ]
                for row in rows
            ],
        )
        if rows[0]["n_more"]:
            say(f"  {rows[0]['n_more']} more families of pathways differ: see tables/enrichment.tsv.")
    show_regulators(comparison["regulators"])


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


def small(q: float | None) -> str | None:
    return None if q is None else f"{q:.2g}"
