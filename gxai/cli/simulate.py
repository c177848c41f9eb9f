"""`gxai simulate`."""

from dataclasses import Field, fields
from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.terminal import emit, say
from gxai.simulate.presets import KINDS, PLANTED, PRESETS, Design

_READING = ("labels", "label_column", "group_column", "classes", "gene_map")


def _option_for(field: Field) -> options.Option:
    flag = field.name.replace("_", "-")
    declaration = f"--{flag}/--no-{flag}" if field.type is bool else f"--{flag}"
    return click.option(declaration, type=field.type, default=None, help=field.metadata["help"])


parameters = options.together(
    click.option("--background", type=options.INPUT, help="For module: the real samples to plant it in."),
    click.option("--labels", type=options.INPUT, help="For module: the background's sample table."),
    click.option("--label-column", metavar="NAME", help="For module: its column of classes."),
    click.option("--group-column", metavar="NAME", help="For module: its column of patients."),
    click.option("--classes", multiple=True, metavar="A,B", help="For module: use only these classes."),
    click.option("--gene-map", type=options.INPUT, help="For module: a table from gene ids to symbols."),
    click.option("--network", type=options.INPUT, help="For module: the edge list in which it is connected."),
    click.option(
        "--gene-sets", type=options.INPUT, help="For module, with no network: it is half of one set."
    ),
    click.option(
        "--kind", type=options.choice(*KINDS), help="For module: how it is planted; by default fixed."
    ),
    click.option(
        "--size", type=int, help="For module: its genes; by default to suit the kind, and mostly 40."
    ),
    click.option(
        "--shift",
        type=float,
        help="For module: how far they move, in deviations; by default to suit the kind.",
    ),
    click.option("--scattered", is_flag=True, default=None, help="For module: random genes, as a control."),
    *map(_option_for, fields(Design)),
)


def given_parameters(settings: dict[str, Any]) -> dict[str, Any]:
    """With the background read."""
    given = {name: value for name, value in settings.items() if value not in (None, ())}
    if "background" in given:
        reading = {name: given.pop(name) for name in _READING if name in given}
        if {"label_column", "group_column", "classes"} & set(reading):
            reading.setdefault("labels", given["background"])
        given["background"] = gxai.read(given["background"], **reading)
    return given


@click.command()
@click.argument("preset", type=options.choice(*PRESETS, *PLANTED))
@click.option("--out", type=options.OUTPUT, required=True, help="The folder to write.")
@options.seed
@parameters
@click.option("--force", is_flag=True, help="Replace an earlier simulation's files.")
@options.as_json
def simulate(preset: str, out: Path, seed: int, force: bool, as_json: bool, **settings: Any) -> None:
    """Write a cohort with planted genes, and the truth about it.

    `module` plants them in real samples. `continuous`, `survival` and `confounded` take the same options, and
    plant a module that drives a number, drives a hazard, or marks classes that a batch agrees with.
    """
    from gxai.simulate import files

    files.check_free(out, [each for each in settings.values() if isinstance(each, Path)], force=force)
    simulation = gxai.simulate_cohort(preset, seed=seed, **given_parameters(settings))
    written = files.write_simulation(simulation, out)
    n_samples, n_genes = simulation.data.frame.shape
    emit({"out": str(out), "n_samples": n_samples, "n_genes": n_genes, "files": written}, as_json, _show)


def _show(result: dict[str, Any]) -> None:
    files = ", ".join(result["files"])
    say("Wrote {n_samples:,} samples x {n_genes:,} genes to {out}: ".format(**result) + files)
