"""`gxai demo`."""

from pathlib import Path

import click

from gxai.cli import options


@click.command()
@click.option("--out", type=options.OUTPUT, help="The run folder to write; by default a new one, gxai-demo.")
@options.seed
@options.force
@options.as_json
def demo(out: Path | None, seed: int, force: bool, as_json: bool) -> None:
    """Analyse a small simulated cohort, with no download."""
    from gxai.cli.summary import show_summary
    from gxai.cli.terminal import emit
    from gxai.report.summary import summarise
    from gxai.study.demo import run_demo

    run = run_demo(out or _unused_folder(), seed=seed, force=force)
    emit(summarise(run), as_json, show_summary)


def _unused_folder() -> Path:
    folder, number = Path("gxai-demo"), 1
    while folder.exists():
        number += 1
        folder = Path(f"gxai-demo-{number}")
    return folder
