"""Named ways to preprocess and train."""

from dataclasses import dataclass, replace

from gxai.core.errors import known_names

NORMALISATIONS = ("tmm", "total", "none")


@dataclass(frozen=True)
class Recipe:
    """The defaults serve every cohort; docs/models.md gives the reasons."""

    normalise: str = "tmm"  # "total" is for counts, and leaves other tables as they are
    take_logarithm: bool = True
    standardise: bool = True
    hidden: tuple[int, ...] = (64,)
    search: bool = False  # choose `hidden` by cross-validation
    # A first layer that starts near zero holds what the data taught it, and none of its random start.
    start_scale: float = 0.01
    # At 0, all units bend at the centre and then part, which leaves the model flat just where explanations start.
    start_bias: float = 0.0
    epochs: int = 80
    batch_size: int | None = None  # None: all training samples in every step
    weight_decay: float = 0.003
    slow_down_at: tuple[float, ...] = ()  # shares of the epochs after which the rate is divided by 10
    # If given, it takes the place of the weight decay, or of a ridge penalty.
    penalty: float | None = None
    # The paper's protocol has one split, the training mean as the baseline, and none of gxai's own steps.
    is_published: bool = False


# Bontonou, Arbona, Audit and Borgnat, GRETSI 2023.
_PAPER = Recipe(
    normalise="total",
    take_logarithm=False,
    hidden=(20,),
    start_scale=1.0,
    epochs=25,
    batch_size=32,
    weight_decay=1e-4,
    slow_down_at=(0.5, 0.9),
    is_published=True,
)
PAPER_IG_STEPS, PAPER_IG_OUTPUT = 3000, "probability"
RECIPES = {
    "default": Recipe(),
    "paper": _PAPER,
    "paper-tcga": replace(_PAPER, take_logarithm=True, standardise=False),
}


def recipe_named(name: str, normalise: str | None = None) -> Recipe:
    recipe = RECIPES[known_names("recipe", [name], RECIPES)[0]]
    if normalise is None:
        return recipe
    return replace(recipe, normalise=known_names("normalisation", [normalise], NORMALISATIONS)[0])
