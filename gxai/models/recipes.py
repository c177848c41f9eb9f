"""Named ways to preprocess and train."""

from dataclasses import dataclass, replace

from gxai.core.errors import known_names

NORMALISATIONS = ("tmm", "total", "none")


@dataclass(frozen=True)
class TrainingRecipe:
    """How a classifier is made. The defaults serve every cohort; docs/models.md gives the reasons."""

    take_logarithm: bool = True
    normalise: str = "tmm"  # "total" is for counts, and leaves other tables as they are
    standardise: bool = True
    limits: bool = True  # among pairs or a few patients, hold new values near the training range
    rare_markers: bool = True  # keep genes that are high in a few samples, and otherwise absent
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
    # The weight of a second task in training: telling apart the clusters found inside the classes.
    subclass_weight: float = 0.5
    repeating_subclasses: bool = True  # only those that both halves of a class show
    interactions: bool = True
    # With no reference class, start from the training mean, not from the samples outside the target class.
    central_baseline: bool = False
    ig_steps: int | None = None
    single_split: bool = False  # unless folds are asked for
    # The GNN's weights follow the labels, or else its layer is a fixed average.
    gates: bool = True
    # They are posterior effects. Only a run of format 2 has others, which can no longer be trained.
    posterior: bool = True
    # Of the linear classifier: the inverse of the ridge penalty, times the number of genes.
    linear_freedom: float = 300.0
    # If given, it takes the place of that, of the weight decay, or of the tuned penalty for a number or survival.
    penalty: float | None = None

    @property
    def has_retired_gnn(self) -> bool:
        return self.gates and not self.posterior


_SMOOTHING = TrainingRecipe(
    normalise="total",
    limits=False,
    gates=False,
    posterior=False,
    rare_markers=False,
    repeating_subclasses=False,
)
# Bontonou, Arbona, Audit and Borgnat, GRETSI 2023.
_PAPER = replace(
    _SMOOTHING,
    take_logarithm=False,
    hidden=(20,),
    start_scale=1.0,
    epochs=25,
    batch_size=32,
    weight_decay=1e-4,
    slow_down_at=(0.5, 0.9),
    balance_classes=False,
    subclass_weight=0.0,
    interactions=False,
    central_baseline=True,
    ig_steps=3000,
    single_split=True,
)
RECIPES = {
    "default": TrainingRecipe(),
    "smoothing": _SMOOTHING,
    "paper": _PAPER,
    "paper-tcga": replace(_PAPER, take_logarithm=True, standardise=False),
}


def recipe_named(name: str | TrainingRecipe, normalise: str | None = None) -> TrainingRecipe:
    """Look a recipe up. A saved run brings its own."""
    recipe = name if isinstance(name, TrainingRecipe) else RECIPES[known_names("recipe", [name], RECIPES)[0]]
    if normalise is None:
        return recipe
    return replace(recipe, normalise=known_names("normalisation", [normalise], NORMALISATIONS)[0])
