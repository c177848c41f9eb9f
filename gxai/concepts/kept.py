"""A search for concepts and what it found in each member, in the form that a run keeps."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gxai.attribute.baselines import default_baseline
from gxai.concepts.bank import BANKS
from gxai.concepts.dictionary import Dictionary
from gxai.concepts.layers import Layer
from gxai.core.errors import InputError, check_counts, known_names
from gxai.core.gene_sets import GeneSets
from gxai.models.fitted import Fitted
from gxai.probes.pathway_units import PathwayUnits

MOST_CONCEPTS = 64


@dataclass(frozen=True)
class Search:
    """What to look for. `crops` is "pathways", "communities", or None for whole samples."""

    method: str
    dictionary: str
    n_concepts: int
    layer: str
    crops: str | None
    n_subconcepts: int | None
    seed: int

    def __post_init__(self) -> None:
        known_names("concept method", self.method, BANKS)
        known_names("kind of crop", self.crops or [], ("pathways", "communities"))
        check_counts(n_concepts=self.n_concepts or 0, n_subconcepts=self.n_subconcepts)
        if max(self.n_concepts, self.n_subconcepts or 0) > MOST_CONCEPTS:
            raise InputError(
                f"A layer of a few dozen units holds at most {MOST_CONCEPTS} concepts. Ask for fewer."
            )
        if self.method == "ace" and self.dictionary != "kmeans":
            raise InputError(
                "ACE clusters its segments, so its dictionary is 'kmeans'. For others, use 'craft'."
            )
        if self.n_subconcepts and self.method != "craft":
            raise InputError("Sub-concepts are CRAFT's recursive step. Use --method craft.")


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

    def layer(self, estimator: Fitted, output: int, reference: str | None) -> Layer:
        units = None if self.segments is None else PathwayUnits(self.segments, estimator.genes_)
        baseline = default_baseline(estimator, output, reference).mean
        return Layer(estimator.network_, self.search.layer, baseline, units)
