"""One sample's outcome and prediction in words, for the terminal and the page alike."""

from typing import Any

from gxai.core.metrics import METRICS

ONE_WAY = 0.75  # of a pathway's leading genes


def observed(result: dict[str, Any]) -> str:
    if isinstance(result["label"], str):
        return f"labelled {result['label']}"
    start = {None: "with a value of", 1: "with an event at time", 0: "censored at time"}[result.get("event")]
    return f"{start} {result['label']:,.6g}"


def prediction(entry: dict[str, Any]) -> str:
    if entry["value"] is None:
        return f"{entry['predicted']}, with probability {entry['probability']:.3f}"
    if "hazard_ratio" not in entry:
        return f"{entry['value']:,.4g}"
    return f"a hazard {entry['hazard_ratio']:.2f} times that of an average patient"


def track_record(entry: dict[str, Any]) -> str:
    found, metric = entry["track_record"], METRICS[entry["track_record"]["metric"]]
    overall = f"On test samples, this model's {metric.title} is {found['value']:.2f}."
    if not found["n_alike"]:
        return overall
    return f"{overall} Of the {found['n_alike']:,} that it called {entry['predicted']}, {found['n_wrong']:,} had another label."


def is_no_better_than_random(gaps: dict[str, Any]) -> bool:
    return bool(gaps["pgi"] <= gaps["pgr"] + 0.01)


def shown_direction(row: dict[str, Any]) -> str | None:
    """The saved `direction` has only two values."""
    return "mixed" if (row.get("agreement") or 1) < ONE_WAY else row.get("direction")
