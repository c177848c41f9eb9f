"""`gxai explain`."""

import gc
from pathlib import Path
from typing import Any

import click

from gxai.cli import options
from gxai.cli.concepts import concept_name
from gxai.cli.lists import show_regulators
from gxai.cli.terminal import emit, say, show_records, show_table
from gxai.core.phrases import is_no_better_than_random, observed, prediction, shown_direction, track_record

_SPLITS = {"train": "a training sample", "test": "a test sample", "new": "a new sample"}


@click.command()
@options.run_folder
@click.option("--sample", required=True, metavar="ID", help="A sample of the run, or of --data.")
@click.option("--data", type=options.INPUT, help="A new expression file, in the run's units.")
@options.models
@options.methods
@click.option(
    "--target",
    metavar="CLASS",
    help="The class to explain; by default the predicted one. For a number or survival, high or low.",
)
@click.option(
    "--top", type=click.IntRange(1), default=10, show_default=True, help="How many of each to list."
)
@click.option("--html", type=options.OUTPUT, metavar="FILE", help="Also write a page with figures.")
@options.device
@options.as_json
@options.method_options
def explain(folder: Path, sample: str, as_json: bool, **settings: Any) -> None:
    """Show the genes, modules, links and pathways behind one sample's prediction."""
    # Searching torch's many objects for garbage, at import and at exit, would take a fifth of this command's time.
    gc.disable()
    from gxai.study.run import load

    gc.freeze()
    gc.enable()

    emit(load(folder).explain(sample, **settings), as_json, _show)


def _show(result: dict[str, Any]) -> None:
    label = "" if result["label"] is None else f", {observed(result)}"
    say(f"{result['sample']}: {_SPLITS[result['split']]}{label}", "bold")
    for entry in result["explanations"]:
        say(f"\n{entry['model']} + {entry['method']}", "bold")
        say(f"Predicted:   {prediction(entry)}")
        if entry["target"] != entry["predicted"]:
            say(f"Explained:   {entry['target']}, with probability {entry['target_probability']:.3f}")
        say(f"Errors:      {track_record(entry)}")
        say(f"Baseline:    {entry['baseline']}")
        say(f"Gene gaps:   {_gaps(entry)}")
        if entry["edge_gaps"]:
            say(f"Link gaps:   {_gaps(entry['edge_gaps'])}")
        if entry["subgraph"]:
            say(f"Subgraph:    {_subgraph(entry['subgraph'])}")
        say(f"Resemblance: {_resemblance(entry)}")
        for name, headers in _TABLES.items():
            if shown := [row for row in entry[name] if row.get("holds", True)]:
                say()
                rows = [
                    {**row, "score": f"{row['score']:.3g}", "direction": shown_direction(row)}
                    for row in shown
                ]
                show_table(list(headers.values()), [[row[key] for key in headers] for row in rows])
    if result["regulators"]:
        say(
            f"\nRegulators in this sample, against {result['regulators_against']}. Only those with q < 0.05 stand out",
            "bold",
        )
        show_regulators(result["regulators"])
    show_records(
        "Concepts active in this sample",
        [each | {"name": concept_name(each)} for each in result["concepts"]],
        {name: name for name in ("model", "method", "dictionary", "class", "concept", "name", "share")},
    )


_TABLES = {
    "genes": {"gene": "gene", "score": "score", "direction": "against baseline"},
    "modules": {"module": "module", "name": "name", "score": "score"},
    "edges": {"source": "link from", "target": "to", "score": "score"},
    "pathways": {"pathway": "pathway", "n_genes": "genes", "score": "score", "direction": "against baseline"},
}


def _gaps(gaps: dict[str, Any]) -> str:
    verdict = " (no better than a random order)" * is_no_better_than_random(gaps)
    return f"PGI {gaps['pgi']:.3f}, random {gaps['pgr']:.3f}, PGU {gaps['pgu']:.3f}{verdict}"


def _subgraph(found: dict[str, Any]) -> str:
    size = "{n_genes:.0f} genes and {n_edges:.0f} links" if "n_genes" in found else "the masks"
    share = (
        ""
        if found["share_kept"] is None
        else ", or {share_kept:.0%} of its rise from the baseline in log-odds"
    )
    return (size + " alone give a probability of {masked_probability:.3f}" + share).format(**found)


def _resemblance(entry: dict[str, Any]) -> str:
    found = entry["resemblance"]
    if found is None:
        return f"the run has no prototype of {entry['target']} by this method to compare with"
    links = "" if found["edges"] is None else f"; {found['edges']:.2f} on links"
    return (
        f"r = {found['genes']:.2f} with the {entry['target']} prototype on genes "
        f"(90% of the {found['n_samples']} samples behind it have r from {found['low']:.2f} to {found['high']:.2f}){links}"
    )
