"""A study's data and prior knowledge in the run folder, so that the input files are needed no more."""

from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd

from gxai.core.dataset import Dataset
from gxai.core.gene_sets import GeneSets
from gxai.core.version import VERSION
from gxai.evaluate.performance import AT_CHANCE
from gxai.io.files import fingerprint, read_json, write_json
from gxai.study.folder import FORMAT, FORMAT_VERSION, MANIFEST
from gxai.study.study import Settings, Study

_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "torch", "torch-geometric")


def save_study(folder: Path, study: Study, folds: np.ndarray) -> None:
    data = study.data
    parts = {
        "genes": data.frame.columns.tolist(),
        "samples": {
            "ids": data.frame.index.tolist(),
            "labels": study.labels.tolist(),
            "groups": None if data.groups is None else data.groups.tolist(),
            "folds": folds.tolist(),
        },
        "covariates": None if data.covariates is None else data.covariates.to_dict("list"),
        "layer": data._source and data._source.layer,
        "gene_map": data._source and data._source.gene_map and dict(data._source.gene_map),
        "gene_sets": study.gene_sets and dict(study.gene_sets),
        "pathways": study.pathways and dict(study.pathways),
        "network": None if study.network is None else study.network.to_dict("list"),
    }
    for name, content in parts.items():
        if content:
            write_json(folder / "data" / f"{name}.json", content)
    np.save(folder / "data" / "expression.npy", np.ascontiguousarray(data.frame, np.float32))


def read_part(folder: Path, name: str) -> Any:
    """One of the run's optional JSON files, or None."""
    path = folder / "data" / f"{name}.json"
    return read_json(path) if path.exists() else None


def load_study(folder: Path, options: dict[str, Any]) -> tuple[Study, np.ndarray]:
    """The study and its folds. Expression values stay on disk until they are used."""
    samples = read_json(folder / "data" / "samples.json")
    values = np.load(folder / "data" / "expression.npy", mmap_mode="r")
    frame = pd.DataFrame(values, samples["ids"], read_json(folder / "data" / "genes.json"), copy=False)
    labels, groups = (
        samples[name] and pd.Series(samples[name], frame.index) for name in ("labels", "groups")
    )
    covariates, gene_sets, network, pathways = (
        read_part(folder, name) for name in ("covariates", "gene_sets", "network", "pathways")
    )
    study = Study(
        Dataset(
            frame, labels, groups, options["scale"], covariates and pd.DataFrame(covariates, frame.index)
        ),
        Settings(**options),
        gene_sets and GeneSets(gene_sets),
        network and pd.DataFrame(network),
        pathways and GeneSets(pathways),
    )
    return study.on("cpu"), np.array(samples["folds"])  # this machine may have no GPU


def warnings_of(messages: dict[str, str]) -> list[str]:
    """A model that is no better than chance comes first, since nothing else about it matters."""
    warnings = [message for message, kind in messages.items() if kind == "warning"]
    return sorted(warnings, key=lambda message: AT_CHANCE not in message)


def write_manifest(
    folder: Path, settings: Settings, files: dict[str, Path], messages: dict[str, str]
) -> None:
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "versions": {"gxai": VERSION, "python": python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "options": asdict(settings),
        "inputs": {role: fingerprint(path) for role, path in files.items()},
        "notes": [message for message, kind in messages.items() if kind == "note"],
        "warnings": warnings_of(messages),
    }
    write_json(folder / MANIFEST, manifest, indent=2)
