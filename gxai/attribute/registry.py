"""The methods by name."""

from dataclasses import fields
from typing import Any

from gxai.attribute.gnnexplainer import GNNExplainer
from gxai.attribute.integrated_gradients import IntegratedGradients
from gxai.attribute.method import Method
from gxai.core.errors import InputError, some, unknown

METHODS: dict[str, type[Method]] = {method.name: method for method in (IntegratedGradients, GNNExplainer)}


def method_named(name: str, **options: Any) -> Method:
    """A method with its options set. A misspelt option is an error."""
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    known = [field.name for field in fields(METHODS[name])]
    if stray := sorted(set(options) - set(known)):
        raise InputError(f"Method {name!r} has no option {some(stray)}. Its options are {some(known, 20)}.")
    return METHODS[name](**options)
