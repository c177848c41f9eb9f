"""Named ways to preprocess and train."""

from dataclasses import dataclass

from gxai.core.errors import unknown


@dataclass(frozen=True)
class Recipe:
    """How a classifier is made. The defaults serve every cohort; docs/models.md gives the reasons."""

    take_logarithm: bool = True
    standardise: bool = True
    hidden: tuple[int, ...] = (64,)
    # A first layer that starts near zero holds what the data taught it, and none of its random start.
    start_scale: float = 0.01
    epochs: int = 80
    batch_size: int | None = None  # None: all training samples in every step
    learning_rate: float = 0.1
    momentum: float = 0.9
    weight_decay: float = 0.003
    slow_down_at: tuple[float, ...] = ()  # shares of the epochs after which the rate is divided by 10
    balance_classes: bool = True


RECIPES = {"default": Recipe()}


def recipe_named(name: str) -> Recipe:
    """Look a recipe up."""
    if name not in RECIPES:
        raise unknown("recipe", name, RECIPES)
    return RECIPES[name]
