"""`gxai run`."""

from pathlib import Path
from typing import Any

import click

from gxai.cli import options
from gxai.cli.options import INPUT
from gxai.cli.validate import JOBS
from gxai.models.recipes import NORMALISATIONS, RECIPES
from gxai.models.registry import MODELS


@click.command()
@click.argument("expression", type=INPUT)
@options.reading
@click.option(
    "--adjust",
    multiple=True,
    metavar="NAME",
    help="A column, such as age or batch, to adjust for; may be repeated.",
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
    "--recipe",
    type=options.choice(*RECIPES),
    default="default",
    help="How to preprocess and train.",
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
@options.force
@options.as_json
def run(
    expression: Path,
    labels: tuple[Path, ...] | None,
    out: Path,
    validate: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Test what differs in EXPRESSION; train, and explain every class; and save the run.

    By default an MLP and a GNN are explained by Integrated Gradients (ig), and the GNN by gnnexplainer too.
    """
    from gxai.cli.summary import show_summary
    from gxai.cli.terminal import emit
    from gxai.core.messages import recording
    from gxai.io.dataset import read
    from gxai.io.samples.formula import first_tested
    from gxai.report.summary import summarise
    from gxai.store.draft import check_destination
    from gxai.study.analyse import analyse

    check_destination(out, force=settings["force"])
    if (settings["design"] or settings["test"]) and not settings["outcome_column"]:
        settings["label_column"] = settings["label_column"] or first_tested(
            settings["design"], settings["test"]
        )
    with recording():
        data = read(
            expression, labels=labels or expression, **{name: settings.pop(name) for name in options.READING}
        )
        result = analyse(data, out, **settings)
    validate = validate and bool(result.manifest["options"]["models"])
    validation = {"validation": result.validate(jobs=JOBS, device=settings["device"])} if validate else {}
    emit(summarise(result) | validation, as_json, show_summary)
