"""What a method is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from typing import ClassVar

import numpy as np
from torch import Tensor

from gxai.core.errors import InputError
from gxai.models.first_layer import FirstLayer


@dataclass(frozen=True)
class Baseline:
    """What samples are compared with: a population of preprocessed rows, and its mean."""

    mean: Tensor
    size: int
    take: Callable[[np.ndarray], Tensor]
    description: str


@dataclass(frozen=True)
class Batch:
    """Preprocessed samples that share a target class and a baseline, each with its own random stream."""

    layer: FirstLayer
    inputs: Tensor
    target: int
    baseline: Baseline
    generators: list[np.random.Generator]


@dataclass(frozen=True)
class Scores:
    """One row per sample of the batch."""

    genes: Tensor
    edges: Tensor | None = None
    diagnostics: dict[str, Tensor] = field(default_factory=dict)


@dataclass(frozen=True)
class Method(ABC):
    """A method's fields are its options, and its class variables its traits."""

    name: ClassVar[str]
    needs_gradients: ClassVar[bool] = True
    needs_graph: ClassVar[bool] = False
    signed: ClassVar[bool] = True
    yields_edges: ClassVar[bool] = False
    # A score above this speaks for the target class.
    neutral: ClassVar[float] = 0.0

    @abstractmethod
    def compute(self, batch: Batch) -> Scores:
        """Score each sample, whatever else is in the batch."""

    def concern(self, diagnostics: dict[str, np.ndarray]) -> str | None:
        """What the user should be told about these diagnostics, if anything."""
        return None


def check_counts(**options: object) -> None:
    """Refuse options that are neither None nor whole numbers from 1 up."""
    for name, value in options.items():
        if value is not None and (not isinstance(value, Integral) or int(value) < 1):
            raise InputError(f"`{name}` must be a whole number, 1 or more, not {value!r}.")
