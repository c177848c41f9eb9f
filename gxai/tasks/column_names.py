"""What the name of a label table's column suggests."""

import re
from collections.abc import Iterable

_AGAINST = re.compile(
    r"cens(?!us)|cnsr|alive|living|surviv(ed|or|es|ing)|free|remission|cured|ongoing|dropout"
    r"|\b(no|non|not|never|without|ned|lost|ltfu)\b|\bnon?(event|relaps|recur|progress)|\bsurvival$"
)
# "Relapse-free survival event" names an endpoint, and then its event.
_EVENT_OF_ENDPOINT = re.compile(r"free survival event$")
_CODES = {"batch", "plate", "run", "lane", "chip", "flowcell", "pool", "site", "centre", "center", "hospital"}
_CODES |= {"clinic", "study", "cohort", "id", "code", "date"}
_MEASUREMENTS = {"age", "years", "months", "weeks", "days", "hours"}
_MEASUREMENTS |= {"score", "count", "size", "weight", "bmi"}
_CONTROL = re.compile(
    r"normal|control|ctrl?|healthy|untreated|unstimulated|wild.?type|wt|vehicle|dmso|mock|reference|baseline|no|neg(ative)?|0|false",
    re.IGNORECASE,
)


def likely_control(levels: Iterable[str]) -> str:
    """The first that is named like a control, or else the first."""
    return min(levels, key=lambda name: not _CONTROL.fullmatch(name))


def names_codes(name: object) -> bool:
    """Whether a column of this name holds batches, places or dates."""
    return not _CODES.isdisjoint(_words(name))


def names_measurement(name: object) -> bool:
    return not _MEASUREMENTS.isdisjoint(_words(name))


def may_be_reversed(name: object) -> bool:
    """Whether, as under `relapse_free` or `censored`, 1 or TRUE may mean that the event was not seen."""
    return bool(_AGAINST.search(_EVENT_OF_ENDPOINT.sub("event", " ".join(_words(name)))))


def _words(name: object) -> list[str]:
    return [each.casefold() for each in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))]
