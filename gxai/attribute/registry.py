"""The methods by name."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from gxai.attribute import captum, peers
from gxai.attribute.gnnexplainer import GeneGraphExplainer
from gxai.attribute.gradient_shap import GradientSHAP
from gxai.attribute.gradients import GradCAM, GradientInput, Saliency
from gxai.attribute.integrated_gradients import IntegratedGradients
from gxai.attribute.kernel_shap import KernelSHAP
from gxai.attribute.lime import LIME
from gxai.attribute.method import Method
from gxai.attribute.noisy_gradients import SmoothGrad, SquareGrad, VarGrad
from gxai.attribute.occlusion import Occlusion
from gxai.attribute.rise import RISE
from gxai.attribute.sobol import Sobol
from gxai.core.errors import InputError, unknown

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (
        IntegratedGradients,
        GeneGraphExplainer,
        Saliency,
        GradientInput,
        SmoothGrad,
        VarGrad,
        SquareGrad,
        GradientSHAP,
        GradCAM,
        Occlusion,
        RISE,
        LIME,
        KernelSHAP,
        Sobol,
    )
}
NAMED = METHODS | peers.PEERS
_TRAITS = ("needs_gradients", "needs_graph", "signed", "yields_edges", "random", "perturbs_pathways")


def describe_methods() -> list[dict[str, Any]]:
    """Each method's name, gist, traits and default options."""
    return [
        {"name": name, "summary": (method.__doc__ or "").splitlines()[0]}
        | {trait: getattr(method, trait) for trait in _TRAITS}
        | {"options": asdict(method())}
        for name, method in NAMED.items()
    ]


def method_class(method: object) -> type[Method]:
    """From a name, such as "ig" or "captum-deeplift", from one of Captum's classes, or from an algorithm of PyG's."""
    if isinstance(method, type) and captum.is_attribution(method):
        return captum.method_for(captum.PREFIX + method.__name__.lower(), method)
    if isinstance(method, str) and re.fullmatch(rf"{captum.PREFIX}\w+", method):
        return captum.method_for(method)
    if peers.is_algorithm(method):
        return peers.method_for(method)
    if not isinstance(method, str) or method not in NAMED:
        raise unknown("method", method, NAMED)
    return NAMED[method]


def method_names(methods: Sequence[str | type] | str | type) -> list[str]:
    """In order and each once, as a run records them."""
    is_one = isinstance(methods, str) or not isinstance(methods, Iterable)
    kinds = [method_class(methods)] if is_one else list(map(method_class, methods))  # type: ignore[arg-type]
    for kind in kinds:
        if issubclass(kind, peers.Peer) and kind not in NAMED.values():
            raise InputError(f"A run cannot keep your {kind.name}. Use `gxai.explain` or `gxai.benchmark`.")
        if issubclass(kind, captum.Captum) and kind.given not in (None, captum.class_named(kind.name)):
            raise InputError(
                f"A run can only name Captum's own classes, not {kind.given}. Use `gxai.explain`."
            )
    return list(dict.fromkeys(kind.name for kind in kinds))
