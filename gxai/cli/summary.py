"""A run's summary, for a person."""

import shlex
from operator import itemgetter
from typing import Any

import gxai
from gxai.cli.lists import show_comparisons
from gxai.cli.terminal import emit, say, show_table, show_warnings
from gxai.cli.validate import show_checks


def emit_run(run: "gxai.Run", as_json: bool, **more: Any) -> None:
    from gxai.report.summary import summarise

    emit(summarise(run) | more, as_json, _show)


def _show(summary: dict[str, Any]) -> None:
    account, folder = summary["account"], shlex.quote(summary["run"])
    validation = summary.get("validation")
    show_warnings((validation or summary)["warnings"])
    say(f"\n{account['question']}", "bold")
    say("\n".join(filter(None, [account["cohort"], account["performance"]])))
    show_comparisons(summary["comparisons"])
    if summary["kind"] == "cohort":
        _show_gaps(summary["metrics"])
        say("\n".join(each["sentence"] for each in summary["faithfulness"]))
    if summary["recovery"]:
        _show_recovery(summary["recovery"])
    if validation:
        show_checks(validation)
    say(f"\n{account['caveats'][0]}", "bold")
    say(f"All results are in {folder}" + ("; open its report.html." if summary["report"] else "."))
    if summary["kind"] == "cohort":
        if not validation:
            say(f"Which to believe: gxai validate {folder}")
        say(f"One sample:       gxai explain {folder} --sample {shlex.quote(summary['example'])}")


def _show_gaps(metrics: list[dict[str, Any]]) -> None:
    rows: dict[tuple, dict[tuple, float]] = {}
    for row in metrics:
        own = rows.setdefault((row["model"], row["method"], row["unit"]), {})
        own[row["scope"], row["metric"]] = row["value"]
    columns = [("local", "pgi"), ("global", "pgi"), ("local", "pgr"), ("local", "pgu"), ("global", "pgu")]
    say("\nPrediction gaps: a faithful ranking has PGI above the random order's PGR, and PGU below", "bold")
    show_table(
        ["model", "method", "unit", "local PGI", "global PGI", "PGR", "local PGU", "global PGU"],
        [[*key, *(values.get(column) for column in columns)] for key, values in rows.items()],
    )


def _show_recovery(recovery: list[dict[str, Any]]) -> None:
    say("\nAgreement with the planted genes (FA), edges (EA) and subclasses (ARI)", "bold")
    say("The endpoint baseline ranks each edge by the scores of its two genes.")
    rows = [
        row | {"metric": f"{row['scope']} {row['metric'].upper()}"}
        for row in recovery
        if row["scope"] != "given"
    ]
    keys = "model", "method", "metric", "value", "chance"
    show_table([*keys, "endpoint baseline"], map(itemgetter(*keys, "endpoint_baseline"), rows))
