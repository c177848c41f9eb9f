"""What a search for concepts looks for."""

from dataclasses import dataclass

from gxai.concepts.ace import Ace
from gxai.concepts.bank import Bank
from gxai.concepts.craft import Cockatiel, Craft
from gxai.core.errors import InputError, check_counts, known_names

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
