"""What is kept of one contrast's explanations, besides the tables."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gxai.aggregate.prototypes import member_resemblance
from gxai.analysis.explained import Explained


class Key(NamedTuple):
    model: str
    method: str
    output: int


@dataclass(frozen=True, eq=False)
class Findings:
    """Samples are positions in the problem's data. Their edge scores are too large to keep, and a seed repeats them."""

    samples: np.ndarray
    scores: np.ndarray
    resemblance: np.ndarray
    prototype: dict[str, np.ndarray]
    keys: dict[str, np.ndarray]  # sorted positions in the problem's genes, or pairs of them

    @classmethod
    def of(cls, explained: Explained) -> Self:
        samples = explained.fit.problem.data.frame.index.get_indexer(explained.samples)
        prototype = {unit: getattr(explained.whole, f"{unit}s") for unit in explained.units}
        keys = {unit: getattr(explained.fit, f"{unit}_keys") for unit in explained.units}
        return cls(samples, explained.genes, member_resemblance(explained.genes), prototype, keys)
