"""`gxai explain`."""

import gc
from functools import partial
from pathlib import Path
from typing import Any

import click

from gxai.cli import options
from gxai.cli.concepts import concept_name
from gxai.cli.lists import show_regulators, with_relatives
from gxai.cli.terminal import emit, say, show_records


@click.command()
@options.run_folder
@click.option("--sample", required=True, metavar="ID", help="A sample of the run, or of --data.")
@click.option("--data", type=options.INPUT, help="A new expression file, read as `gxai apply` reads it.")
@click.option(
    "--labels", type=options.INPUT, help="A table of those samples' covariates, for an adjusted run."
)
@options.gene_map
@options.scale
@options.layer
@options.samples_in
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
@click.option(
    "--counterfactual",
    is_flag=True,
    help="Also find few genes, and few pathways, that would change the prediction: to --target, or to the next class.",
)
@click.option("--html", type=options.OUTPUT, metavar="FILE", help="Also write a page with figures.")
@click.option("--force", is_flag=True, help="Replace an earlier page of that name.")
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

    run = load(folder)
    emit(run.explain(sample, **settings), as_json, partial(_show, options=run.manifest["options"]))


def _show(result: dict[str, Any], options: dict[str, Any]) -> None:
    from gxai.report import sample_words

    lead = sample_words.lead_of(result)
    heading, *sentences = sample_words.verdict(result, options)
    say(f"{result['sample']}: {heading}", "bold")
    say("\n".join(sentences))
    if "probabilities" in lead:
        shown = sample_words.probability
        each_class = (f"{each['class']} {shown(each['probability'])}" for each in lead["probabilities"])
        say(f"Probabilities: {', '.join(each_class)}")
    for topic, sentence in sample_words.own_class(lead["own_class"]).items():
        say(f"{topic}: {sentence}")
    if change := result["counterfactual"]:
        say("\nWhat would change the prediction", "bold")
        say("\n".join(sample_words.counterfactual(change)))
        rows = [
            row | {end: None if row[end] is None else f"{row[end]:,.5g}" for end in ("from", "to")}
            for row in sample_words.changed_genes(change)[: len(lead["genes"])]
        ]
        show_records("", rows, "gene", "direction", "from", "to")
        if n_more := len(sample_words.changed_genes(change)) - len(rows):
            say(
                f"And {n_more:,} more, which --json and --html list. Values are in the units of the run's table."
            )
    _show_entry(lead)
    if lead["pathways"]:
        say(sample_words.OF_PATHWAYS)
    for entry in result["explanations"]:
        if sample_words.ranking_of(entry) != sample_words.ranking_of(lead):
            _show_entry(entry)
    if result["regulators"]:
        against = result["regulators_against"]
        say(f"\nRegulators in this sample, against {against}. Only those with q < 0.05 stand out", "bold")
        show_regulators(result["regulators"])
    concepts = [each | {"name": concept_name(each)} for each in result["concepts"]]
    keys = "model", "method", "dictionary", "class", "concept", "name", "share"
    show_records("Concepts active in this sample", concepts, *keys)


def _show_entry(entry: dict[str, Any]) -> None:
    from gxai.report import sample_words

    say(f"\n{sample_words.ranking_of(entry).short}", "bold")
    say(f"Predicted:   {sample_words.prediction(entry)}")
    if entry["predicted"] not in (None, entry["target"]):
        shown = sample_words.probability(entry["target_probability"])
        say(f"Explained:   {entry['target']}, with probability {shown}")
    say(f"Baseline:    {entry['baseline']}")
    say(f"Units:       {sample_words.units(entry)} Gaps are falls in the probability of {entry['target']}.")
    link_gaps = entry["edge_gaps"] if sample_words.uses_links(entry) else None
    for title, gaps in (("Gene gaps:", entry), ("Link gaps:", link_gaps)):
        if gaps:
            is_idle = sample_words.is_no_better_than_random(gaps)
            verdict = " (no better than a random order)" if is_idle else ""
            say(f"{title}   PGI {gaps['pgi']:.3f}, random {gaps['pgr']:.3f}, PGU {gaps['pgu']:.3f}{verdict}")
    if entry["edge_gaps"] and not entry["edges"]:
        say(f"Links:       {sample_words.no_links(entry)}")
    if entry["subgraph"]:
        say(f"Subgraph:    {sample_words.subgraph(entry)}")
    say(f"Resemblance: {_resemblance(entry)}")
    scored = {"score": "score", "direction": "against baseline"}
    of_genes, (first, second) = scored.copy(), sample_words.sides(entry)
    if entry.get("n_models", 1) > 1:
        of_genes["n_agreeing"] = "in the best {n_best}, of {n_models} models".format(**entry)
    of_pathways = scored | {"attribution": "attribution", "activity": "activity"}
    tables = {
        "genes": {"gene": f"genes that {first}"} | of_genes,
        "against": {"gene": f"genes that {second}"} | of_genes,
        "modules": {"module": "module", "name": "name", "score": "score"},
        "edges": {"source": "link from", "target": "to", "score": "score"},
        "pathways": {"pathway": "pathway", "n_genes": "genes"} | of_pathways,
    }
    for name, headers in tables.items():
        rows = [
            row
            | {"score": f"{row['score']:.3g}", "direction": sample_words.shown_direction(row)}
            | ({"pathway": with_relatives(row)} if "pathway" in row else {})
            for row in entry[name]
            if row.get("holds", True)
        ]
        show_records("", rows, **headers)


def _resemblance(entry: dict[str, Any]) -> str:
    found = entry["resemblance"]
    if found is None:
        return f"the run has no prototype of {entry['target']} by this method to compare with"
    links = "" if found["edges"] is None else f"; {found['edges']:.2f} on links"
    return (
        f"r = {found['genes']:.2f} with the {entry['target']} prototype on genes "
        f"(90% of the {found['n_samples']} samples behind it have r from {found['low']:.2f} to {found['high']:.2f}){links}"
    )
