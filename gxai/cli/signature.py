"""`gxai signature`."""

from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.terminal import emit, say, show_records, show_warnings
from gxai.tasks.metrics import METRICS


@click.command()
@options.run_folder
@click.option(
    "--size",
    type=int,
    metavar="N",
    help="Its genes; by default the fewest within one standard error of the best.",
)
@click.option(
    "--among", type=options.INPUT, metavar="FILE", help="A list of the genes that your assay can measure."
)
@click.option(
    "--model", type=options.model_name, metavar="NAME", help="Whose explanations propose the genes."
)
@options.as_json
def signature(folder: Path, as_json: bool, **settings: Any) -> None:
    """Find a short panel of genes, with weights that work in a spreadsheet."""
    emit(gxai.load(folder).signature(**settings), as_json, _show)


def _show(result: dict[str, Any]) -> None:
    from gxai.store.tables import SIGNATURE_WORKBOOK

    show_warnings(result["warnings"])
    title = "Held-out performance, with the genes chosen anew in each fold. The last row has all genes"
    rows = [row | {"chosen": "<" if row["chosen"] else ""} for row in result["sizes"]]
    metric = METRICS[rows[0]["metric"]].title
    show_records(title, rows, size="genes", value=metric, low="from", high="to", chosen="chosen")
    genes = list(dict.fromkeys(row["gene"] for row in result["signature"]))[1:]
    say(f"\n{result['account']['signature']}", "bold")
    say(f"The {len(genes)} genes, heaviest first: {', '.join(genes)}")
    say(result["formula"])
    run = Path(result["run"])
    say(f"Weights and stand-ins, for a spreadsheet: {run / SIGNATURE_WORKBOOK}")
    say(f"The same for R and pandas: {run / 'tables' / 'signature.tsv'}")
