"""Finding one class's concepts in its training samples."""

from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from gxai.concepts.ace import Ace, embedded, foreground
from gxai.concepts.bank import Bank, Context
from gxai.concepts.craft import Cockatiel, Craft
from gxai.concepts.fitting import DICTIONARIES, fit_dictionary
from gxai.core.errors import InputError, check_counts, known_names
from gxai.core.seeds import generator

BANKS: dict[str, type[Bank]] = {"craft": Craft, "cockatiel": Cockatiel, "ace": Ace}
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
        known_names("dictionary", self.dictionary, DICTIONARIES)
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

    def rows(self, context: Context, x: Tensor) -> np.ndarray:
        """What the dictionary describes: the activations of whole samples, or of their crops."""
        if self.crops is None:
            return context.split.activations(x)
        crops = context.some_crops(x, generator(self.seed, "crops"))
        return embedded(context, crops) if self.method == "ace" else crops

    def bank(self, context: Context, rows: np.ndarray) -> Bank:
        is_ace = self.method == "ace"
        # Most of ACE's segments are background, so it makes twice as many clusters as it keeps.
        count = min(self.n_concepts * (2 if is_ace else 1), *rows.shape)
        dictionary = fit_dictionary(self.dictionary, rows, count, seed=self.seed)
        concepts = foreground(dictionary, self.n_concepts) if is_ace else np.arange(count)
        return BANKS[self.method](context, dictionary, concepts)

    def again(self, context: Context, rows: np.ndarray) -> Bank:
        """With another seed, which also resamples the rows: several dictionaries would otherwise never vary."""
        drawn = generator(self.seed, "resample").integers(len(rows), size=len(rows))
        return replace(self, seed=self.seed + 1).bank(context, rows[drawn])
