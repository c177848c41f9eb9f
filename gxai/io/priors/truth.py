"""truth.json."""

import json
from pathlib import Path

from gxai.core.errors import InputError
from gxai.core.truth import Planted, Truth
from gxai.io.files import write_json
from gxai.io.text.lines import FilePath, read_lines


def write_truth(path: Path, truth: Truth) -> None:
    subclasses = {name: vars(planted) for name, planted in truth.subclasses.items()}
    write_json(path, {"samples": truth.samples, "subclasses": subclasses})


def read_truth(path: FilePath) -> Truth:
    text = "".join(read_lines(path))
    try:
        content = json.loads(text)
        subclasses = {}
        for name, part in content["subclasses"].items():
            edges = [(one, other) for one, other in part["edges"]]
            subclasses[name] = Planted(list(part["groups"]), list(part["genes"]), edges)
        return Truth(dict(content["samples"]), subclasses)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is not a truth file. Give the truth.json that `gxai simulate` wrote."
        ) from None
