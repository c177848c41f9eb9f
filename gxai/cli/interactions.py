"""`gxai interactions`."""

from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.terminal import emit, say, show_records


@click.command()
@options.run_folder
@options.models
@click.option(
    "--top", type=click.IntRange(1), default=10, show_default=True, help="Pairs to list for each class."
)
@options.device
@options.as_json
def interactions(folder: Path, top: int, as_json: bool, **settings: Any) -> None:
    """List the pairs of pathways whose joint removal differs most from the sum of their single removals."""
    from gxai.analysis.tables import records

    table = gxai.load(folder).interactions(**settings)
    emit(records(table.groupby(["model", "class"], sort=False).head(top)), as_json, _show)


def _show(rows: list[dict[str, Any]]) -> None:
    if not rows:
        say("No pair interacts: around these samples, the pathways' effects simply add up.")
    show_records(
        "In log-odds: negative where the class needs both, positive where either will do. These are not tests",
        [row | {"interaction": f"{row['interaction']:.3g}"} for row in rows],
        *("model", "class", "first", "second", "interaction", "support"),
    )
