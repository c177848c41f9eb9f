"""Every choice that shapes a run's results."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from gxai.attribute.registry import METHODS, method_class, method_names
from gxai.biology.pathways import RANKS
from gxai.core.errors import InputError, known_names, some
from gxai.graph.recipe import GraphRecipe, as_graph_recipe
from gxai.models.recipes import PAPER_IG_STEPS, Recipe, recipe_named
from gxai.models.registry import MODELS

DEFAULT_MODELS = ("mlp", "gnn")
DEFAULT_METHODS = ("ig", "gnnexplainer")
NO_MODEL = "none"
MOST_FOLDS = 20
USUAL_HOLDOUT = 0.4


@dataclass(frozen=True)
class Settings:
    """Defaults are written out, so that a saved run stays the same when a later release changes them."""

    models: list[str]
    methods: list[str]
    recipe: str
    normalise: str
    method_defaults: dict[str, dict[str, Any]]
    method_options: dict[str, dict[str, Any]] = field(default_factory=dict)
    retired: list[str] = field(default_factory=list)  # models that an earlier release trained in another way
    reference: str | None = None
    design: str | None = None  # kept as a record, and never evaluated again
    test: str | None = None
    adjust: list[str] = field(default_factory=list)
    # How covariates are read: all that are adjusted for, and any others that the user has spoken of.
    numeric: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)  # how the samples were chosen
    survival: dict[str, str] = field(default_factory=dict)  # the label table's words for `time` and `event`
    scale: str = "auto"
    cells: bool = False  # the samples are single cells
    search: bool = False
    coexpression: bool = False
    graph: dict[str, Any] | None = None
    min_score: float | None = None
    min_set_size: int | None = None
    max_set_size: int | None = None
    folds: int | None = None
    rounds: int = 1  # how many times the samples are dealt into folds
    holdout: float | None = None  # with no folds either, the problem chooses them
    name_samples: bool = False  # in the report, which is made to be shared
    seed: int = 0
    device: str = "cpu"

    @classmethod
    def of(
        cls,
        models: Sequence[str] | None,
        methods: Sequence[str | type] | None,
        recipe: str = "default",
        output: str | None = None,
        normalise: str | None = None,
        **others: Any,
    ) -> Self:
        """Checked, and with today's defaults. `output` is for all the methods that have that option."""
        chosen = known_names("model", models or DEFAULT_MODELS, [*MODELS, NO_MODEL])
        if NO_MODEL in chosen:
            if (
                len(chosen) > 1
                or methods
                or others.get("folds")
                or others.get("holdout")
                or others.get("search")
            ):
                raise InputError(
                    "A run with no models takes no other --model, and no --method, --folds, --holdout or --search."
                )
            return cls([], [], recipe, recipe_named(recipe, normalise).normalise, {}, **others)
        wanted = method_names(methods or DEFAULT_METHODS)
        usable = [name for name in wanted if suitable([name], *chosen)]
        if methods and usable != wanted:
            raise InputError(
                f"{some(set(wanted) - set(usable))} needs a gene graph. Add --model gnn, or use 'ig'."
            )
        if others.get("folds") not in (None, *range(2, MOST_FOLDS + 1)):
            raise InputError(
                f"--folds must be a whole number from 2 to {MOST_FOLDS}, not {others['folds']!r}."
            )
        if (share := others.get("holdout")) is not None and (others.get("folds") or not 0 < share < 1):
            raise InputError(f"--holdout is a share between 0 and 1, in place of --folds. It was {share!r}.")
        training = recipe_named(recipe, normalise)
        if training.is_published and not others.get("folds"):
            others["holdout"] = share or USUAL_HOLDOUT
        defaults = {name: asdict(kind()) | {"rollup": RANKS} for name, kind in METHODS.items()}
        for options in defaults.values():
            options |= {"output": output} if output and "output" in options else {}
        defaults["ig"]["steps"] = PAPER_IG_STEPS if training.is_published else None
        return cls(chosen, usable, recipe, training.normalise, defaults, **others)

    @property
    def training(self) -> Recipe:
        return recipe_named(self.recipe, self.normalise)

    @property
    def graph_recipe(self) -> GraphRecipe:
        recipe = as_graph_recipe(self.graph)
        return replace(recipe, coexpression=recipe.coexpression or self.coexpression)

    def options_of(self, method: str) -> dict[str, Any]:
        """All of a method's options, and how its pathways are scored."""
        usual = {"unit": "gene", "rollup": "mean"} | asdict(method_class(method)())
        if method not in METHODS:  # one of Captum's follows the run's other methods
            usual |= {
                name: self.method_defaults["saliency"].get(name, usual[name]) for name in ("output", "rollup")
            }
        return usual | self.method_defaults.get(method, {}) | self.method_options.get(method, {})

    def with_methods(self, methods: list[str], options: Mapping[str, Any]) -> Self:
        """With these methods too, each with those of the options that it has."""
        defaults = {name: replace(self, method_options={}).options_of(name) for name in methods}
        if stray := set(options).difference(*defaults.values()):
            raise InputError(
                f"{some(methods, 20)} has no option {some(sorted(stray))}. `gxai methods` lists the options."
            )
        chosen = {
            name: {key: value for key, value in options.items() if key in usual and value != usual[key]}
            for name, usual in defaults.items()
        }
        names = list(dict.fromkeys([*self.methods, *methods]))
        return replace(self, methods=names, method_options=self.method_options | chosen)


def suitable(methods: Sequence[str], *models: str) -> list[str]:
    """The methods that can explain one of the models."""
    has_graph = any(MODELS[model].has_graph for model in models)
    return [name for name in methods if has_graph or not method_class(name).needs_graph]
