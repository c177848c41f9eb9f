"""`gxai fetch`."""

import shlex
from typing import Any

import click

from gxai.cli import options
from gxai.cli.terminal import emit, say


@click.command()
@click.argument(
    "name", type=options.choice("tcga-brca", "tcga-kirc", "hallmark", "reactome", "hgnc", "orthologues")
)
@click.option(
    "--mirror",
    metavar="URL",
    envvar="GXAI_MIRROR",
    show_envvar=True,
    help="A web folder that holds the same files under the same names.",
)
@options.as_json
def fetch(name: str, mirror: str | None, as_json: bool) -> None:
    """Download a public cohort, gene sets or a table of gene names into your cache, or into GXAI_CACHE_DIR."""
    from gxai.io import public_data

    emit(public_data.fetch(name, mirror), as_json, _show)


def _show(result: dict[str, Any]) -> None:
    say(f"Credit: {result['credit']}")
    arguments = shlex.join(result["arguments"])
    is_cohort = "expression" in result["files"]
    say(f"gxai run {arguments} --out {result['name']}" if is_cohort else f"Add to gxai run: {arguments}")
