"""Telling whether code is still the same."""

import inspect
from importlib.metadata import version
from pathlib import Path
from pickle import PicklingError
from typing import Any
from uuid import uuid4

import cloudpickle
import joblib


def code_digest(code: Any) -> str:
    """It changes with the code, with its module's source, and with the values that it holds. Where that cannot be told, it is new each time."""
    if isinstance(code, str):
        return code
    parts = [code, getattr(code, "func", code), *(vars(code).values() if hasattr(code, "get_params") else ())]
    kinds = [each if inspect.isroutine(each) or isinstance(each, type) else type(each) for each in parts]
    modules = [
        each
        for each in map(inspect.getmodule, kinds)
        if each and str(getattr(each, "__file__", "")).endswith(".py")
    ]
    try:
        # What can be imported is pickled by its name alone. A script's own code is pickled whole.
        sources = [inspect.getsource(each) for each in modules if each.__name__ != "__main__"]
        return str(joblib.hash([cloudpickle.dumps(code), sources]))
    except (TypeError, OSError, RuntimeError, ValueError, PicklingError):
        return uuid4().hex


def software_digest() -> str:
    """Of gxai's own code, and the libraries that explain."""
    sources = [each.read_bytes() for each in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return str(joblib.hash([sources, version("torch"), version("torch-geometric")]))
