"""`gxai inspect`."""

import logging
from pathlib import Path
from typing import Any

import click

from gxai.cli import options
from gxai.cli.terminal import emit, say, show_table
from gxai.core.errors import some
from gxai.core.messages import logger

_FACTS = {
    "kind": "Kind",
    "n_samples": "Samples",
    "n_sets": "Sets",
    "n_edges": "Edges",
    "n_genes": "Genes",
    "n_distinct_genes": "Distinct genes",
    "id_type": "Gene ids",
    "scale": "Scale",
    "n_missing": "Missing values",
    "first_samples": "First samples",
    "first_genes": "First genes",
}


@click.command()
@click.argument("file", type=options.INPUT)
@click.option(
    "--kind",
    type=options.choice("expression", "labels", "gene_sets", "network", "gene_map", "results"),
    help="What the file is; recognised by default.",
)
@options.layer
@options.samples_in
@options.as_json
def inspect(file: Path, as_json: bool, **settings: Any) -> None:
    """Say what gxai sees in FILE, and what it would leave out or merge."""
    from gxai.study.inspection import inspect_file

    logger.setLevel(logging.WARNING)  # here the notes are part of the result
    emit(inspect_file(file, **settings), as_json, _show)


def _show(result: dict[str, Any]) -> None:
    for finding in result.get("sample_check", ()):
        say(finding, "bold")
    for key, title in _FACTS.items():
        if (value := result.get(key)) is not None:
            value = some(value) if isinstance(value, list) else value
            say(f"{title + ':':<16}{f'{value:,}' if isinstance(value, int) else value}")
    if columns := result.get("label_columns"):
        say()
        classes = (", ".join(f"{label} ({n:,})" for label, n in sizes.items()) for sizes in columns.values())
        show_table(["possible --label-column", "classes"], zip(columns, classes, strict=True))
    if result["notes"]:
        say("\n" + "\n".join(result["notes"]))
