"""`gxai compare`."""

from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.terminal import emit, say, show_records, show_table, show_warnings


@click.command()
@options.run_folder
@click.argument("more", metavar="", nargs=-1, type=str.lower)
@options.methods
@options.device
@options.as_json
@options.method_options
def compare(
    folder: Path, more: tuple[str, ...], methods: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Add methods to a run, for every model that they suit, and rank them all.

    Several names may follow one --method. A method that the run has with other options is replaced.
    """
    emit(gxai.load(folder).compare([*methods, *more], **settings), as_json, _show)


def _show(result: dict[str, Any]) -> None:
    show_warnings(result["warnings"])
    rows = [
        row | {"time": f"{1000 * row['seconds']:,.1f}", "unit": row["options"].get("unit", "gene")}
        for row in result["methods"]
    ]
    headers = {"pgi": "PGI", "pgr": "PGR", "pgu": "PGU"}
    if any(row["fa"] is not None for row in rows):
        headers |= {"fa": "local FA", "global_fa": "global FA", "chance_fa": "by chance"}
    title = "Best first. A faithful ranking has PGI above PGR, and PGU below; compare within one model"
    show_records(title, rows, "model", "method", "unit", **headers, time="ms per sample")
    say("\n".join(each["sentence"] for each in result["faithfulness"]))
    for model in dict.fromkeys(row["model"] for row in result["agreement"]):
        names = [row["method"] for row in rows if row["model"] == model]
        shared = {
            frozenset((row["first"], row["second"])): f"{100 * row['overlap']:.0f}"
            for row in result["agreement"]
            if row["model"] == model
        }
        say(f"\n{model}: how many of a class's best 5% of genes two methods share, % (chance: 5)", "bold")
        triangle = [
            [f"{at + 1} {name}", *(shared.get(frozenset((name, other))) for other in names[:at])]
            for at, name in enumerate(names)
        ]
        show_table(["", *map(str, range(1, len(names)))], triangle)
