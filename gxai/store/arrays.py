"""Findings, concept banks and finished jobs as files of arrays, which load without pickle."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, fields
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from gxai.analysis.findings import Findings
from gxai.concepts.dictionary import KINDS
from gxai.concepts.kept import Banks, Kept, Search
from gxai.core.gene_sets import GeneSets
from gxai.io.files import write_arrays, write_json

_UNITS = ("gene", "edge")


def save_findings(path: Path, findings: Findings) -> None:
    arrays = {name: getattr(findings, name) for name in ("samples", "scores", "resemblance")}
    arrays |= {f"{unit}_prototype": each for unit, each in findings.prototype.items()}
    arrays |= {f"{unit}_keys": each for unit, each in findings.keys.items()}
    write_arrays(path, arrays)


def load_findings(path: Path) -> Findings:
    with np.load(path) as saved:
        prototype = {unit: saved[f"{unit}_prototype"] for unit in _UNITS if f"{unit}_prototype" in saved}
        keys = {unit: saved[f"{unit}_keys"] for unit in prototype}
        return Findings(saved["samples"], saved["scores"], saved["resemblance"], prototype, keys)


def save_banks(path: Callable[[str], Path], stem: str, banks: Banks) -> None:
    arrays: dict[str, np.ndarray] = {}
    for output, (dictionary, concepts, rows) in banks.by_output.items():
        parts = vars(dictionary) | {
            "concepts": concepts,
            "rows": rows,
            "kind": np.array(type(dictionary).__name__),
        }
        arrays |= {f"{output}.{name}": array for name, array in parts.items()}
    write_arrays(path(f"{stem}.npz"), arrays)
    write_json(
        path(f"{stem}.json"),
        {"search": asdict(banks.search), "segments": banks.segments and dict(banks.segments)},
    )


def load_banks(read: Callable[[str], bytes], stem: str) -> Banks:
    about, kept = json.loads(read(f"{stem}.json")), {}
    with np.load(BytesIO(read(f"{stem}.npz"))) as saved:
        for output in (name.removesuffix(".kind") for name in saved if name.endswith(".kind")):
            kind, concepts = KINDS[str(saved[f"{output}.kind"])], saved[f"{output}.concepts"]
            dictionary = kind(**{field.name: saved[f"{output}.{field.name}"] for field in fields(kind)})
            kept[int(output)] = Kept(dictionary, concepts, saved[f"{output}.rows"])
    return Banks(Search(**about["search"]), about["segments"] and GeneSets(about["segments"]), kept)


class JobFolder:
    """A file's name follows from the job and from the run's data, so a job on other data is never taken for it."""

    def __init__(self, folder: Path, files: Mapping[str, Any]) -> None:
        self._folder = folder / "jobs"
        self._data = {
            name: each for name, each in files.items() if name.startswith("data/") and "levels" not in name
        }

    def _path(self, key: str) -> Path:
        digest = hashlib.sha256(json.dumps([self._data, key], sort_keys=True).encode())
        return self._folder / f"{digest.hexdigest()[:24]}.npz"

    def __contains__(self, key: str) -> bool:
        try:
            with ZipFile(self._path(key)) as file:
                return file.testzip() is None
        except (OSError, BadZipFile):
            return False

    def __getitem__(self, key: str) -> Mapping[str, np.ndarray]:
        return np.load(BytesIO(self._path(key).read_bytes()))

    def __setitem__(self, key: str, arrays: dict[str, np.ndarray]) -> None:
        write_arrays(self._path(key), arrays)
