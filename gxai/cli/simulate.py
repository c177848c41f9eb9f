"""`gxai simulate`."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from gxai.cli import options
from gxai.cli.terminal import emit, say
from gxai.simulate.presets import PRESETS, Design


def _parameters(command: Callable[..., None]) -> Callable[..., None]:
    for field in reversed(fields(Design)):
        flag = field.name.replace("_", "-")
        declaration = f"--{flag}/--no-{flag}" if field.type is bool else f"--{flag}"
        command = click.option(declaration, type=field.type, default=None, help=field.metadata["help"])(
            command
        )
    return command


@click.command()
@click.argument("preset", type=click.Choice(list(PRESETS), case_sensitive=False))
@click.option("--out", type=options.OUTPUT, required=True, help="The folder to write.")
@options.seed
@_parameters
@click.option("--force", is_flag=True, help="Replace an earlier simulation's files.")
@options.as_json
def simulate(preset: str, out: Path, seed: int, force: bool, as_json: bool, **parameters: Any) -> None:
    """Write a cohort with planted groups of genes, and the truth about it."""
    from gxai.simulate import files, generate

    if not force:
        files.check_free(out)
    given = {name: value for name, value in parameters.items() if value is not None}
    simulation = generate.simulate_cohort(preset, seed=seed, **given)
    files.write_simulation(simulation, out)
    n_samples, n_genes = simulation.data.frame.shape
    result = {"out": str(out), "n_samples": n_samples, "n_genes": n_genes, "files": files.FILES}
    emit(result, as_json, _show)


def _show(result: dict[str, Any]) -> None:
    say(
        "Wrote {n_samples:,} samples x {n_genes:,} genes to {out}: ".format(**result)
        + ", ".join(result["files"])
    )
