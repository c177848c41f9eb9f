"""Options that several commands share."""

from pathlib import Path

import click

INPUT = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
seed = click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Repeats a result.")
force = click.option("--force", is_flag=True, help="Replace an earlier run in the same folder.")
run_folder = click.argument("folder", metavar="RUN", type=OUTPUT)
models = click.option(
    "--model",
    "models",
    multiple=True,
    type=click.Choice(["mlp", "gnn", "linear"], case_sensitive=False),
    help="A model; may be repeated.",
)
methods = click.option(
    "--method", "methods", multiple=True, type=str.lower, metavar="NAME", help="A method; may be repeated."
)
device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"], case_sensitive=False),
    default="cpu",
    show_default=True,
    help="Where to compute; auto takes the GPU if there is one.",
)
