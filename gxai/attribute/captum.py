"""Any of Captum's attribution classes as a method."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from gxai.attribute.method import Batch, Scores, ScoringMethod
from gxai.core.device import seeded
from gxai.core.errors import InputError, unknown
from gxai.probes.probe import Probe, Score

PREFIX = "captum-"
_N_BASELINES = 32
# Where a method takes them. Signed scores, and sizes that are neither slow nor large.
_USUAL = {"abs": False, "perturbations_per_eval": 128, "internal_batch_size": 256}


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

    def compute(self, batch: Batch) -> Scores:
        kind, rows = self.given or class_named(self.name), []
        try:
            explainer = kind(_Scored(batch.probe, self.score(batch)))
            takes = signature(explainer.attribute).parameters
            for row, random in zip(batch.inputs, batch.generators, strict=True):
                usual = _USUAL | {"target": 0, "baselines": batch.baseline.mean[None]}
                if "baselines" in takes and takes["baselines"].default is takes["baselines"].empty:
                    usual["baselines"] = batch.baseline.take(batch.baseline.draws(_N_BASELINES, random))
                options = {name: each for name, each in usual.items() if name in takes} | self.arguments
                with (
                    _seeded(int(random.integers(2**31)), row.device),
                    warnings.catch_warnings(action="ignore"),
                ):
                    rows.append(explainer.attribute(row[None].clone(), **options).detach().view(len(row)))
        except (TypeError, AssertionError, RuntimeError, AttributeError, ValueError) as error:
            raise InputError(
                f"Captum's {kind.__name__} does not fit this model, or lacks an argument: {error}. It must take just the "
                "model, and give one score for each gene. The option `arguments` goes to its `attribute`."
            ) from error
        return Scores(torch.stack(rows).float())


class _Scored(nn.Module):
    """It holds the network, so that a method such as DeepLift finds the layers that the probe calls."""

    def __init__(self, probe: Probe, score: Score) -> None:
        super().__init__()
        self.network, self.probe, self.score = probe.network, probe, score

    def forward(self, x: Tensor) -> Tensor:
        return self.score(self.probe.finish(self.probe.lift(x)))[:, None]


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
    return isinstance(method, type) and any(
        base.__name__ == "Attribution" and base.__module__.startswith("captum.") for base in method.__mro__
    )
