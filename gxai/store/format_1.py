"""Format 1 has no list of its files, so its parts are checked against each other."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open

from gxai.analysis.settings import suitable
from gxai.io.files import read_json
from gxai.store.tables import read_table

_ALWAYS = "performance predictions classes metrics genes edges pathways subtypes recovery curves methods"
_VALIDATED = [
    "validation.json",
    "data/levels.json",
    *(f"tables/{n}.tsv" for n in ("controls", "covariates", "checks", "removal")),
]
_CONCEPTS = [f"tables/concept{name}.tsv" for name in ("s", "_samples", "_genes", "_pathways", "_quality")]
_NOTED = {"gene_sets": "Gene sets:", "pathways": "Pathways:", "network": "Network:"}
_MOST_EDGES, _CURVE_POINTS = 50_000, 101


def damage(folder: Path, manifest: dict[str, Any], present: list[str]) -> dict[str, str]:
    """Each damaged file, with what is wrong."""
    found: dict[str, str] = {}

    def read(name: str, reader: Callable[[Path], Any]) -> Any:
        try:
            return reader(folder / name)
        except (OSError, ValueError, EOFError, KeyError, BadZipFile, SafetensorError):
            found[name] = "cannot be read" if name in present else "is missing"

    options, notes = manifest["options"], manifest["notes"]
    parts = [
        "genes",
        "samples",
        *(role for role in ("gene_sets", "network", "truth") if role in manifest["inputs"]),
    ]
    parts += [role for role, start in _NOTED.items() if any(note.startswith(start) for note in notes)]
    parts += ["gene_map"] * ("gene_map" in manifest["inputs"])
    needed = ["data/expression.npy", *(f"data/{name}.json" for name in parts)]
    needed += [f"tables/{name}.tsv" for name in _ALWAYS.split()]
    for model in options["models"]:
        folders = (f"models/{model}/{fold}" for fold in range(options["folds"] or 1))
        needed += [
            f"{each}/{name}" for each in folders for name in ("classifier.json", "weights.safetensors")
        ]
    for together in (_VALIDATED, _CONCEPTS):
        needed += together * bool(set(together) & set(present))
    content = {
        name: read(name, _READERS[Path(name).suffix])
        for name in {*needed, *present}
        if Path(name).suffix in _READERS
    }
    if found:
        return found
    tables = {Path(name).stem: each for name, each in content.items() if name.startswith("tables/")}
    needed = ["data/truth.json"] * bool(len(tables["recovery"]))
    for bank in tables.get("concepts", pd.DataFrame()).to_dict("records"):
        needed += [
            "concepts/{model}.{method}.{dictionary}.".format(**bank) + suffix for suffix in ("json", "npz")
        ]
    samples, models = content["data/samples.json"], options["models"]
    classes = sorted(set(samples["labels"]))
    counts = Counter(
        performance=len(models),
        predictions=len(models) * len(samples["ids"]),
        classes=len(models) * len(classes),
    )
    counts["methods"] = sum(len(suitable(options["methods"], model)) for model in models)
    n_subtypes, measured = tables["subtypes"].groupby(["model", "method", "class"])["subtype"].max(), set()
    for model, label in tables["classes"].query("n_explained > 0")[["model", "class"]].to_numpy():
        for method in suitable(options["methods"], model):
            needed.append(name := f"scores/{model}/{method}/{classes.index(label)}.npz")
            sizes, n_groups = content.get(name, Counter()), 1 + n_subtypes.get((model, method, label), 0)
            counts["subtypes"] += sizes["samples"]
            for unit, most in (("gene", np.inf), ("edge", _MOST_EDGES), ("pathway", np.inf)):
                counts[f"{unit}s"] += n_groups * min(most, sizes[f"{unit}_keys"])
            for unit in ("gene", "edge")[: (1 + bool(sizes["edge_keys"])) * (label != options["reference"])]:
                counts["curves"] += _CURVE_POINTS
                measured.add((model, method, unit))
    if found := {name: "is missing" for name in needed if name not in present}:
        return found
    counts["metrics"] = 6 * len(measured) + tables["metrics"]["metric"].isin(["fa", "ea"]).sum()
    wrong = [name for name in counts if len(tables[name]) != counts[name]]
    wrong = [name for name in wrong if name in ("classes", "subtypes")][
        :1
    ] or wrong  # the other counts rest on these
    return {f"tables/{name}.tsv": f"has {len(tables[name]):,} rows of {counts[name]:,}" for name in wrong}


def _whole_table(path: Path) -> pd.DataFrame:
    if not path.read_bytes().endswith(b"\n"):
        raise EOFError
    return read_table(path)


def _lengths(path: Path) -> Counter[str]:
    with np.load(path) as arrays:
        return Counter(
            {name: len(arrays[name]) for name in arrays if name == "samples" or name.endswith("_keys")}
        )


_READERS: dict[str, Callable[[Path], Any]] = {
    ".json": read_json,
    ".tsv": _whole_table,
    ".npz": _lengths,
    ".npy": lambda path: np.load(path, mmap_mode="r"),
    ".safetensors": lambda path: safe_open(path, "numpy").keys(),
}
