"""One class's concepts, however they were found."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np
from torch import Tensor

from gxai.concepts.dictionary import Dictionary
from gxai.concepts.layers import Split
from gxai.probes.pathway_units import PathwayUnits


@dataclass(frozen=True, eq=False)
class Context:
    """What a class's concepts are defined in. A crop is one segment of a sample, with the baseline elsewhere."""

    split: Split
    baseline: Tensor
    segments: PathwayUnits | None

    def crops(self, x: Tensor) -> np.ndarray:
        """One sample's segments x units."""
        assert self.segments is not None
        return self.split.replaced(self.baseline, x, self.segments)

    def some_crops(self, x: Tensor, random: np.random.Generator) -> np.ndarray:
        """About 20,000 at most, as many from each sample."""
        each = ceil(20_000 / len(x))
        return np.concatenate([random.permutation(self.crops(row))[:each] for row in x])


@dataclass(frozen=True, eq=False)
class Bank(ABC):
    """`concepts` lists the dictionary's atoms that count, most important first."""

    context: Context
    dictionary: Dictionary
    concepts: np.ndarray

    @abstractmethod
    def values(self, x: Tensor) -> np.ndarray:
        """Samples x concepts."""

    @abstractmethod
    def masked(self, x: Tensor) -> Callable[[np.ndarray], Tensor]:
        """For one sample, a function from rows of how much of each concept is kept, to logits."""

    @abstractmethod
    def localise(self, x: Tensor, concept: int) -> np.ndarray:
        """Samples x genes: where the concept is in each."""
