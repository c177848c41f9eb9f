"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import fields
from functools import reduce, wraps
from pathlib import Path
from typing import Any

import click

from gxai.analysis.options import Options
from gxai.core.settings_text import parsed
from gxai.models.registry import MODELS

INPUT = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(path_type=Path)
JOBS = 2

Option = Callable[[Any], Any]


def choice(*names: str) -> click.Choice:
    return click.Choice(names, case_sensitive=False)


def model_name(name: str) -> str:
    """A run may have the user's own models too."""
    return name.lower() if name.lower() in MODELS else name


def together(*options: Option) -> Option:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def repeatable(flag: str, meaning: str, *name: str, **details: Any) -> Option:
    return click.option(flag, *name, multiple=True, help=f"{meaning}; may be repeated.", **details)


def _files(flag: str, meaning: str) -> Option:
    return repeatable(flag, meaning, type=INPUT, callback=lambda _context, _option, paths: paths or None)


def of_a_run(*names: str) -> Option:
    """Those of these names, or all."""
    made = []
    for each in fields(Options):
        about = dict(each.metadata)
        kind, default = about.pop("kind"), about.pop("default")
        flag = about.pop("flag", f"--{each.name.replace('_', '-')}")
        if isinstance(default, list):
            about |= {"multiple": True, "meaning": f"{about['meaning']} May be repeated."}
        else:
            about |= {"default": default, "is_flag": kind is bool}
        if each.name in names or not names:
            kind = choice(*kind) if isinstance(kind, tuple) else kind
            made.append(click.option(flag, each.name, type=kind, help=about.pop("meaning"), **about))
    return together(*made)


as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
seed, device = of_a_run("seed"), of_a_run("device")
force = click.option("--force", is_flag=True, help="Replace an earlier run in the same folder.")
out = click.option("--out", type=OUTPUT, required=True, help="The run folder to write.")
report = click.option("--report/--no-report", default=True, help="Write report.html, as by default.")
workers = together(
    click.option(
        "--jobs",
        type=click.IntRange(1, 256),
        default=JOBS,
        show_default=True,
        help="Trainings at once; each needs a core, and the memory of a run.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Send the trainings to this Dask cluster instead."),
)
run_folder = click.argument("folder", metavar="RUN", type=OUTPUT)
models = repeatable("--model", "A model", "models", type=model_name, metavar="NAME")
methods = repeatable("--method", "A method", "methods", type=str.lower, metavar="NAME")
gene_map = _files("--gene-map", "A table from gene ids to symbols, such as HGNC's")
layer = click.option(
    "--layer",
    metavar="NAME",
    help="Which values, of several: an .h5ad layer or raw, an Excel sheet, a STAR or GDC column.",
)
scale = click.option(
    "--scale",
    type=choice("auto", "counts", "linear", "log", "log2", "ln", "log10"),
    default="auto",
    help="What the values are; recognised by default.",
)
samples_in = click.option(
    "--samples-in", type=choice("rows", "columns"), help="Where the samples are; recognised by default."
)

_COLUMNS = {
    "label_column": "Its column of classes.",
    "outcome_column": "Or its column of numbers to predict.",
    "time_column": "Or its column of survival times. Given twice: that of the event, and that of the last contact.",
    "event_column": "With that, its column of whether the event happened.",
    "event_value": "The value there that means that it did, where that is not plain.",
    "group_column": "Its column of patients or donors, whose samples belong together; found by default. With none, all are independent.",
}
reading = together(
    _files(
        "--labels",
        "A table with a row per sample, or a CLS file; by default EXPRESSION's own. Several join on an id",
    ),
    *(
        click.option(
            f"--{name.replace('_', '-')}",
            metavar="VALUE" if "value" in name else "NAME",
            multiple=name == "time_column",
            help=text,
        )
        for name, text in _COLUMNS.items()
    ),
    repeatable("--classes", "Keep only these classes", metavar="A,B"),
    repeatable(
        "--where",
        "Keep only such samples, as in tissue=liver or 'grade>=2' (=, !=, <, <=, > or >=)",
        metavar="CONDITION",
    ),
    click.option(
        "--pseudobulk", metavar="COLUMN", help="Sum the cells of each donor in this column, and each class."
    ),
    gene_map,
    scale,
    layer,
    samples_in,
)
priors = together(
    _files("--gene-sets", "Gene sets that build the graph"),
    _files("--network", "An edge list that builds the graph"),
    _files("--id-map", "A table from the ids in gene sets and networks to the data's"),
    _files("--pathways", "Gene sets to score; by default those of --gene-sets"),
    _files("--regulators", "A table of source, target and weight, such as CollecTRI or PROGENy"),
)
knowledge = together(priors, of_a_run("min_score", "min_set_size", "max_set_size"))
covariate_kinds = of_a_run("numeric", "categorical")


def pairs(flag: str, given: tuple[str, ...]) -> list[tuple[str, str]]:
    if strays := [each for each in given if "=" not in each]:
        raise click.UsageError(f"Write {flag} as NAME=VALUE, not {strays[0]!r}.")
    return [(name.strip(), value.strip()) for name, _, value in (each.partition("=") for each in given)]


def method_options(command: Callable[..., None]) -> Callable[..., None]:
    """Options for the methods. The command gets those that were given, as keywords."""

    @click.option("--unit", type=choice("gene", "pathway"), help="What a perturbation method removes.")
    @click.option(
        "--rollup",
        type=choice("mean", "max", "min", "sum", "signed-max", "ranks"),
        help="How gene scores become a pathway's; by default as in the run.",
    )
    @click.option(
        "--output",
        type=choice("log-odds", "value", "logit", "probability", "log-probability"),
        help="What to explain; by default the log-odds, or the predicted value. Under the paper's recipes, ig explains the probability.",
    )
    @click.option("--n-draws", type=int, help="Random draws; by default they follow the number of units.")
    @click.option(
        "--option", "others", multiple=True, metavar="NAME=VALUE", help="Any other of `gxai methods`."
    )
    @wraps(command)
    def with_options(others: tuple[str, ...], **settings: Any) -> None:
        given = {name: settings.pop(name) for name in ("unit", "rollup", "output", "n_draws")}
        given |= {name.replace("-", "_"): parsed(text.lower()) for name, text in pairs("--option", others)}
        if taken := set(given) & set(settings):
            raise click.UsageError(f"{taken.pop()} is not an option of a method. See --help.")
        command(**settings, **{name: value for name, value in given.items() if value is not None})

    return with_options
