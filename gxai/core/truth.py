"""What a simulation planted. It is for scoring only, so no Dataset or classifier ever holds it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Planted:
    """What truly tells one subclass from its baseline."""

    groups: list[str]
    genes: list[str]
    edges: list[tuple[str, str]]


@dataclass(frozen=True, repr=False)
class Truth:
    """Each sample's subclass, and what was planted in each subclass."""

    samples: dict[str, str]
    subclasses: dict[str, Planted]
