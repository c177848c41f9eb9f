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
@options.repeatable("--adjust", "A column, such as age or batch, to adjust for", metavar="NAME")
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
    help="How the library sizes of counts are found; by default tmm.",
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
    from gxai.io.samples.formula import first_tested
    from gxai.store.draft import check_destination

    check_destination(out, force=settings["force"])
    reading = {name: settings.pop(name) for name in options.READING}
    if (settings["design"] or settings["test"]) and not (
        reading["outcome_column"] or reading["label_column"]
    ):
        reading["label_column"] = first_tested(settings["design"], settings["test"])
    with recording():
        result = gxai.analyse(gxai.read(expression, labels=labels or expression, **reading), out, **settings)
    validate = validate and bool(result.manifest["options"]["models"])
    validation = {"validation": result.validate(jobs=JOBS, device=settings["device"])} if validate else {}
    emit_run(result, as_json, **validation)
