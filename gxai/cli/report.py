"""`gxai report`."""

from pathlib import Path

import click

import gxai
from gxai.cli import options
from gxai.cli.terminal import emit, say


@click.command()
@options.run_folder
@options.as_json
def report(folder: Path, as_json: bool) -> None:
    """Write the run's report.html and its figures anew."""
    emit({"report": str(gxai.load(folder).report())}, as_json, lambda result: say(result["report"]))
