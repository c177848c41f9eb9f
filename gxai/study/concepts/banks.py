"""Concept banks in the run folder: one file of arrays per model, method and dictionary."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np

from gxai.attribute.baselines import default_baseline
from gxai.concepts.bank import Bank, Context
from gxai.concepts.dictionary import KINDS
from gxai.concepts.discovery import BANKS, Search
from gxai.concepts.layers import Split
from gxai.core.gene_sets import GeneSets
from gxai.io.files import read_json, write_arrays, write_json
from gxai.models.classifier import Classifier
from gxai.probes.pathway_units import PathwayUnits
from gxai.study.run import Run


def context_of(
    model: Classifier, search: Search, segments: GeneSets | None, target: int, reference: str | None
) -> Context:
    units = None if segments is None else PathwayUnits(segments, model.genes_)
    split = Split.at(model.network_, len(model.genes_), search.layer)
    return Context(split, default_baseline(model, target, reference).mean, units)


def save_banks(
    folder: Path, model: str, search: Search, segments: GeneSets | None, banks: dict[int, Bank]
) -> None:
    """`banks` has a bank for each class's position."""
    path = folder / "concepts" / f"{model}.{search.method}.{search.dictionary}.json"
    arrays: dict[str, np.ndarray] = {}
    for target, bank in banks.items():
        parts = vars(bank.dictionary) | {
            "concepts": bank.concepts,
            "kind": np.array(type(bank.dictionary).__name__),
        }
        arrays |= {f"{target}.{name}": array for name, array in parts.items()}
    write_arrays(path.with_suffix(".npz"), arrays)
    write_json(path, {"search": asdict(search), "segments": segments and dict(segments)})


def load_banks(run: Run, model: Classifier, target: int) -> Iterator[tuple[Search, Bank]]:
    """Every bank that the run has for this model and class."""
    for path in sorted((run.path / "concepts").glob(f"{model._name}.*.json")):
        with run._reading(), np.load(path.with_suffix(".npz")) as arrays:
            if f"{target}.kind" not in arrays:
                continue
            saved, kind = read_json(path), KINDS[str(arrays[f"{target}.kind"])]
            search, segments = Search(**saved["search"]), saved["segments"] and GeneSets(saved["segments"])
            dictionary = kind(**{field.name: arrays[f"{target}.{field.name}"] for field in fields(kind)})
            context = context_of(model, search, segments, target, run._study.settings.reference)
            bank = BANKS[search.method](context, dictionary, arrays[f"{target}.concepts"])
        yield search, bank
