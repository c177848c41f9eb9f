"""The manifest: what a run was made from, and what it holds."""

import re
from dataclasses import asdict, fields
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any, Literal, get_type_hints

from gxai.analysis.settings import Settings
from gxai.attribute.registry import METHODS
from gxai.core.messages import Message, notes_of, warnings_of
from gxai.core.version import VERSION
from gxai.io.files import WRITTEN, fingerprint, read_json
from gxai.models.recipes import RECIPES
from gxai.models.registry import MODELS, OWN_NAME, Model
from gxai.store.shapes import Misshapen, check

FORMAT, FORMAT_VERSION = "gxai-run", 4
MANIFEST, VALIDATION, REPORT = "manifest.json", "validation.json", "report.html"
KEY = "sample_codes.tsv"
# A run's kind says what leads it: its models; what differs in its samples; or another tool's results.
COHORT, EXPERIMENT, RESULTS = "cohort", "experiment", "results"
# Later commands read these, so the manifest lists their files.
RECORDED = ("data", "models", "scores", "tables", "concepts", VALIDATION)
# gxai writes nowhere else in the folder.
OWN_ENTRIES = (MANIFEST, *RECORDED, "prototypes", "figures", REPORT, KEY, WRITTEN, "jobs", "export")
_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "torch", "torch-geometric")
_SHAPE = {
    "format": str,
    "format_version": int,
    "kind": Literal["cohort", "experiment", "results"],
    "versions": dict[str, str],
    "options": get_type_hints(Settings),
    "inputs": dict,
    "notes": list[str],
    "warnings": list[str],
    "messages": list,
    "files": dict,
    "n_files": int,
}
_TRAITS = {name: kind for name, kind in get_type_hints(Model).items() if name not in ("short", "estimator")}


def is_run(folder: Path) -> bool:
    try:
        return read_json(folder / MANIFEST)["format"] == FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        return False


def new_manifest(files: dict[str, Path], messages: list[Message], kind: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "versions": {"gxai": VERSION, "python": python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "options": {},
        "inputs": {role: fingerprint(path) for role, path in files.items()},
        **said(messages),
        "files": {},
    }


def said(messages: list[Message]) -> dict[str, Any]:
    return {
        "notes": notes_of(messages),
        "warnings": warnings_of(messages),
        "messages": [each._asdict() for each in messages],
    }


def check_manifest(manifest: dict[str, Any]) -> None:
    check(manifest, _SHAPE)
    check(manifest["versions"].get("gxai"), str, "versions.gxai")
    for at, message in enumerate(manifest["messages"]):
        check(message, dict.fromkeys(Message._fields, str), f"messages.{at}")
    for key, shape in (("inputs", {"name": str, "sha256": str}), ("files", {"bytes": int, "sha256": str})):
        check(manifest[key], dict.fromkeys(manifest[key], shape), key)
    if manifest["kind"] != RESULTS and not {"data/genes.json", "data/samples.json"} <= set(manifest["files"]):
        raise Misshapen("does not list the run's genes and samples")
    if len(manifest["files"]) != manifest["n_files"]:
        raise Misshapen(f"lists {len(manifest['files']):,} files, not {manifest['n_files']:,}")
    options = manifest["options"]
    check(options["own"], dict.fromkeys(options["own"], _TRAITS), "options.own")
    own = [name for name in options["own"] if re.fullmatch(OWN_NAME, name)]
    if not set(options["models"]) <= {*MODELS, *own} or options["recipe"] not in RECIPES:
        raise Misshapen("has an unknown name in 'options.models' or 'options.recipe'")
    shapes = {name: _method_shape(kind) for name, kind in METHODS.items()}
    if options["models"]:
        check(options["method_defaults"], shapes, "options.method_defaults")
    for name in METHODS.keys() & options["method_options"]:
        for key, value in options["method_options"][name].items():
            check(value, shapes[name].get(key, str), f"options.method_options.{name}.{key}")


def _method_shape(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)} | {"rollup": str}


def settings_of(manifest: dict[str, Any]) -> Settings:
    """On the CPU, as this machine may have no GPU."""
    return Settings(**manifest["options"] | {"device": "cpu"})


def options_of(settings: Settings, manifest: dict[str, Any]) -> dict[str, Any]:
    """The device stays the one that trained the models."""
    return asdict(settings) | {"device": manifest["options"].get("device", settings.device)}


def file_record(path: Path) -> dict[str, Any]:
    return {"bytes": path.stat().st_size, "sha256": fingerprint(path)["sha256"]}
