"""Any of Captum's attribution classes as a method."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from gxai.attribute.method import Batch, Scores, ScoringMethod
from gxai.core.device import seeded
from gxai.core.errors import InputError, unknown
from gxai.models.adapters import AsLogits
from gxai.probes.probe import Probe, Score

PREFIX = "captum-"
_N_BASELINES = 32
# Where a method takes them. Signed scores, and sizes that are neither slow nor large.
_USUAL: dict[str, Any] = {"abs": False, "perturbations_per_eval": 128, "internal_batch_size": 256}
_USUAL |= {"target": 0, "sliding_window_shapes": (1,)}
# The most features that a class can take, and gxai's method for more. Captum fits anew for each sample, or tries every order.
_LIMITS = {"Lime": (1000, "lime"), "KernelShap": (1000, "kernelshap"), "ShapleyValues": (7, "kernelshap")}


@dataclass(frozen=True)
class Captum(ScoringMethod):
    """One of Captum's classes, with gxai's target and baseline.

    Options:
        arguments: for its `attribute`.
    """

    source = "Kokhlikyan et al., 2020"
    needs_gradients = False  # Captum says so itself, where it does
    random = True
    given: ClassVar[type | None] = None  # a user's own class, which no name could find again

    arguments: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def with_options(cls, **options: Any) -> Self:
        own = {name: options.pop(name) for name in ("output", "arguments") if name in options}
        return cls(**own | {"arguments": own.get("arguments", {}) | options})

    @property
    def _kind(self) -> type:
        return self.given or class_named(self.name)

    def sized(self, n_units: int) -> Self:
        kind, groups = self._kind, self.arguments.get("feature_mask")
        count = len(groups.unique()) if isinstance(groups, Tensor) else n_units
        most, own = _LIMITS.get(kind.__name__, (count, ""))
        if count > most:
            raise InputError(
                f"{self.title} is too slow on more than {most:,} genes, and here are {count:,}. Use gxai's own {own!r}."
            )
        if _is(kind, "FeaturePermutation"):
            raise InputError(
                f"{self.title} swaps values within a batch, so it cannot explain one sample. Use 'occlusion'."
            )
        if _is(kind, "Lime") and self.arguments.get("n_samples", np.inf) < 2 * count:
            raise InputError(
                f"{self.title} gives noise on {count:,} genes with `n_samples` under {2 * count:,}. Leave it out."
            )
        # Captum's own 25 and 5 draws give noise.
        draws = 10 * count + 2048 if _is(kind, "Lime") else 128 if _is(kind, "GradientShap") else None
        return replace(self, arguments={"n_samples": draws} | self.arguments) if draws else self

    def compute(self, batch: Batch) -> Scores:
        kind, rows = self._kind, []
        try:
            for row, random in zip(batch.inputs, batch.generators, strict=True):
                explainer = _explainer(kind, batch.probe, self.score(batch), row)
                takes = signature(explainer.attribute).parameters
                usual = _USUAL | {"baselines": batch.baseline.mean[None]}
                if "baselines" in takes and takes["baselines"].default is takes["baselines"].empty:
                    usual["baselines"] = batch.baseline.take(batch.baseline.draws(_N_BASELINES, random))
                options = {name: each for name, each in usual.items() if name in takes} | self.arguments
                seed = int(random.integers(2**31))
                with _seeded(seed, row.device), warnings.catch_warnings(action="ignore"):
                    rows.append(explainer.attribute(row[None].clone(), **options).detach().view(len(row)))
        except (TypeError, AssertionError, RuntimeError, AttributeError, ValueError) as error:
            raise InputError(
                f"Captum's {kind.__name__} does not fit this model, or lacks an argument: {error}. It must take just the "
                "model, and give one score for each gene. The option `arguments` goes to its `attribute`."
            ) from error
        return Scores(torch.stack(rows).float())


class _Scored(nn.Module):
    """A function of the genes, and the layers in it that Captum may hook."""

    def __init__(self, function: Callable[[Tensor], Tensor], layers: list[nn.Module]) -> None:
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)[:, None]


def _explainer(kind: type, probe: Probe, score: Score, row: Tensor) -> Any:
    if "forward_func" in signature(kind).parameters:  # it never looks inside, so the shortcut will do
        explainer = kind(_Scored(lambda x: score(probe.finish(probe.lift(x))), []))
        if kind.__name__ in ("Lime", "KernelShap"):
            from captum._utils.models.linear_model import SkLearnLinearRegression

            # Lime's lasso sets small scores to 0, which may be all of them.
            explainer.interpretable_model = SkLearnLinearRegression()
        return explainer
    # LRP changes the layers, and deletes the rules that a user gave them.
    network: Any = deepcopy(probe.network)
    layers = [each for each in network.modules() if not any(True for _ in each.children())]
    if _is(kind, "LRP") and any(isinstance(each, AsLogits) and each.from_probabilities for each in layers):
        raise InputError("LRP has no rule for a probability. Wrap a model that returns logits, or use 'ig'.")
    # These only pass values on, and LRP would ask for their rule.
    layers = [each for each in layers if type(each) not in (AsLogits, nn.Sequential)]

    # LRP and DeepLift have no rule for the step from the logits to the output, so each logit gets its share of that here.
    def by_lrp(x: Tensor) -> Tensor:
        """LRP takes the slope in a logit, times the value returned, as that logit's relevance."""
        logits, intact = network(x), probe.logits(row[None]).detach()
        return 1 + ((logits - logits.detach()) * intact * _mean_slope(score, intact, intact)).sum(dim=1)

    def by_deeplift(x: Tensor) -> Tensor:
        """DeepLift stacks the samples on their baselines."""
        logits = network(x)
        return (logits * _mean_slope(score, *logits.detach().chunk(2)).repeat(2, 1)).sum(dim=1)

    if _is(kind, "LRP"):
        return kind(_Scored(by_lrp, layers))
    return kind(_Scored(by_deeplift if _is(kind, "DeepLift") else lambda x: score(network(x)), layers))


def _mean_slope(score: Score, start: Tensor, end: Tensor) -> Tensor:
    """On the straight way between two sets of logits."""
    shares = (torch.arange(512).to(start) + 0.5) / 512
    way = start.lerp(end, shares[:, None, None]).requires_grad_()
    return torch.autograd.grad(score(way).sum(), way)[0].mean(dim=0)


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Captum draws from the global generators of both torch and NumPy."""
    before = np.random.get_state()
    with seeded(seed, device):
        np.random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(before)


@cache
def method_for(name: str, given: type | None = None) -> type[Captum]:
    """This imports nothing, so a run that has such a method opens without Captum."""
    traits = {"name": name, "title": f"Captum's {name.removeprefix(PREFIX)}", "given": given}
    return type("Captum", (Captum,), traits)


def class_named(name: str) -> type:
    """Only among Captum's own classes, since the name may come from a saved run."""
    try:
        from captum import attr
    except ImportError:
        raise InputError(f"Method {name!r} needs Captum. Install it with gxai's extra `captum`.") from None
    known = {PREFIX + key.lower(): each for key, each in vars(attr).items() if is_attribution(each)}
    if name not in known:
        raise unknown("method", name, known)
    return known[name]


def is_attribution(method: object) -> bool:
    return isinstance(method, type) and _is(method, "Attribution")


def _is(kind: type, name: str) -> bool:
    return any(base.__name__ == name and base.__module__.startswith("captum.") for base in kind.__mro__)
