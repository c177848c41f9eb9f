"""`gxai demo`."""

from itertools import count
from pathlib import Path

import click

from gxai.cli import options
from gxai.cli.summary import emit_run


@click.command()
@click.option("--out", type=options.OUTPUT, help="The run folder to write; by default a new one, gxai-demo.")
@options.seed
@options.force
@options.as_json
def demo(out: Path | None, seed: int, force: bool, as_json: bool) -> None:
    """Analyse a small simulated cohort, with no download."""
    from gxai.study.demo import run_demo

    folders = (Path(f"gxai-demo-{number}" if number > 1 else "gxai-demo") for number in count(1))
    out = out or next(each for each in folders if not each.exists())
    emit_run(run_demo(out, seed=seed, force=force), as_json)
