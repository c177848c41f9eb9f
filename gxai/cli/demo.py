"""`gxai demo`."""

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

    emit_run(run_demo(out or _unused_folder(), seed=seed, force=force), as_json)


def _unused_folder() -> Path:
    folder, number = Path("gxai-demo"), 1
    while folder.exists():
        number += 1
        folder = Path(f"gxai-demo-{number}")
    return folder
