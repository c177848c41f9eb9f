"""`gxai run`."""

from pathlib import Path
from typing import Any

import click

from gxai.cli import options
from gxai.cli.options import INPUT, OUTPUT
from gxai.cli.validate import JOBS
from gxai.models.recipes import NORMALISATIONS, RECIPES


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
@click.option("--out", type=OUTPUT, required=True, help="The run folder to write.")
@click.option("--reference", metavar="CLASS", help="The class that the others are compared with.")
@options.files("--gene-sets", "Gene sets that build the graph")
@options.files("--network", "An edge list that builds the graph")
@click.option("--min-score", type=float, help="Keep the network's edges with this weight or more.")
@options.files("--id-map", "A table from the ids in gene sets and networks to the data's")
@click.option(
    "--coexpression", is_flag=True, help="Add co-expression edges; the default with no other source."
)
@options.files("--pathways", "Gene sets to score; by default those of --gene-sets")
@options.files("--regulators", "A table of source, target and weight, such as CollecTRI or PROGENy")
@click.option(
    "--min-set-size",
    type=int,
    metavar="N",
    help="Score only pathways with this many genes in the data, or more.",
)
@click.option("--max-set-size", type=int, metavar="N", help="Score only pathways with this many, or fewer.")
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
@options.models
@options.methods
@options.seed
@options.device
@click.option("--report/--no-report", default=True, help="Write report.html, as by default.")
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
    """Train on EXPRESSION, explain every class, and save the run.

    By default an MLP and a GNN are explained by Integrated Gradients (ig), and the GNN by gnnexplainer too.
    """
    from gxai.cli.summary import show_summary
    from gxai.cli.terminal import emit
    from gxai.core.messages import recording
    from gxai.io.dataset import read
    from gxai.report.summary import summarise
    from gxai.store.draft import check_destination
    from gxai.study.analyse import analyse

    check_destination(out, force=settings["force"])
    with recording():
        data = read(
            expression, labels=labels or expression, **{name: settings.pop(name) for name in options.READING}
        )
        result = analyse(data, out, **settings)
    validation = {"validation": result.validate(jobs=JOBS, device=settings["device"])} if validate else {}
    emit(summarise(result) | validation, as_json, show_summary)
