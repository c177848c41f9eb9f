"""One sample's outcome and prediction in words, for the terminal and the page alike."""

from typing import Any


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
