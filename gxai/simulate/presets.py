"""The simulator's parameters, and the named settings of them."""

from dataclasses import dataclass, fields, replace
from typing import Any

from gxai.core.errors import InputError, some, unknown

REFERENCE = "reference"


@dataclass(frozen=True)
class Design:
    """A cohort to simulate. The defaults are `simu-a`."""

    n_genes: int = 50_000
    n_groups: int = 5_000
    group_size: int = 10
    overlap: bool = False  # each gene joins each group by chance, so group_size is only the mean
    n_active: int = 500  # over-activated groups per subclass; with `interactions`, pairs of groups
    n_subclasses: int = 1
    subclass_size: int = 600
    reference_size: int = 600  # with 0, every subclass is a class of its own
    interactions: bool = False  # the class lies in whether paired groups agree, and in no gene's mean
    alpha: float = 4.0
    active_alpha: float = 8.0
    gene_alpha: float = 5.0
    n_reads: int = 1_500_000


_MANY_CLASSES = Design(
    n_genes=15_000, n_groups=1_500, n_active=37, n_subclasses=33, subclass_size=300, reference_size=0
)
PRESETS = {
    "simu-a": Design(),
    "simu-b": Design(n_subclasses=3, subclass_size=300, reference_size=300),
    "simu-c": Design(n_subclasses=5, subclass_size=200, reference_size=200),
    "simu-1": _MANY_CLASSES,
    "simu-2": replace(_MANY_CLASSES, n_groups=3_000, overlap=True),
    "rewired": Design(n_genes=5_000, n_groups=500, n_active=10, interactions=True, active_alpha=16.0),
}
_MAY_BE_ZERO = ("n_active", "reference_size")
_MOST_VALUES = 1_000_000_000


def design_of(preset: str, **parameters: Any) -> Design:
    """A preset with some parameters changed.

    Changing `n_genes` changes the groups, the active groups and the reads in proportion, unless they
    are given too, so that a smaller cohort is as hard gene for gene.
    """
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    known = [field.name for field in fields(Design)]
    if stray := sorted(set(parameters) - set(known)):
        raise InputError(f"The simulator has no parameter {some(stray)}. It has {some(known, 20)}.")
    base = PRESETS[preset]
    design = replace(base, **parameters)
    for name in known:
        value = getattr(design, name)
        if not isinstance(value, bool) and not (value > 0 or (value == 0 and name in _MAY_BE_ZERO)):
            raise InputError(f"`{name}` must be above 0, not {value!r}.")
    more_genes = design.n_genes / base.n_genes
    more_groups = more_genes * base.group_size / design.group_size
    n_groups = parameters.get("n_groups", max(1, int(base.n_groups * more_groups + 1e-9)))
    derived = {
        "n_groups": n_groups,
        "n_active": max(1, round(base.n_active * n_groups / base.n_groups)),
        "n_reads": max(1, round(base.n_reads * more_genes)),
    }
    return _checked(replace(base, **(derived | parameters)))


def _checked(design: Design) -> Design:
    n_kinds = design.n_subclasses + (design.reference_size > 0)
    needed = design.n_active * (2 if design.interactions else n_kinds)
    n_samples = design.n_subclasses * design.subclass_size + design.reference_size
    problems = {
        "One class is not enough: add subclasses or reference samples.": n_kinds < 2,
        f"{needed:,} groups would be active, of {design.n_groups:,}: lower n_active.": needed
        > design.n_groups,
        "Disjoint groups need n_groups x group_size genes: raise n_genes.": (
            not design.overlap and design.n_groups * design.group_size > design.n_genes
        ),
        "Overlapping groups need a group_size from 3 to n_genes.": (
            design.overlap and not 3 <= design.group_size <= design.n_genes
        ),
        "Interactions need disjoint groups, one subclass and a reference class.": (
            design.interactions and (design.overlap or design.n_subclasses != 1 or not design.reference_size)
        ),
        f"The limit is {_MOST_VALUES:,} values: lower the samples or genes.": (
            n_samples * max(design.n_genes, design.n_groups) > _MOST_VALUES
        ),
    }
    for message, applies in problems.items():
        if applies:
            raise InputError(message)
    return design
