"""A run's summary, for a person."""

import shlex
from typing import Any

from gxai.cli.lists import show_comparison, small
from gxai.cli.terminal import say, show_table, show_warnings
from gxai.cli.validate import show_validation
from gxai.core.metrics import METRICS, Metric, sentence_case


def show_summary(summary: dict[str, Any]) -> None:
    show_warnings(summary["warnings"])
    if summary["kind"] != "cohort":
        return _show_experiment(summary)
    first, metric = summary["performance"][0], METRICS[summary["performance"][0]["metric"]]
    say(f"\n{sentence_case(metric.title)} on test samples (chance: {summary['chance']:.3f})", "bold")
    others = [name for name in ("correlation", "covariates_alone", "genes_alone") if name in first]
    show_table(
        ["model", metric.title, "95% interval", *(name.replace("_", " ") for name in others), "test samples"],
        [
            [
                row["model"],
                row["value"],
                f"{row['low']:.3f} to {row['high']:.3f}",
                *map(row.get, others),
                row["n_test"],
            ]
            for row in summary["performance"]
        ],
    )
    if summary["adjustment"]:
        say(summary["adjustment"])
    _show_gaps(summary["metrics"])
    if summary["recovery"]:
        _show_recovery(summary["recovery"])
    _show_findings(summary, metric)
    folder = shlex.quote(summary["run"])
    where = f"\nAll results are in {folder}{summary['report'] * '; open its report.html'}."
    if "validation" in summary:
        show_validation(summary["validation"])
        say(where)
    else:
        say(f"{where} The models' rankings are not yet tests of significance.")
        say(f"Which to believe: gxai validate {folder}")
    say(f"One sample:       gxai explain {folder} --sample {shlex.quote(summary['example'])}")


def _show_experiment(summary: dict[str, Any]) -> None:
    """No model's ranking is shown, even where there are models."""
    for comparison in summary["comparisons"]:
        say(f"\n{comparison['class']}: {comparison['meaning']}", "bold")
        show_comparison(comparison | {"ranking": None})
        say()
        if comparison["genes"]:
            say(f"  genes     {listed(comparison['genes'], 'gene')}")
        _show_modules(comparison["modules"], "  ")
    say(f"\n{summary['caveat']}")
    if "validation" in summary:
        show_validation(summary["validation"])
    say(f"All results are in {shlex.quote(summary['run'])}{summary['report'] * '; open its report.html'}.")


def _link(edge: dict[str, Any]) -> str:
    return "{source} -- {target}".format(**edge) + f" ({edge['link']})" * (edge["link"] in ("lost", "gained"))


def _show_modules(modules: list[dict[str, Any]], indent: str) -> None:
    for module in modules:
        if module["holds"]:
            sizes = f"{len(module['genes'])} genes, {len(module['core'])} of them firm"
            say(f"{indent}module {module['module']}  {module['name']} ({sizes}; q {small(module['q'])})")


def _show_gaps(metrics: list[dict[str, Any]]) -> None:
    rows: dict[tuple, dict[tuple, float]] = {}
    for row in metrics:
        rows.setdefault((row["model"], row["method"], row["unit"]), {})[row["scope"], row["metric"]] = row[
            "value"
        ]
    columns = [("local", "pgi"), ("global", "pgi"), ("local", "pgr"), ("local", "pgu"), ("global", "pgu")]
    say("\nPrediction gaps: a faithful ranking has PGI above the random order's PGR, and PGU below", "bold")
    show_table(
        ["model", "method", "unit", "local PGI", "global PGI", "PGR", "local PGU", "global PGU"],
        [[*key, *(values.get(column) for column in columns)] for key, values in rows.items()],
    )


def _show_recovery(recovery: list[dict[str, Any]]) -> None:
    say("\nAgreement with the planted genes (FA), edges (EA) and subclasses (ARI)", "bold")
    say("The endpoint baseline ranks each edge by the scores of its two genes.")
    show_table(
        ["model", "method", "metric", "value", "chance", "endpoint baseline"],
        [
            [row["model"], row["method"], f"{row['scope']} {row['metric'].upper()}"]
            + [row[name] for name in ("value", "chance", "endpoint_baseline")]
            for row in recovery
            if row["scope"] != "given"
        ],
    )


def listed(items: list[dict[str, Any]], key: str) -> str:
    """Genes or pathways with their directions."""
    return ", ".join(f"{item[key]} ({item['direction']})" for item in items)


def _show_findings(summary: dict[str, Any], metric: Metric) -> None:
    tested = {row["class"]: row["n_test"] for row in summary["classes"]}
    for comparison in summary["comparisons"]:
        label, n_test = comparison["class"], tested[comparison["class"]]
        against = [f" against {name}" for name in tested if name != label and len(tested) == 2]
        say(f"\n{'Class ' * metric.of_classes}{metric.group.format(label)}{''.join(against)}", "bold")
        if "validation" not in summary:  # which shows the same list, with the model's q
            show_comparison(comparison)
        findings = [finding for finding in summary["findings"] if finding["class"] == label]
        if not findings:
            say("  No test sample was predicted correctly.")
        for finding in findings:
            say(
                f"  {finding['model']} + {finding['method']}, from {finding['n_samples']} of {n_test} test samples"
            )
            say(f"    genes     {listed(finding['genes'], 'gene')}")
            _show_modules(finding["modules"], "    ")
            if finding["edges"]:
                say("    links     " + ", ".join(map(_link, finding["edges"])))
            if sizes := finding["subtype_sizes"]:
                say(f"    subtypes  {len(sizes)} found (samples: {', '.join(map(str, sizes))})")
