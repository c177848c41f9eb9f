"""TCGA barcodes, which name a patient, then a sample, a vial and so on, and are cut at any of these."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

_BARCODE = re.compile(r"tcga[-._]([a-z\d]{2})[-._]([a-z\d]{4})(?:[-._](\d\d.*))?")
_PATIENT = re.compile(
    r"(tcga[-._]\w\w[-._][a-z\d]{4}|target[-._]\d\d[-._][a-z\d]{6}|gtex[-._][a-z\d]{4,5})(?![a-z\d])",
    re.IGNORECASE,
)


def _parts(name: str) -> tuple[str, str] | None:
    """The patient, and what follows, which starts with the sample type: 01 to 09 for tumours."""
    found = _BARCODE.fullmatch(name.casefold())
    return found and (found[1] + found[2], re.sub(r"[-._]", ".", found[3] or ""))


def patient_in(name: str) -> str:
    """The patient's part of a barcode of TCGA, TARGET or GTEx, or "" for another name."""
    found = _PATIENT.match(name)
    return re.sub("[._]", "-", found[0].upper()) if found else ""


def is_patient_barcode(name: str) -> bool:
    parts = _parts(name)
    return parts is not None and not parts[1]


def barcode_finder(samples: Iterable[str]) -> Callable[[str], list[int]]:
    """From a barcode, which may be longer or shorter than theirs, to the samples' positions, if they are all of one type."""
    of_patient = defaultdict(list)
    for at, name in enumerate(samples):
        if parts := _parts(name):
            of_patient[parts[0]].append((at, parts[1]))

    def find(name: str) -> list[int]:
        patient, rest = _parts(name) or ("", "")
        found = {at: other for at, other in of_patient.get(patient, ()) if _agree(rest, other)}
        return list(found) if len({other[:2] for other in found.values()}) == 1 else []

    return find


def _agree(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    # A patient's label, such as a subtype or a stage, is not true of their normal tissue.
    return longer.startswith(shorter or "0")
