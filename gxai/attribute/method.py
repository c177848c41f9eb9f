"""What a method is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from gxai.attribute.outputs import OUTPUTS
from gxai.core.errors import InputError, known_names, some
from gxai.core.seeds import generator
from gxai.probes.pathway_units import PathwayUnits
from gxai.probes.probe import Probe, Score

LAYERS = {
    "messages": "PyG's own layers, as in gcn or gat",
    "attention": "layers with attention, as in gat",
}


@dataclass(frozen=True)
class Baseline:
    """What samples are compared with: a population of preprocessed rows, and its mean."""

    mean: Tensor
    size: int
    take: Callable[[np.ndarray], Tensor]
    description: str
    _typical: dict[int, Tensor] = field(default_factory=dict)

    def typical(self, seed: int) -> Tensor:
        """Some of the population, the same for every sample. They are read once."""
        if seed not in self._typical:
            self._typical[seed] = self.take(self.draws(min(48, self.size), generator(seed, "typical")))
        return self._typical[seed]

    def draws(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Positions for `take`, which repeat a member only after all have had a turn."""
        return np.resize(random.permutation(self.size), count)

    def to(self, device: torch.device) -> "Baseline":
        return replace(self, mean=self.mean.to(device), take=lambda rows: self.take(rows).to(device))


@dataclass(frozen=True)
class Batch:
    """Preprocessed samples that share a target class and a baseline, each with its own random stream."""

    probe: Probe
    inputs: Tensor
    target: int
    baseline: Baseline
    training: Baseline  # all the training samples
    generators: list[np.random.Generator]
    seed: int
    with_edges: bool
    pathways: PathwayUnits | None  # the units to perturb, if they are not the genes
    unit: float = 1.0  # of the predicted value, per unit of log-odds

    @property
    def n_genes(self) -> int:
        return self.inputs.shape[1] // self.probe.n_kinds

    @property
    def n_units(self) -> int:
        return self.n_genes if self.pathways is None else len(self.pathways)


@dataclass(frozen=True)
class Scores:
    """One row per sample of the batch."""

    genes: Tensor
    edges: Tensor | None = None
    diagnostics: dict[str, Tensor] = field(default_factory=dict)
    pathways: Tensor | None = None
    kinds: Tensor | None = None


@dataclass(frozen=True)
class Method(ABC):
    """A method's fields are its options, and its class variables its traits."""

    name: ClassVar[str]
    title: ClassVar[str]
    source: ClassVar[str]  # the paper to cite
    needs_gradients: ClassVar[bool] = True
    needs_graph: ClassVar[bool] = False
    needs_layers: ClassVar[str] = ""  # a key of LAYERS
    signed: ClassVar[bool] = True
    yields_edges: ClassVar[bool] = False
    random: ClassVar[bool] = False
    perturbs_pathways: ClassVar[bool] = False
    # A score above this speaks for the target class.
    neutral: ClassVar[float] = 0.0

    def __post_init__(self) -> None:
        self.check()

    @classmethod
    def with_options(cls, **options: Any) -> Self:
        """A misspelt option is an error."""
        known = [each.name for each in fields(cls)]
        if stray := sorted(set(options) - set(known)):
            raise InputError(
                f"Method {cls.name!r} has no option {some(stray)}. Its options are {some(known, 20)}."
            )
        return cls(**options)

    def check(self) -> None:  # noqa: B027 (most methods have nothing to check)
        """Refuse options that make no sense."""

    def sized(self, n_units: int) -> Self:
        """The method with the options settled that depend on the number of units."""
        return self

    @abstractmethod
    def compute(self, batch: Batch) -> Scores:
        """Score each sample, whatever else is in the batch."""

    def concern(self, diagnostics: dict[str, np.ndarray]) -> str | None:
        """What the user should be told about these diagnostics, if anything."""
        return None


@dataclass(frozen=True)
class ScoringMethod(Method):
    """A method that explains one number per sample: the `output` for its target class."""

    output: str = "log-odds"

    def __post_init__(self) -> None:
        known_names("output", self.output, OUTPUTS)
        super().__post_init__()

    def score(self, batch: Batch) -> Score:
        output = partial(OUTPUTS[self.output], target=batch.target)
        return (lambda logits: batch.unit * output(logits)) if self.output == "value" else output


def check_draws(n_draws: object, least: int, most: int = 100_000) -> None:
    if not (isinstance(n_draws, Integral) and least <= int(n_draws) <= most):
        raise InputError(f"`n_draws` must be a whole number from {least} to {most:,}, not {n_draws!r}.")
