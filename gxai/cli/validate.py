"""`gxai validate`."""

from pathlib import Path
from typing import Any

import click

import gxai
from gxai.cli import options
from gxai.cli.lists import show_comparisons
from gxai.cli.terminal import emit, say, show_records, show_table, show_warnings
from gxai.tasks.metrics import METRICS, sentence_case


@click.command()
@options.run_folder
@options.repeatable(
    "--covariate",
    "A column of the label table, such as batch, to shuffle within",
    "covariates",
    metavar="NAME",
)
@options.covariate_kinds
@click.option("--no-covariates", is_flag=True, help="Drop those of the last validation.")
@options.methods
@click.option("--n-shuffles", default=20, show_default=True, help="Trainings on shuffled labels.")
@click.option("--n-repeats", default=10, show_default=True, help="Trainings on other splits.")
@options.workers
@options.device
@options.as_json
def validate(
    folder: Path, covariates: tuple[str, ...], no_covariates: bool, as_json: bool, **settings: Any
) -> None:
    """Say which findings to believe, and whether the graph helped.

    Adds p, q and stability to the run's tables. If interrupted, it resumes.
    """
    chosen = covariates or (() if no_covariates else None)
    emit(gxai.load(folder).validate(covariates=chosen, **settings), as_json, _show)


def _show(result: dict[str, Any]) -> None:
    show_warnings(result["warnings"])
    show_comparisons(result["comparisons"])
    show_checks(result)
    say(f"\n{result['account']['caveats'][0]}", "bold")
    say(f"Every p, q and stability is in {Path(result['run']) / 'tables'}.")


def show_checks(result: dict[str, Any]) -> None:
    metric = METRICS[result["performance"][0]["metric"]].title
    title = f"{sentence_case(metric)}, against trainings on shuffled labels"
    show_records(title, result["performance"], "model", value="real", shuffled="shuffled", p="p")
    title = "Covariates: V is 0 if unrelated to the labels; overlap is 0 where a class is a batch"
    headers = {"cramers_v": "Cramér's V", "class": "class", "overlap": "overlap"}
    show_records(title, result["covariates"], "covariate", **headers)
    title = "The GNN against its controls, on the same splits"
    headers = {"value": metric, "difference": "GNN's lead", "low": "from", "high": "to"}
    show_records(title, result["controls"], "control", **headers)
    say(result["verdict"] or "\nThe run has no GNN, so there is no verdict on the graph.", "bold")
    _show_findings(result["findings"], result["comparisons"])
    title = "Agreement of the scores: it should be high with another seed, and low with random weights"
    keys = "model", "method", "unit", "against", "correlation"
    show_records(title, result["checks"], *keys, overlap="best 5% shared (chance 0.05)")
    title = f"{sentence_case(metric)} after training without some genes: if it stays high, other lists would do as well"
    headers = {"method": "ranked by", "n_removed": "genes removed"}
    show_records(title, result["removal"], "model", **headers, top="the best", random="random ones")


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
