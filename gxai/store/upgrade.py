"""All that gxai knows of run formats 1 to 3."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save

from gxai.analysis.settings import USUAL_HOLDOUT, Settings
from gxai.analysis.tables import COLUMNS, EVIDENCE
from gxai.attribute.registry import METHODS
from gxai.core import messages
from gxai.io.files import matching, read_json
from gxai.models.recipes import PAPER_IG_STEPS
from gxai.store.manifest import COHORT, FORMAT_VERSION, REPORT, VALIDATION, file_record
from gxai.store.shapes import Misshapen

_FORMAT_1_DATA = "genes samples covariates gene_map gene_sets pathways network truth levels"
_FORMAT_1_FILES = [
    *(VALIDATION, "data/expression.npy", "scores/*/*/*.npz", "concepts/*.*.*.json", "concepts/*.*.*.npz"),
    *(f"models/*/*/{name}" for name in ("classifier.json", "weights.safetensors")),
    *(f"data/{name}.json" for name in _FORMAT_1_DATA.split()),
    *(f"tables/{name}.tsv" for name in COLUMNS),
]
_OUTPUTS = [REPORT, "figures/.written", "export/scores.h5ad", "export/results.xlsx", "export/signature.xlsx"]
_BY_MODEL = "prototypes/{}.*.graphml export/graphml/{}.*.graphml export/rnk/{}.*.rnk export/modules/{}.*.gmt"
_MESSAGE_KINDS = {
    messages.SAMPLES: "Samples:",
    messages.METHODS: "Scale|Genes:|Gene sets|Network|Co-expression|Graph|Interactions|Pathways|Search",
    messages.CHANCE: ".*(no better than chance|too few samples or donors to tell)",
    "ig": "ig:",
    "gnnexplainer": "gnnexplainer:",
}
_CENSORED = "An earlier release could count censored patients among those with an early event, on whom the findings rest."
_CODES = {"batch", "plate", "run", "lane", "chip", "site", "centre", "center", "study", "id", "code"}
_MEASUREMENTS = {"age", "years", "months", "weeks", "days", "score", "count"}


class Upgraded(NamedTuple):
    manifest: dict[str, Any]
    rewritten: Mapping[str, Callable[[Path], bytes]] = {}  # for each file that differs, how to get today's
    outputs: Sequence[str] = ()  # the report, figures and exports that gxai wrote without listing them


def upgrade(folder: Path, manifest: dict[str, Any]) -> Upgraded:
    """The run as today's format has it. The folder stays as it is."""
    if manifest["format_version"] == FORMAT_VERSION:
        return Upgraded(manifest)
    try:
        return _upgraded(folder, manifest)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Misshapen(f"or a file that it needs cannot be read ({type(error).__name__}: {error})") from None


def _upgraded(folder: Path, manifest: dict[str, Any]) -> Upgraded:
    number, options = manifest["format_version"], manifest["options"]
    if number == 1:
        manifest["files"] = {name: file_record(folder / name) for name in matching(folder, _FORMAT_1_FILES)}
        steps = PAPER_IG_STEPS if options["recipe"].startswith("paper") else None
        defaults = {
            "ig": {"steps": steps, "output": "probability"},
            "gnnexplainer": {"steps": 30, "masks": "soft"},
        }
        options |= {"holdout": USUAL_HOLDOUT, "method_defaults": defaults, "training": {}}
    if number == 2 and "event" in (read_json(folder / "data/samples.json").get("outcome") or ()):
        manifest["warnings"].append(_CENSORED)
    if number <= 2:
        manifest |= {"kind": COHORT, "messages": _messages(manifest["notes"], manifest["warnings"])}
        adjust = options.get("adjust", [])
        known = read_json(folder / "data/covariates.json") if adjust else {}
        options["numeric"] = [name for name in adjust if _was_measurement(name, pd.Series(known[name]))]
        options["categorical"] = [name for name in adjust if name not in options["numeric"]]
    manifest |= {"format_version": FORMAT_VERSION, "n_files": len(manifest["files"])}
    manifest["options"] = _options(folder, options)
    rewriters: dict[str, Callable[[Path], bytes]] = {
        "weights.safetensors": _weights,
        "classifier.json": _description,
        "covariates.json": lambda path: _covariates(path, manifest["options"]["numeric"]),
        "samples.json": _samples,
        VALIDATION: _validation,
        **dict.fromkeys(["performance.tsv", "controls.tsv", "cohort_performance.tsv"], _performance),
    }
    rewritten = {name: rewriters[end] for name in manifest["files"] if (end := Path(name).name) in rewriters}
    rewritten |= {name: _banks for name in manifest["files"] if Path(name).match("concepts/*.npz")}
    return Upgraded(manifest, rewritten, _outputs(folder, options["models"]))


def _options(folder: Path, options: dict[str, Any]) -> dict[str, Any]:
    training, models = options.pop("training"), options["models"]
    if training.get("posterior"):  # the default recipe of format 3, whose GNN routed its weights
        options["retired"] = [name for name in models if name == "gnn"]
    elif not options["recipe"].startswith("paper"):
        options |= {"recipe": "default", "retired": list(models)}
    options["normalise"] = training.get("normalise", "total")
    if models:
        if read_json(folder / "models" / models[0] / "0/classifier.json")["scale"] != "counts":
            options["normalise"] = "none"
        for own in [*options["method_defaults"].values(), *options["method_options"].values()]:
            if own.get("rollup") == "size-adjusted":
                own["rollup"] = "ranks"
            if own.get("tolerance") is None:
                own.pop("tolerance", None)
        options["method_defaults"].setdefault("gnnexplainer", {})["max_parts"] = 1
        options["method_defaults"] = {
            name: asdict(kind()) | {"rollup": "mean"} | options["method_defaults"].get(name, {})
            for name, kind in METHODS.items()
        }
    return asdict(Settings(**options))


def _messages(notes: list[str], warnings: list[str]) -> list[dict[str, str]]:
    found = []
    for level, texts in ((messages.NOTE, notes), (messages.WARNING, warnings)):
        for text in texts:
            kinds = (kind for kind, start in _MESSAGE_KINDS.items() if re.match(start, text))
            found.append(messages.Message(level, next(kinds, messages.OTHER), text)._asdict())
    return found


def _was_measurement(name: str, text: pd.Series) -> bool:
    """How format 2 read a covariate. Its saved models are fitted to this rule, so it cannot change."""
    given = pd.to_numeric(text[text != ""].str.replace(",", "."), errors="coerce")
    words = set(re.split(r"[^a-z]+", name.casefold()))
    is_counted = given.min() <= 1 and given.max() < 1.2 * given.nunique() and not words & _MEASUREMENTS
    is_code = (given % 1 == 0).all() and given.nunique() <= len(given) / 3 and (is_counted or words & _CODES)
    return bool(np.isfinite(given).all() and given.nunique() > 10 and not is_code)


def _outputs(folder: Path, models: list[str]) -> list[str]:
    patterns = [each.format(model) for model in (*models, EVIDENCE) for each in _BY_MODEL.split()]
    drawn = folder / "figures/.written"
    lines = drawn.read_text("utf-8").splitlines() if drawn.exists() else []
    return matching(folder, _OUTPUTS + patterns + [f"figures/{line.partition(' ')[0]}.svg" for line in lines])


def _weights(path: Path) -> bytes:
    arrays = load_file(path)
    arrays.pop("preprocessor.reference_size", None)
    for name in ("shares", "reference"):
        if f"preprocessor.{name}" in arrays:
            arrays[f"scaling.{name}"] = arrays.pop(f"preprocessor.{name}")
    if (links := arrays.get("network.graph_layer.interacting")) is not None:
        arrays.setdefault("network.graph_layer.bends", np.zeros(len(links), np.float32))
    return save(arrays)


def _description(path: Path) -> bytes:
    model, arrays = read_json(path), load_file(path.with_name("weights.safetensors"))
    scaling = {"scale": model.pop("scale")}
    if "preprocessor.reference_size" in arrays:
        scaling |= {"method": "tmm", "reference_size": arrays["preprocessor.reference_size"].item()}
    elif scaling["scale"] == "counts":
        scaling["method"] = "total"
    model.setdefault("units", [0.0, 1.0])
    configuration = {"kind": "perceptron", "widths": model.pop("widths")}
    return json.dumps(model | {"scaling": scaling, "configuration": configuration}).encode()


def _banks(path: Path) -> bytes:
    arrays = dict(np.load(BytesIO(path.read_bytes())))
    for name in [each for each in arrays if each.endswith(".concepts")]:
        arrays.setdefault(name.replace(".concepts", ".rows"), np.arange(len(arrays[name])))
    np.savez(buffer := BytesIO(), **arrays)
    return buffer.getvalue()


def _samples(path: Path) -> bytes:
    lacking: dict[str, Any] = {"label_name": None, "group_name": None, "outcome": None, "later_rounds": []}
    return json.dumps(lacking | read_json(path)).encode()


def _covariates(path: Path, numeric: list[str]) -> bytes:
    known = read_json(path)
    for name in known.keys() & numeric:
        known[name] = [text.replace(",", ".") for text in known[name]]
    return json.dumps(known).encode()


def _validation(path: Path) -> bytes:
    record = read_json(path)
    lacking = {"signal_gathers": None, "messages": _messages([], record["warnings"])}
    return json.dumps(lacking | record).encode()


def _performance(path: Path) -> bytes:
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    if "value" not in table:
        table = table.assign(metric="balanced_accuracy", value=table["balanced_accuracy"])
    if "held_out" in table and "refitted" not in table:
        # Only a model that was fitted again does otherwise on the shared genes.
        shared = table["held_out_shared"]
        table["refitted"] = (shared != "") & (shared != table["held_out"])
    return table.to_csv(sep="\t", index=False).encode()
