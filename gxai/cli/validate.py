"""`gxai validate`."""

from pathlib import Path
from typing import Any

import click

from gxai.cli import options
from gxai.cli.lists import show_comparisons
from gxai.cli.terminal import emit, say, show_records, show_table, show_warnings
from gxai.tasks.metrics import METRICS, sentence_case

JOBS = 2


@click.command()
@options.run_folder
@click.option(
    "--covariate",
    "covariates",
    multiple=True,
    metavar="NAME",
    help="A column of the label table, such as batch, to shuffle within; may be repeated.",
)
@options.covariate_kinds
@click.option("--no-covariates", is_flag=True, help="Drop those of the last validation.")
@options.methods
@click.option("--n-shuffles", default=20, show_default=True, help="Trainings on shuffled labels.")
@click.option("--n-repeats", default=10, show_default=True, help="Trainings on other splits.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    default=JOBS,
    show_default=True,
    help="Trainings at once; each needs a core, and the memory of a run.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Send the trainings to this Dask cluster instead.")
@options.device
@options.as_json
def validate(
    folder: Path, covariates: tuple[str, ...], no_covariates: bool, as_json: bool, **settings: Any
) -> None:
    """Say which findings to believe, and whether the graph helped.

    Adds p, q and stability to the run's tables. If interrupted, it resumes.
    """
    from gxai.study.run import load

    chosen = covariates or (() if no_covariates else None)
    emit(load(folder).validate(covariates=chosen, **settings), as_json, _show)


def _show(result: dict[str, Any]) -> None:
    show_warnings(result["warnings"])
    show_comparisons(result["comparisons"])
    show_checks(result)
    say(f"\n{result['account']['caveats'][0]}", "bold")
    say(f"Every p, q and stability is in {Path(result['run']) / 'tables'}.")


def show_checks(result: dict[str, Any]) -> None:
    metric = METRICS[result["performance"][0]["metric"]].title
    show_records(
        f"{sentence_case(metric)}, against trainings on shuffled labels",
        result["performance"],
        {"model": "model", "value": "real", "shuffled": "shuffled", "p": "p"},
    )
    show_records(
        "Covariates: V is 0 if unrelated to the labels; overlap is 0 where a class is a batch",
        result["covariates"],
        {"covariate": "covariate", "cramers_v": "Cramér's V", "class": "class", "overlap": "overlap"},
    )
    show_records(
        "The GNN against its controls, on the same splits",
        result["controls"],
        {"control": "control", "value": metric, "difference": "GNN's lead"} | {"low": "from", "high": "to"},
    )
    say(result["verdict"] or "\nThe run has no GNN, so there is no verdict on the graph.", "bold")
    _show_findings(result["findings"], result["comparisons"])
    show_records(
        "Agreement of the scores: it should be high with another seed, and low with random weights",
        result["checks"],
        {name: name for name in ("model", "method", "unit", "against", "correlation")}
        | {"overlap": "best 5% shared (chance 0.05)"},
    )
    show_records(
        f"{sentence_case(metric)} after training without some genes: if it stays high, other lists would do as well",
        result["removal"],
        {
            "model": "model",
            "method": "ranked by",
            "n_removed": "genes removed",
            "top": "the best",
            "random": "random ones",
        },
    )


def _show_findings(findings: list[dict[str, Any]], comparisons: list[dict[str, Any]]) -> None:
    units = ["pathways", "genes", "edges"]
    findings = [finding for each in comparisons for finding in findings if finding["class"] == each["class"]]
    say("\nWhat the models rely on, at q < 0.05. None means not shown, rather than absent", "bold")
    show_table(
        ["class", "model", "method", *units],
        [
            [finding["class"], finding["model"], finding["method"]]
            + ["{n_called:,} of {n_listed:,}".format(**finding[u]) if u in finding else None for u in units]
            for finding in findings
        ],
    )
