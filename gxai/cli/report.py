"""`gxai report`."""

from pathlib import Path

import click

import gxai
from gxai.cli import options
from gxai.cli.terminal import emit, say


@click.command()
@options.run_folder
@click.option("--name-samples", is_flag=True, help="Show the samples' ids, in place of neutral codes.")
@options.as_json
def report(folder: Path, name_samples: bool, as_json: bool) -> None:
    """Write the run's report.html and its figures anew."""
    page = gxai.load(folder).report(name_samples=name_samples)
    emit({"report": str(page)}, as_json, lambda result: say(result["report"]))
