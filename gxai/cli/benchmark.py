"""`gxai benchmark`."""

from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.simulate import given_parameters, parameters
from gxai.cli.terminal import emit, say, show_table
from gxai.models.registry import MODELS

_SHOWN = ["FA", "global FA", "EA", "global EA", "PGI", "PGU", "ms"]
Names = tuple[str, ...]


@click.command()
@click.argument("words", metavar="SIMULATION...", nargs=-1, required=True)
@options.repeatable("--model", "A model, by default mlp and gnn", "models", type=str.lower, metavar="NAME")
@options.repeatable(
    "--method", "A method, by default ig and gnnexplainer", "methods", type=str.lower, metavar="NAME"
)
@click.option("--seeds", default=3, show_default=True, help="How many, from 0. Each draws a new cohort.")
@click.option(
    "--n-samples", default=20, show_default=True, help="The test samples that each method explains."
)
@click.option(
    "--out", type=options.OUTPUT, required=True, help="The folder to write. Its finished rows are kept."
)
@options.of_a_run("graph", "recipe", "device")
@options.workers
@parameters
@options.as_json
def benchmark(words: Names, models: Names, methods: Names, out: Path, as_json: bool, **settings: Any) -> None:
    """Compare methods on simulations, beside PyG's explainers and the dull rivals.

    A SIMULATION is a preset, a kind of module such as private, or a folder that `gxai simulate` wrote.
    Several names may follow one --model or --method. A preset or a method takes its own settings after a colon,
    as in simu-a:n_genes=2000,decoys=1 or gnnexplainer:steps=30.
    """
    from gxai.attribute.registry import NAMED
    from gxai.io.files import read_json
    from gxai.study.benchmark import RECORD
    from gxai.trials.rivals import RIVALS

    simulations = []
    for word in words:
        name = word.partition(":")[0].lower()
        if name in MODELS:
            models += (word.lower(),)
        elif name in NAMED or name in RIVALS or name.startswith("captum-"):
            methods += (word.lower(),)
        else:
            simulations.append(word)
    gxai.benchmark(simulations, out, models=models, methods=methods, **given_parameters(settings))
    emit({"out": str(out)} | read_json(out / RECORD), as_json, _show)


def _show(account: dict[str, Any]) -> None:
    from gxai.report.benchmark import table_of

    for each in account["verdicts"]:
        say(f"\n{each['data']}, {each['model']}", "bold")
        genes, edges = (
            table_of(account, each["data"], each["model"], unit).set_index("method")
            for unit in ("gene", "edge")
        )
        table = genes.combine_first(edges.filter(["EA", "global EA", "ms"])).filter(_SHOWN)
        table = table.loc[[name for name in account["methods"] if name in table.index]].fillna("")
        show_table(["method", *table], table.itertuples())
        say("\n".join(each["sentences"]))
    say("\nFigures are percentages, ± half of the 95% interval over the seeds. PGI and PGU are the genes'.")
    say(f"All measures are in {account['out']}; open its report.html.")
