"""Matching the expression data's samples with the rows of a label table."""

import re
from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.io.samples.barcodes import barcode_finder, is_patient_barcode
from gxai.io.samples.labels import LabelTable
from gxai.io.text.names import file_stem, file_stems

_ID_NAME = re.compile(r"sample|patient|(\b|_)id\b", re.IGNORECASE)
_PUNCTUATION = str.maketrans("-_ :", "....")


def _plain(name: str) -> str:
    """An id as R writes a column's name, with dots for dashes and spaces."""
    return name.casefold().translate(_PUNCTUATION)


def _unique_positions(keys: Iterable[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for at, key in enumerate(keys):
        positions[key] = [] if key in positions else [at]
    return positions


def _rules(samples: list[str]) -> Iterator[Callable[[str], list[int]]]:
    """From an id to its samples' positions: as written, and then ever more loosely. Each is prepared only when it is needed."""
    exact = {name: [at] for at, name in enumerate(samples)}
    folded = _unique_positions(map(str.casefold, samples))
    yield lambda name: exact.get(name) or folded.get(name.casefold(), [])
    plain = _unique_positions(map(_plain, samples))
    # R also puts an X before a digit.
    plain = {key[1:]: plain[key] for key in plain if key[:1] == "x" and key[1:2].isdigit()} | plain
    yield lambda name: plain.get(_plain(name), [])
    stems = _unique_positions(map(_plain, file_stems(samples)))
    yield lambda name: stems.get(_plain(file_stem(name)), [])
    yield barcode_finder(samples)


def find_samples(samples: Iterable[str], columns: pd.DataFrame) -> dict[int, dict[str, list[int]]]:
    """For each column, the positions of the samples that each of its ids names, by the first rule that is unambiguous.

    An id that names none is absent.
    """
    found: dict[int, dict[str, list[int]]] = {column: {} for column in columns}
    left = {column: list(filter(None, dict.fromkeys(ids))) for column, ids in columns.items()}
    for rule in _rules(list(samples)):
        for column, own in found.items():
            taken = {at for positions in own.values() for at in positions}
            for name in left[column]:
                if positions := [at for at in rule(name) if at not in taken]:
                    own[name] = positions
            left[column] = [name for name in left[column] if name not in own]
        if not any(left.values()):
            break
    return found


def best_id_column(table: LabelTable, ids: pd.Index) -> tuple[float, int]:
    """The share of `ids` in the column that has most of them, and that column's position."""
    found = find_samples(ids, table.cells)
    shares = [_share(found[at], table.cells[at], ids, name) for at, name in enumerate(table.names)]
    best = max(shares)
    tied = [at for at, share in enumerate(shares) if share == best]
    # An unnamed column beside a named one holds row numbers.
    tied = [at for at in tied if table.names[at]] or tied
    by_row = [[found[at].get(name) for name in table.cells[at]] for at in tied if best]
    if any(rows != by_row[0] for rows in by_row):
        raise InputError(
            f"Columns {some(table.names[at] for at in tied)} of {table.source} match the samples equally "
            "well, but in different rows. Remove all but the one that holds each row's own sample id."
        )
    return best, tied[0]


def _share(found: dict[str, list[int]], column: pd.Series, ids: pd.Index, name: str) -> float:
    if not found:
        return 0.0
    # A column that names the very samples beats one that names only their patients.
    weights = {
        ids[at]: 1.0 if is_patient_barcode(wanted) == is_patient_barcode(ids[at]) else 0.4
        for wanted, positions in found.items()
        for at in positions
    }
    share = sum(weights.values()) / ids.nunique()
    # Ages meet numeric gene ids by chance, and classes may be named after genes.
    is_chance = share < 0.5 and (all(map(str.isdigit, weights)) or all(map(str.isdigit, found)))
    is_classes = share < 0.5 and 2 * len(found) <= column.isin(found).sum()
    return 0.0 if (is_chance or is_classes) and not _ID_NAME.search(name) else share
