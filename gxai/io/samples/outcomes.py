"""Which columns hold the outcome, and survival as clinical tables write it."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from gxai.core.errors import InputError, some, unknown
from gxai.core.messages import METHODS, note
from gxai.io.samples.cells import are_unknown, numbers_of, value_key
from gxai.tasks.column_names import may_be_reversed

_YES, _NO = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}
_EVENTS = {"dead", "deceased", "died", "death", "event", "relapse", "relapsed", "recurred", "recurrence"}
_EVENTS |= {"progressed", "progression", "recurredprogressed"}
_CENSORED = {"alive", "living", "censored", "noevent", "diseasefree", "norelapse", "norecurrence"}
# One or two missing times are of one status by chance alone. This is the chance below which they are not.
_LOPSIDED = 0.01


@dataclass(frozen=True)
class OutcomeColumns:
    """Of classes, a number or survival. With none named, the classes' column is looked for."""

    classes: str | None
    number: str | None
    times: list[str]
    event: str | None
    event_value: object | None

    def check(self, keeps_classes: bool) -> None:
        if sum(map(bool, (self.classes or keeps_classes, self.number, self.times))) > 1:
            raise InputError(
                "A run predicts one thing: classes (--label-column, --classes), a number (--outcome-column) or "
                "survival (--time-column). Give one of them."
            )
        if bool(self.times) != (self.event is not None) or (not self.times and self.event_value is not None):
            raise InputError("Survival needs both --time-column and --event-column.")

    @property
    def names(self) -> list[str]:
        """The first is one that every sample must have."""
        given = self.classes, self.number, self.event, *self.times
        return [str(each) for each in given if each is not None]


def survival_of(times: list[pd.Series], events: pd.Series, event_value: object | None) -> pd.DataFrame:
    """Time and event, for the samples that have both."""
    happened = _happened(events, event_value)
    time = _one_time_each(pd.concat(map(numbers_of, times), axis=1), happened)
    table = pd.DataFrame({"time": time, "event": happened}, events.index)
    faults = {"a negative time": table["time"] < 0, "no time or no event": table.isna().any(axis=1)}
    for fault, rows in faults.items():
        if rows.any():
            examples = some(table.index[rows], 3)
            note(f"Left out {rows.sum():,} of {len(rows):,} samples with {fault}: {examples}.", METHODS)
    kept = table[table["time"] >= 0].dropna().astype({"event": bool})
    if kept.empty:
        raise InputError(
            f"No sample has both a {times[0].name!r} and a {events.name!r}. Choose other columns."
        )
    _check_dropped(happened, happened.index.isin(kept.index), [str(each.name) for each in times])
    if kept["event"].all() and (n_blank := (table["time"].notna() & table["event"].isna()).sum()) > 2:
        raise InputError(
            f"Column {events.name!r} is empty for {n_blank:,} samples, and all the others have the event. If empty means "
            f"censored, fill those cells in. If not, leave them out with --where '{events.name}={events[kept.index[0]]}'."
        )
    note(f"Survival: {kept['event'].sum():,} events and {(~kept['event']).sum():,} censored times.")
    return kept


def _one_time_each(times: pd.DataFrame, happened: pd.Series) -> pd.Series:
    """The events' column is the one that is filled for them rather than for the rest; on a tie, the first."""
    if times.shape[1] == 1:
        return times.iloc[:, 0]
    times = times.loc[happened.index]
    shares = (times > 0).groupby(happened).mean().reindex([True, False], fill_value=0)
    own = (shares.loc[True] - shares.loc[False]).idxmax()
    contacts = times.drop(columns=own)
    note(f"Events take their time from {own!r}, and censored samples from {some(contacts)}.", METHODS)
    # Someone who died of another cause may have no other last contact.
    return times[own].where(happened, contacts.max(axis=1).fillna(times[own]))


def _check_dropped(happened: pd.Series, is_kept: np.ndarray, names: list[str]) -> None:
    """Losing the times of one status biases every result."""
    for status, kind in ((False, "censored samples"), (True, "events")):
        n_own, n_lost = (happened == status).sum(), (happened[~is_kept] == status).sum()
        chance = scipy.stats.hypergeom.sf(n_lost - 1, len(happened), n_own, (~is_kept).sum())
        is_lopsided = chance < _LOPSIDED and (n_lost == (~is_kept).sum() or 2 * n_lost > n_own)
        if is_lopsided or n_lost == n_own > 1:
            cure = (
                "If their times are in another column, such as the last follow-up, give that as a second --time-column. "
                f"To leave them out all the same, add --where '{names[0]}>=0'."
                if len(names) == 1
                else "Fill their times in, or remove their rows."
            )
            raise InputError(
                f"{n_lost:,} of the {n_own:,} {kind} have no time in {some(names)}, and leaving them out would bias survival. {cure}"
            )


def _key(cell: object) -> str:
    """Without the punctuation inside words. A sign stays: -1 is not 1."""
    return re.sub(r"[_/\[\]()]|(?<=[^\W\d])-(?=\w)", "", value_key(cell))


def _happened(cells: pd.Series, event_value: object | None) -> pd.Series:
    """cBioPortal's "1:DECEASED" goes by its code, and may be named by either part."""
    is_sign = cells.isin(["+", "-"]) & (cells == "+").any()
    keys = cells[is_sign | ~are_unknown(cells)].map(_key)
    parts = {key: {key, *key.split(":")} for key in keys.unique()}
    if event_value is not None:
        whole = [] if _key(event_value) in parts else str(event_value).split(",")
        wanted = {_key(each): each for each in whole or [str(event_value)]}
        for key, name in wanted.items():
            if not any(key in each for each in parts.values()):
                raise unknown(f"value in column {cells.name!r} named", name, cells[keys.index].unique())
        found = {key: bool(each & set(wanted)) for key, each in parts.items()}
    else:
        # Under a name such as relapse_free, only a word beside a code shows which way the codes run.
        is_spelt_out = any(each & (_EVENTS | _CENSORED) and each & (_YES | _NO) for each in parts.values())
        yes, no = (_YES, _NO) if is_spelt_out or not may_be_reversed(cells.name) else (set(), set())
        meanings = {
            key: (bool(each & (yes | _EVENTS)), bool(each & (no | _CENSORED))) for key, each in parts.items()
        }
        if any(event == censored for event, censored in meanings.values()):
            raise InputError(
                f"Column {cells.name!r} holds {some(sorted(cells[keys.index].unique()), 8)}, which could be read in more than "
                "one way. Name the value that means that the event happened, with --event-value."
            )
        found = {key: event for key, (event, _) in meanings.items()}
    happened = keys.map(found).astype(bool)
    kinds = (some(sorted(cells[keys.index][rows].unique())) or "nothing" for rows in (happened, ~happened))
    note("In column {!r}, {} is an event, and {} is censored.".format(cells.name, *kinds), METHODS)
    return happened
