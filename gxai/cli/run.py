"""`gxai run`."""

from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.options import INPUT
from gxai.cli.summary import emit_run
from gxai.core.messages import warn


@click.command()
@click.argument("expression", type=INPUT)
@options.reading
@options.priors
@options.out
@options.of_a_run()
@click.option("--truth", type=INPUT, help="A simulation's truth.json, to score the explanations against.")
@click.option("--validate", is_flag=True, help="Go on to `gxai validate`, with its defaults.")
@options.report
@options.force
@options.as_json
def run(expression: Path, out: Path, validate: bool, as_json: bool, **settings: Any) -> None:
    """Test what differs in EXPRESSION; train, and explain every class; and save the run.

    By default an MLP and a GNN are explained by Integrated Gradients (ig), and the GNN by gnnexplainer too.
    """
    result, validation = gxai.analyse(expression, out, **settings), {}
    if validate and result.manifest["options"]["models"]:
        validation["validation"] = result.validate(jobs=options.JOBS, device=settings["device"])
    elif validate:
        warn("This run has no models to validate. Its findings have their q already.")
    emit_run(result, as_json, **validation)
