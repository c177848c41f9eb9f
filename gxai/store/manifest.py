"""The manifest: what a run was made from, and what it holds."""

from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any, Literal

from gxai.analysis.settings import Settings
from gxai.attribute.registry import METHODS
from gxai.core.errors import InputError
from gxai.core.messages import Message, notes_of, warnings_of
from gxai.core.version import VERSION
from gxai.io.files import WRITTEN, fingerprint, read_json
from gxai.models.recipes import RECIPES
from gxai.models.registry import MODELS
from gxai.store import format_2
from gxai.store.shapes import Misshapen, check, check_record, shape_of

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
_FIRST_KEYS = {
    "versions": dict,
    "options": dict,
    "inputs": dict,
    "notes": list[str],
    "warnings": list[str],
}
# The settings that each format added, and that all of its runs have. A run of today's has every one.
_SETTINGS_SINCE = {
    1: "models methods recipe reference scale search coexpression graph min_score folds seed device method_options",
    2: "training method_defaults holdout adjust",
    3: "design test numeric categorical where min_set_size max_set_size rounds",
}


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
    try:
        check_record(manifest, {"format_version": int}, "")
        if (number := manifest["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{folder} has run format {number!r}, and this gxai reads formats up to {FORMAT_VERSION}. Upgrade gxai."
            )
        check_record(manifest, _FIRST_KEYS, "")
        _check_options(manifest["options"], number)
        _check_contents(_completed(manifest, number, folder))
    except Misshapen as fault:
        raise InputError(
            f"The run in {folder} is damaged: {MANIFEST} {fault}. Copy it again, or run it again."
        ) from None
    return manifest


def _check_options(options: dict[str, Any], number: int) -> None:
    is_current = number == FORMAT_VERSION
    older = [name for since, names in _SETTINGS_SINCE.items() if since <= number for name in names.split()]
    check_record(options, shape_of(Settings), "options", None if is_current else older)
    if not set(options["models"]) <= set(MODELS):
        raise Misshapen(f"has a wrong value for 'options.models': {options['models']!r}")
    if options["recipe"] not in RECIPES:
        raise Misshapen(f"has a wrong value for 'options.recipe': {options['recipe']!r}")
    if is_current and options["models"]:
        check_record(options["method_defaults"], dict.fromkeys(METHODS, dict), "options.method_defaults")
    for key, required in (("method_defaults", None if is_current else ()), ("method_options", ())):
        for name in METHODS.keys() & options.get(key, {}):
            shape = shape_of(METHODS[name]) | {"rollup": str}
            shape |= {"unit": str} if key == "method_options" else {}
            check_record(options[key][name], shape, f"options.{key}.{name}", required)


def _check_contents(manifest: dict[str, Any]) -> None:
    check_record(manifest, {"kind": Literal["cohort", "experiment", "results"], "messages": list}, "")
    check_record(manifest["versions"], dict.fromkeys(["gxai", *manifest["versions"]], str), "versions")
    for at, message in enumerate(manifest["messages"]):
        check(message, dict.fromkeys(Message._fields, str), f"messages.{at}")
    for role, file in manifest["inputs"].items():
        check(file, {"name": str, "sha256": str}, f"inputs.{role}")
    if manifest["format_version"] > 1:
        check_record(manifest, {"files": dict}, "")
        data = (
            []
            if manifest["kind"] == RESULTS
            else ["data/genes.json", "data/samples.json", "data/expression.npy"]
        )
        shape = {name: {"bytes": int, "sha256": str} for name in [*data, *manifest["files"]]}
        check_record(manifest["files"], shape, "files")
    if manifest["format_version"] > 3:
        check_record(manifest, {"n_files": int}, "")
        if len(manifest["files"]) != manifest["n_files"]:
            raise Misshapen(f"lists {len(manifest['files']):,} files, not {manifest['n_files']:,}")


def _completed(manifest: dict[str, Any], number: int, folder: Path) -> dict[str, Any]:
    if number == 1:
        then, options = read_json(Path(__file__).with_name("format_1_defaults.json")), manifest["options"]
        training = then["training"] | then["recipes"][options["recipe"]]
        then["options"]["method_defaults"]["ig"]["steps"] = training["ig_steps"]
        options |= then["options"] | {"training": training}
    if number <= 2:
        manifest["kind"] = COHORT
        manifest["messages"] = format_2.messages(manifest["notes"], manifest["warnings"])
        manifest["options"]["training"] |= {"normalise": "total", "limits": False, "posterior": False}
        manifest["options"]["method_defaults"].setdefault("gnnexplainer", {})["tolerance"] = None
        manifest["options"] |= format_2.covariate_kinds(folder, manifest["options"].get("adjust", []))
    if number <= 3 and (models := manifest["options"]["models"]):
        with suppress(OSError, ValueError, KeyError):  # whoever reads the model names the damage
            if read_json(folder / "models" / models[0] / "0" / "classifier.json")["scale"] != "counts":
                manifest["options"]["training"]["normalise"] = "none"
        defaults = manifest["options"]["method_defaults"]
        for name, kind in METHODS.items():
            defaults[name] = asdict(kind()) | {"rollup": "mean"} | defaults.get(name, {})
    return manifest


def settings_of(manifest: dict[str, Any]) -> Settings:
    """On the CPU, as this machine may have no GPU."""
    return Settings(**manifest["options"] | {"device": "cpu"})


def options_of(settings: Settings, manifest: dict[str, Any]) -> dict[str, Any]:
    """The device stays the one that trained the models."""
    return asdict(settings) | {"device": manifest["options"].get("device", settings.device)}


def file_record(path: Path) -> dict[str, Any]:
    return {"bytes": path.stat().st_size, "sha256": fingerprint(path)["sha256"]}
