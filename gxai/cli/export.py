"""`gxai export`."""

from pathlib import Path
from typing import Any

import click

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
    from gxai.study.run import load

    files = list(map(str, load(folder).export(**settings)))
    emit({"files": files}, as_json, lambda _: say("\n".join(files)))
