"""`gxai export`."""

from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.terminal import emit, say


@click.command()
@options.run_folder
@click.option("--out", type=options.OUTPUT, help="The folder to write; by default RUN/export.")
@click.option(
    "--format",
    "formats",
    multiple=True,
    type=options.choice("h5ad", "rnk", "graphml", "gmt", "xlsx"),
    help="May be repeated; by default all.",
)
@click.option("--force", is_flag=True, help="Replace files of the same names in --out.")
@options.as_json
def export(folder: Path, as_json: bool, **settings: Any) -> None:
    """Write the results for scanpy, GSEA, Cytoscape and Excel."""
    files = list(map(str, gxai.load(folder).export(**settings)))
    emit({"files": files}, as_json, lambda _: say("\n".join(files)))
