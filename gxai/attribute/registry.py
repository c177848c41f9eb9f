"""The methods by name."""

from dataclasses import asdict, fields
from typing import Any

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
from gxai.core.errors import InputError, some, unknown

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
_TRAITS = ("needs_gradients", "needs_graph", "signed", "yields_edges", "random", "perturbs_pathways")


def describe_methods() -> list[dict[str, Any]]:
    """Each method's name, gist, traits and default options."""
    return [
        {"name": name, "summary": (method.__doc__ or "").splitlines()[0]}
        | {trait: getattr(method, trait) for trait in _TRAITS}
        | {"options": asdict(method())}
        for name, method in METHODS.items()
    ]


def method_named(name: str, **options: Any) -> Method:
    """A method with its options set. A misspelt option is an error."""
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    known = [field.name for field in fields(METHODS[name])]
    if stray := sorted(set(options) - set(known)):
        raise InputError(f"Method {name!r} has no option {some(stray)}. Its options are {some(known, 20)}.")
    return METHODS[name](**options)
