"""Numbers, times and events, as clinical tables write them."""

import re

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some, unknown
from gxai.core.messages import note
from gxai.io.text.numbers import NumberReader

_YES, _NO = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}
_EVENTS = {"dead", "deceased", "died", "death", "event", "relapse", "relapsed", "recurred", "recurrence"}
_EVENTS |= {"progressed", "progression", "recurredprogressed"}
_CENSORED = {"alive", "living", "censored", "noevent", "diseasefree", "norelapse", "norecurrence"}
_UNKNOWN = {"unknown", "notreported", "notavailable", "missing", "null", "none", ""}
# In a column with such a name, 1 or TRUE may as well mean that the event was not seen.
_REVERSED = re.compile(r"cens|cnsr|alive|living|surviv(ed|or)", re.IGNORECASE)


def numbers_of(cells: pd.Series) -> pd.Series:
    """NaN where a cell says that there is none."""
    reader, is_known = NumberReader(np.float64), ~cells.map(_key).isin(_UNKNOWN)
    known = cells[is_known]
    values = reader.read(known.tolist(), lambda at: f"Column {cells.name!r}, sample {known.index[at]!r}")
    reader.check_marks()
    return pd.Series(values, known.index, name=cells.name).reindex(cells.index)


def survival_of(times: pd.Series, events: pd.Series, event_value: object | None) -> pd.DataFrame:
    """Time and event, for the samples that have both."""
    table = pd.DataFrame({"time": numbers_of(times), "event": _happened(events, event_value)}, times.index)
    faults = {"a negative time": table["time"] < 0, "no time or no event": table.isna().any(axis=1)}
    for fault, rows in faults.items():
        if rows.any():
            note(
                f"Left out {rows.sum():,} of {len(rows):,} samples with {fault}: {some(table.index[rows], 3)}."
            )
    table = table[table["time"] >= 0].dropna().astype({"event": bool})
    if table.empty:
        raise InputError(f"No sample has both a {times.name!r} and a {events.name!r}. Choose other columns.")
    note(f"Survival: {table['event'].sum():,} events and {(~table['event']).sum():,} censored times.")
    return table


def _key(cell: object) -> str:
    return re.sub(r"[.,]0+$|[^\w.,:]|_", "", str(cell).strip().casefold())


def _happened(cells: pd.Series, event_value: object | None) -> pd.Series:
    """cBioPortal's "1:DECEASED" goes by its code, and may be named by either part."""
    keys = cells.map(_key)
    keys = keys[~keys.isin(_UNKNOWN)]
    parts = {key: {key, *key.split(":")} for key in keys.unique()}
    if event_value is not None:
        whole = [] if _key(event_value) in parts else str(event_value).split(",")
        wanted = {_key(each): each for each in whole or [str(event_value)]}
        for key, name in wanted.items():
            if not any(key in each for each in parts.values()):
                raise unknown(f"value in column {cells.name!r} named", name, cells.unique())
        found = {key: bool(each & set(wanted)) for key, each in parts.items()}
    else:
        yes, no = (
            (set(), set()) if _REVERSED.search(str(cells.name)) and ":" not in "".join(parts) else (_YES, _NO)
        )
        meanings = {
            key: (bool(each & (yes | _EVENTS)), bool(each & (no | _CENSORED))) for key, each in parts.items()
        }
        if any(event == censored for event, censored in meanings.values()):
            raise InputError(
                f"Column {cells.name!r} holds {some(sorted(cells.unique()), 8)}, which could be read in more than "
                "one way. Name the value that means that the event happened, with --event-value."
            )
        found = {key: event for key, (event, _) in meanings.items()}
    happened = keys.map(found).astype(bool)
    kinds = (some(sorted(cells[keys.index][rows].unique())) or "nothing" for rows in (happened, ~happened))
    note("In column {!r}, {} is an event, and {} is censored.".format(cells.name, *kinds))
    return happened
