"""`gxai run`."""

from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.options import INPUT
from gxai.cli.summary import emit_run
from gxai.cli.validate import JOBS
from gxai.core.messages import recording
from gxai.models.recipes import NORMALISATIONS, RECIPES
from gxai.models.registry import MODELS


@click.command()
@click.argument("expression", type=INPUT)
@options.reading
@options.repeatable(
    "--adjust",
    "A column, such as age, to adjust for besides any of batches; none leaves those out",
    metavar="NAME",
)
@options.covariate_kinds
@options.out
@click.option(
    "--reference",
    multiple=True,
    metavar="CLASS",
    help="The class that the others are compared with. With --design, COLUMN=LEVEL, which may be repeated.",
)
@click.option(
    "--design", metavar="FORMULA", help="In place of classes and models, such as '~ genotype * treatment'."
)
@click.option("--test", metavar="TERM", help="The design's term to test, such as genotype:treatment.")
@options.knowledge
@click.option(
    "--coexpression", is_flag=True, help="Add co-expression edges; the default with no other source."
)
@click.option("--graph", type=INPUT, help="A graph recipe (TOML), such as those in graphs/.")
@click.option("--truth", type=INPUT, help="A simulation's truth.json, to score the explanations against.")
@click.option(
    "--recipe", type=options.choice(*RECIPES), default="default", help="How to preprocess and train."
)
@click.option(
    "--normalise",
    type=options.choice(*NORMALISATIONS),
    help="How samples are made comparable; by default tmm. total is for counts alone.",
)
@click.option("--search", is_flag=True, help="Choose depth and width by 4-fold cross-validation.")
@click.option(
    "--folds", type=int, metavar="K", help="Folds that test every sample; by default to suit the cohort."
)
@click.option(
    "--holdout", type=float, metavar="SHARE", help="Test only this share, such as 0.4, in one split."
)
@click.option("--validate", is_flag=True, help="Go on to `gxai validate`, with its defaults.")
@click.option(
    "--model",
    "models",
    multiple=True,
    type=options.choice(*MODELS, "none"),
    help="A model; may be repeated. With none, only what differs is tested.",
)
@options.methods
@options.seed
@options.device
@options.report
@click.option(
    "--name-samples", is_flag=True, help="Show the samples' ids in the report, in place of neutral codes."
)
@options.force
@options.as_json
def run(expression: Path, labels: Any, out: Path, validate: bool, as_json: bool, **settings: Any) -> None:
    """Test what differs in EXPRESSION; train, and explain every class; and save the run.

    By default an MLP and a GNN are explained by Integrated Gradients (ig), and the GNN by gnnexplainer too.
    """
    from gxai.store.draft import check_destination
    from gxai.study.inputs import reading_for

    check_destination(out, force=settings["force"])
    reading = {name: settings.pop(name) for name in options.READING}
    reading = reading_for(reading, settings["design"], settings["test"], settings["adjust"])
    with recording():
        result = gxai.analyse(gxai.read(expression, labels=labels or expression, **reading), out, **settings)
    validate = validate and bool(result.manifest["options"]["models"])
    validation = {"validation": result.validate(jobs=JOBS, device=settings["device"])} if validate else {}
    emit_run(result, as_json, **validation)
