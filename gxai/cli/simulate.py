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


def _for_module(flag: str, meaning: str, **details: Any) -> options.Option:
    return click.option(flag, help=f"For module: {meaning}.", **details)


parameters = options.together(
    _for_module("--background", "the real samples to plant it in", type=options.INPUT),
    _for_module("--labels", "the background's sample table", type=options.INPUT),
    _for_module("--label-column", "its column of classes", metavar="NAME"),
    _for_module("--group-column", "its column of patients", metavar="NAME"),
    _for_module("--classes", "use only these classes", multiple=True, metavar="A,B"),
    _for_module("--gene-map", "a table from gene ids to symbols", type=options.INPUT),
    _for_module("--network", "the edge list in which it is connected", type=options.INPUT),
    _for_module("--gene-sets", "with no network, it is half of one set", type=options.INPUT),
    _for_module("--kind", "how it is planted; by default fixed", type=options.choice(*KINDS)),
    _for_module("--size", "its genes; by default to suit the kind, and mostly 40", type=int),
    _for_module("--shift", "how far they move, in deviations; by default to suit the kind", type=float),
    _for_module("--scattered", "random genes, as a control", is_flag=True, default=None),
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
