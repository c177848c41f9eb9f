"""`gxai interpret`."""

from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.summary import emit_run


@click.command()
@click.argument("results", type=options.INPUT)
@options.out
@options.gene_map
@options.layer
@options.knowledge
@options.seed
@options.report
@options.force
@options.as_json
def interpret(results: Path, out: Path, as_json: bool, **settings: Any) -> None:
    """Find the pathways, regulators and modules in RESULTS, a table from DESeq2, limma, edgeR or scanpy, or a .rnk file."""
    emit_run(gxai.interpret(results, out, **settings), as_json)
