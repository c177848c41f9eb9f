"""`gxai concepts`."""

from itertools import groupby
from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.lists import listed
from gxai.cli.terminal import emit, say, show_records, show_warnings


@click.command()
@options.run_folder
@click.option(
    "--method", type=options.choice("craft", "ace", "cockatiel"), default="craft", show_default=True
)
@click.option(
    "--dictionary",
    type=str.lower,
    metavar="NAME",
    help="nmf (the default), semi-nmf, convex-nmf, ica, pca, svd, kmeans (ACE's), sparse-pca, "
    "dictionary-learning, sae, topk-sae or jumprelu-sae.",
)
@click.option("--n-concepts", default=5, show_default=True, help="For each class.")
@click.option(
    "--n-subconcepts", type=int, help="Split each of CRAFT's concepts into so many, a layer earlier."
)
@click.option("--layer", type=str.lower, metavar="NAME", help="hidden (the default), or readout (ACE's).")
@click.option(
    "--crops",
    type=options.choice("pathways", "communities"),
    help="Use these parts of samples, not whole ones.",
)
@options.models
@options.as_json
def concepts(folder: Path, as_json: bool, **settings: Any) -> None:
    """Find the gene programmes that the models have learned, and how much each matters."""
    emit(gxai.load(folder).concepts(**settings), as_json, _show)


def concept_name(concept: dict[str, Any]) -> str:
    from gxai.report.sample_words import shown_direction

    return concept["name"] + (f" ({shown_direction(concept)})" if concept["direction"] else "")


def _show(result: dict[str, Any]) -> None:
    show_warnings(result["warnings"])
    for (model, label), found in groupby(result["concepts"], lambda each: (each["model"], each["class"])):
        say(f"\n{model}, class {label}", "bold")
        for each in found:
            weight = "" if each["importance"] is None else f", importance {each['importance']:.2f}"
            say(f"  {each['concept']}. {concept_name(each)}{weight}")
            if each["genes"]:
                say(f"     genes    {listed(each['genes'], 'gene')}")
                say(f"     samples  {each['top_samples']}")
    title = "Every bank of the run. Concepts with a low stability are arbitrary"
    keys = "model", "method", "dictionary", "class", "error", "sparsity", "stability"
    show_records(
        title, result["quality"], *keys, n_dead="dead", accuracy_kept="accuracy kept", pgi="PGI", pgr="PGR"
    )
