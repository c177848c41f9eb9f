"""Whether a yes in a column of flags can be taken for the event."""

import re

_EVENT_WORDS = {
    "event",
    "events",
    "status",
    "stat",
    "dead",
    "death",
    "died",
    "deceased",
    "mortality",
    "observed",
}
_EVENT_WORDS |= {"relapse", "relapsed", "recurrence", "recurred", "progression", "progressed", "metastasis"}
_ENDPOINTS = {"os", "dss", "css", "pfs", "pfi", "dfs", "dfi", "rfs", "efs", "dmfs", "e", "delta", "fustat"}
_AGAINST = re.compile(r"cens|cnsr|alive|living|surviv(ed|or|ing)|free|remission|\b(no|non|not|without)\b")
# "Relapse-free survival event" names an endpoint, and then its event.
_EVENT_OF_ENDPOINT = re.compile(r"free survival event$")


def may_be_reversed(name: object) -> bool:
    """True unless the name says that 1 or TRUE is the event. `relapse_free` and `censored` say the opposite."""
    words = [word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))]
    text = _EVENT_OF_ENDPOINT.sub("event", " ".join(words))
    return bool(_AGAINST.search(text)) or not set(words) & (_EVENT_WORDS | _ENDPOINTS)
