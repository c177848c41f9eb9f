"""The manifest: what a run was made from, and what it holds."""

from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from gxai.analysis.settings import Settings
from gxai.core.errors import InputError
from gxai.core.messages import Message, notes_of, warnings_of
from gxai.core.version import VERSION
from gxai.io.files import fingerprint, read_json
from gxai.models.recipes import TrainingRecipe
from gxai.store import format_2

FORMAT, FORMAT_VERSION = "gxai-run", 4
MANIFEST, VALIDATION, REPORT = "manifest.json", "validation.json", "report.html"
# A run's kind says what leads it: its models; what differs in its samples; or another tool's results.
COHORT, EXPERIMENT, RESULTS = "cohort", "experiment", "results"
# Later commands read these, so the manifest lists their files.
RECORDED = ("data", "models", "scores", "tables", "concepts", VALIDATION)
# Anything else in the folder is the user's, and is left alone.
OWN_ENTRIES = (MANIFEST, *RECORDED, "prototypes", "figures", REPORT, "jobs", "export")
_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "torch", "torch-geometric")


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


def read_manifest(folder: Path) -> dict[str, Any]:
    """With every setting that an older format left unsaid, at the value that it had then."""
    if not is_run(folder):
        state = "is a damaged run" if (folder / "data" / "samples.json").exists() else "is not a gxai run"
        raise InputError(f"{folder} {state}: it has no valid {MANIFEST}. Give the --out of a `gxai run`.")
    manifest = read_json(folder / MANIFEST)
    if (number := manifest.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{folder} has run format {number!r}, and this gxai reads formats up to {FORMAT_VERSION}. Upgrade gxai."
        )
    if number == 1:
        then, options = read_json(Path(__file__).with_name("format_1_defaults.json")), manifest["options"]
        training = then["training"] | then["recipes"][options["recipe"]]
        then["options"]["method_defaults"]["ig"]["steps"] = training["ig_steps"]
        options |= then["options"] | {"training": training}
    if number <= 2:
        manifest["kind"] = COHORT
        manifest["messages"] = format_2.messages(manifest["notes"], manifest["warnings"])
        manifest["options"]["training"] |= {"normalise": "total", "limits": False, "posterior": False}
        manifest["options"]["method_defaults"]["gnnexplainer"]["tolerance"] = None
        manifest["options"] |= format_2.covariate_kinds(folder, manifest["options"].get("adjust", []))
    return manifest


def settings_of(manifest: dict[str, Any]) -> Settings:
    """On the CPU, as this machine may have no GPU."""
    saved = manifest["options"]["training"].items()
    training: dict[str, Any] = {name: tuple(each) if isinstance(each, list) else each for name, each in saved}
    return Settings(**manifest["options"] | {"training": TrainingRecipe(**training), "device": "cpu"})


def options_of(settings: Settings, manifest: dict[str, Any]) -> dict[str, Any]:
    """The device stays the one that trained the models."""
    return asdict(settings) | {"device": manifest["options"].get("device", settings.device)}


def file_record(path: Path) -> dict[str, Any]:
    return {"bytes": path.stat().st_size, "sha256": fingerprint(path)["sha256"]}
