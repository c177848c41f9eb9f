"""Matching the expression data's samples with the rows of a label table."""

import re
from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.io.samples.barcodes import Barcodes, is_patient_barcode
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


class SampleFinder:
    """Finds ids among samples: as written, else by ever looser rules, each only where it is unambiguous."""

    def __init__(self, samples: pd.Index) -> None:
        self._samples = samples.tolist()
        self._exact = {name: [at] for at, name in enumerate(self._samples)}

    def find(self, wanted: Iterable[str]) -> dict[str, list[int]]:
        """The positions of the samples that each id names. An id that names none is absent."""
        found: dict[str, list[int]] = {}
        left = list(filter(None, dict.fromkeys(wanted)))
        for rule in (self._by_name, self._by_plain_name, self._by_file_name, self._by_barcode):
            taken = {at for positions in found.values() for at in positions}
            for name in left:
                if positions := [at for at in rule(name) if at not in taken]:
                    found[name] = positions
            left = [name for name in left if name not in found]
        return found

    def _by_name(self, name: str) -> list[int]:
        return self._exact.get(name) or self._folded.get(name.casefold(), [])

    def _by_plain_name(self, name: str) -> list[int]:
        # R also puts an X before a digit.
        prefix = "x" if name[0].isdigit() and _plain(name) not in self._plain else ""
        return self._plain.get(prefix + _plain(name), [])

    def _by_file_name(self, name: str) -> list[int]:
        return self._stems.get(_plain(file_stem(name)), [])

    def _by_barcode(self, name: str) -> list[int]:
        return self._barcodes.find(name)

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        return _unique_positions(map(str.casefold, self._samples))

    @cached_property
    def _plain(self) -> dict[str, list[int]]:
        return _unique_positions(map(_plain, self._samples))

    @cached_property
    def _stems(self) -> dict[str, list[int]]:
        return _unique_positions(map(_plain, file_stems(self._samples)))

    @cached_property
    def _barcodes(self) -> Barcodes:
        return Barcodes(self._samples)


def best_id_column(table: LabelTable, ids: pd.Index) -> tuple[float, int]:
    """The share of `ids` in the column that has most of them, and that column's position."""
    finder = SampleFinder(ids)
    found = [finder.find(table.cells[at]) for at in table.cells]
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


def check_unique(samples: pd.Index, source: str) -> None:
    """Refuse repeated sample ids."""
    if not samples.is_unique:
        raise InputError(
            f"Sample ids are repeated in {source}: {some(samples[samples.duplicated()].unique())}. "
            "Give each sample its own id, or remove the copies."
        )
