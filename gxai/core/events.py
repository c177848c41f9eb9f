"""Whether a yes in a column of flags can be taken for the event."""

import re

_AGAINST = re.compile(
    r"cens(?!us)|cnsr|alive|living|surviv(ed|or|es|ing)|free|remission|cured|ongoing|dropout"
    r"|\b(no|non|not|never|without|ned|lost|ltfu)\b|\bnon?(event|relaps|recur|progress)|\bsurvival$"
)
# "Relapse-free survival event" names an endpoint, and then its event.
_EVENT_OF_ENDPOINT = re.compile(r"free survival event$")


def may_be_reversed(name: object) -> bool:
    """Whether, as under `relapse_free` or `censored`, 1 or TRUE may mean that the event was not seen."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))
    return bool(_AGAINST.search(_EVENT_OF_ENDPOINT.sub("event", " ".join(words).casefold())))
