"""The simulator's parameters, and the named settings of them."""

from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any

from gxai.core.errors import InputError, some, unknown

REFERENCE = "reference"
MODULE = "module"
# These plant a connected module in real samples. All but the first can make up a background of their own.
PLANTED = (MODULE, "continuous", "survival", "confounded")
KINDS = (
    "fixed",
    "activity",
    "quarter",
    "programme",
    "half-programme",
    "leading",
    "two-routes",
    "lost-links",
    "routes",
    "patches",
    "private",
)


def _parameter(default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True)
class Design:
    """A cohort to simulate. The defaults are `simu-a`."""

    n_genes: int = _parameter(50_000, "Genes. Groups, active groups and reads follow in proportion.")
    n_groups: int = _parameter(5_000, "Groups of genes.")
    group_size: int = _parameter(10, "Genes per group; with overlap, their mean.")
    overlap: bool = _parameter(False, "Each gene joins each group by chance.")
    n_active: int = _parameter(500, "Over-activated groups per subclass; with interactions, pairs of groups.")
    n_subclasses: int = _parameter(1, "Subclasses besides the reference.")
    subclass_size: int = _parameter(600, "Samples per subclass.")
    reference_size: int = _parameter(600, "Reference samples. With 0, each subclass is a class.")
    interactions: bool = _parameter(False, "The class lies in whether paired groups agree.")
    alpha: float = _parameter(4.0, "The Dirichlet parameter of an ordinary group.")
    active_alpha: float = _parameter(8.0, "That of an over-activated group.")
    gene_alpha: float = _parameter(5.0, "That of the genes' shares within a group.")
    n_reads: int = _parameter(1_500_000, "Reads per sample.")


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
_MOST_VALUES = 1_000_000_000


def design_of(preset: str, **parameters: Any) -> Design:
    """A preset with some parameters changed.

    Changing `n_genes` changes the groups, the active groups and the reads in proportion, unless they
    are given too, so that a smaller cohort is as hard gene for gene.
    """
    if preset not in PRESETS:
        raise unknown("preset", preset, [*PRESETS, *PLANTED])
    known = [each.name for each in fields(Design)]
    if stray := sorted(set(parameters) - set(known)):
        raise InputError(f"The simulator has no parameter {some(stray)}. It has {some(known, 20)}.")
    base = PRESETS[preset]
    design = replace(base, **parameters)
    for name in known:
        value = getattr(design, name)
        is_whole = not isinstance(getattr(Design, name), float)
        if not isinstance(value, Integral if is_whole else Real):
            raise InputError(f"`{name}` must be a {'whole ' if is_whole else ''}number, not {value!r}.")
        is_allowed = isinstance(value, bool) or (value == 0 and name in ("n_active", "reference_size"))
        if not is_allowed and not 0 < float(value) < float("inf"):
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
    if n_kinds < 2:
        raise InputError("One class is not enough: add subclasses or reference samples.")
    if needed > design.n_groups:
        raise InputError(
            f"{needed:,} groups would be active, of {design.n_groups:,}: raise n_genes or lower n_active."
        )
    if not design.overlap and design.n_groups * design.group_size > design.n_genes:
        raise InputError("Disjoint groups need n_groups x group_size genes: raise n_genes.")
    if design.overlap and not 3 <= design.group_size <= design.n_genes:
        raise InputError("Overlapping groups need a group_size from 3 to n_genes.")
    if design.interactions and (design.overlap or design.n_subclasses != 1 or not design.reference_size):
        raise InputError("Interactions need disjoint groups, one subclass and a reference class.")
    if n_samples * max(design.n_genes, design.n_groups) > _MOST_VALUES:
        raise InputError(f"The limit is {_MOST_VALUES:,} values: lower the samples or genes.")
    return design
