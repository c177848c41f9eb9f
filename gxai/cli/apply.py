"""`gxai apply`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.terminal import emit, say, show_records, show_warnings
from gxai.tasks.metrics import METRICS, sentence_case


@click.command()
@options.run_folder
@click.argument("expression", type=options.INPUT)
@click.option("--name", required=True, help="The cohort's name in the tables and the report.")
@options.reading
@options.repeatable("--match", "The run's name for one of the cohort's classes", metavar="NEW=OLD")
@click.option("--signature", is_flag=True, help="Use the run's signature in place of its models.")
@options.as_json
def apply(folder: Path, expression: Path, match: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Predict and explain another cohort. With its labels, say which findings replicate.

    Nothing is learned from those labels.
    """
    matched = dict(options.pairs("--match", match))
    emit(gxai.load(folder).apply(expression, match=matched, **settings), as_json, _show)


def _show(result: dict[str, Any]) -> None:
    from gxai.report.words import OTHER_SYMBOLS

    rows = result["performance"]
    show_warnings([*result["warnings"], *dict.fromkeys(row["doubts"] for row in rows if row["doubts"])])
    say(f"{result['cohort']}: {result['account']['other_cohorts'][result['cohort']]}", "bold")
    say(rows[0]["scaling"])
    if n_shared := rows[0]["n_shared"]:
        say(f"Samples shared with the run, and so not judged: {n_shared:,.0f}.")
    title = f"{sentence_case(METRICS[rows[0]['metric']].title)} here, and held out in the first cohort"
    here = {"value": "here", "low": "from", "high": "to", "n_genes": "genes"}
    before = {"held_out": "first cohort", "held_out_shared": "with the shared genes"}
    show_records(title, rows, "model", **here, evidence_present="evidence present", **before)
    for row in rows:
        counts = Counter(each["predicted"] for each in result["predictions"] if each["model"] == row["model"])
        if any(counts):
            sizes = ", ".join(f"{name or 'nothing'} ({count:,})" for name, count in counts.most_common())
            say(f"{row['model']} predicts {sizes}")
    if by_class := result["by_class"]:
        show_records("The share of each class that is predicted rightly", by_class, *by_class[0])
    title = "Each class's best genes that replicate at q < 0.05, beside the share of random genes that would"
    genes = {"n_best": "best genes", "n_measured": "measured", "n_replicated": "replicate"}
    show_records(title, result["best_genes"], name="class", **genes, chance="by chance")
    if any(row["absent"] for row in result["best_genes"]):
        say(OTHER_SYMBOLS)
    say(f"\n{result['account']['caveats'][0]}", "bold")
    say(f"Each sample and finding is in {Path(result['run']) / 'tables'}.")
