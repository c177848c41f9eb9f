"""A member's concepts, in the form that a run keeps."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gxai.attribute.baselines import default_baseline
from gxai.concepts.bank import Context
from gxai.concepts.dictionary import Dictionary
from gxai.concepts.discovery import Search
from gxai.concepts.layers import Split
from gxai.core.gene_sets import GeneSets
from gxai.models.fitted import Fitted
from gxai.probes.pathway_units import PathwayUnits


class BankKey(NamedTuple):
    model: str
    method: str
    dictionary: str
    member: int


class Kept(NamedTuple):
    """A dictionary, the atoms that count, and each one's row among the concepts that all members share."""

    dictionary: Dictionary
    concepts: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True, eq=False)
class Banks:
    search: Search
    segments: GeneSets | None
    by_output: dict[int, Kept]

    def context(self, estimator: Fitted, output: int, reference: str | None) -> Context:
        units = None if self.segments is None else PathwayUnits(self.segments, estimator.genes_)
        split = Split.at(estimator.network_, len(estimator.genes_), self.search.layer)
        return Context(split, default_baseline(estimator, output, reference).mean, units)
