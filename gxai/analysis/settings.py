"""Every choice that shapes a run's results."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from gxai.analysis.options import NO_MODEL, Options
from gxai.attribute.method import LAYERS
from gxai.attribute.registry import METHODS, method_class, method_names
from gxai.biology.pathways import RANKS
from gxai.core.device import device_named
from gxai.core.errors import InputError, known_names, some
from gxai.graph.recipe import GraphRecipe, as_graph_recipe
from gxai.models.recipes import PAPER_IG_OUTPUT, PAPER_IG_STEPS, Recipe, recipe_named
from gxai.models.registry import MODELS, Model

DEFAULT_MODELS = ("mlp", "gnn")
DEFAULT_METHODS = ("ig", "gnnexplainer")
_STAND_IN = "occlusion"
MOST_FOLDS = 20
USUAL_HOLDOUT = 0.4


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """The options with their defaults written out, and what was settled from the data. A design is never evaluated again."""

    reference: str | None = None
    graph: dict[str, Any] | None = None
    method_defaults: dict[str, dict[str, Any]] = field(default_factory=dict)
    method_options: dict[str, dict[str, Any]] = field(default_factory=dict)
    retired: list[str] = field(default_factory=list)  # models that an earlier release trained in another way
    own: dict[str, dict[str, Any]] = field(default_factory=dict)  # the traits of the user's models
    stand_ins: list[str] = field(default_factory=list)  # methods that are only for models with no gradient
    where: list[str] = field(default_factory=list)  # how the samples were chosen
    survival: dict[str, str] = field(default_factory=dict)  # the label table's words for `time` and `event`
    scale: str = "auto"
    cells: bool = False  # the samples are single cells
    rounds: int = 1  # of cross-validation

    @classmethod
    def of(
        cls,
        models: Sequence[str] | None,
        methods: Sequence[str | type] | None,
        recipe: str = "default",
        output: str | None = None,
        **others: Any,
    ) -> Self:
        """Checked, and with today's defaults. `output` is for all the methods that have that option."""
        given = cls(recipe=recipe, **others)
        graph = None if given.graph is None else asdict(as_graph_recipe(given.graph))
        device = device_named(given.device).type
        given = replace(given, normalise=given.training.normalise, graph=graph, device=device)
        chosen = known_names("model", models or DEFAULT_MODELS, [*given.own, *MODELS, NO_MODEL])
        has_shape = any(given.model(name).is_costly for name in chosen if name != NO_MODEL)
        if (given.layers, given.width) != (None, None) and not has_shape:
            raise InputError("--layers and --width are for gcn, gat, sage, gin and cheb. Add one as --model.")
        if NO_MODEL in chosen:
            if len(chosen) > 1 or methods or given.folds or given.holdout or given.search:
                raise InputError(
                    "A run with no models takes no other --model, and no --method, --folds, --holdout or --search."
                )
            return given
        wanted = method_names(methods or DEFAULT_METHODS)
        usable = given.suitable(wanted, *chosen)
        if methods and usable != wanted:
            raise given.unsuitable(set(wanted) - set(usable))
        if not methods and not all(given.model(name).has_gradients for name in chosen):
            given, usable = replace(given, stand_ins=[_STAND_IN]), [*usable, _STAND_IN]
        if given.folds not in (None, *range(2, MOST_FOLDS + 1)):
            raise InputError(f"--folds must be a whole number from 2 to {MOST_FOLDS}, not {given.folds!r}.")
        if (share := given.holdout) is not None and (given.folds or not 0 < share < 1):
            raise InputError(f"--holdout is a share between 0 and 1, in place of --folds. It was {share!r}.")
        defaults = {name: asdict(kind()) | {"rollup": RANKS} for name, kind in METHODS.items()}
        for options in defaults.values():
            options |= {"output": output} if output and "output" in options else {}
        if given.training.is_published:
            defaults["ig"] |= {"steps": PAPER_IG_STEPS, "output": output or PAPER_IG_OUTPUT}
            share = None if given.folds else share or USUAL_HOLDOUT
        return replace(given, models=chosen, methods=usable, method_defaults=defaults, holdout=share)

    @property
    def training(self) -> Recipe:
        return recipe_named(self.recipe, self.normalise)

    @property
    def graph_recipe(self) -> GraphRecipe:
        recipe = as_graph_recipe(self.graph)
        return replace(recipe, coexpression=recipe.coexpression or self.coexpression)

    def model(self, name: str) -> Model:
        return Model(short=name, estimator="", **self.own[name]) if name in self.own else MODELS[name]

    @property
    def graph_model(self) -> str | None:
        """The first with a graph. The verdict on the graph is about it."""
        return next((name for name in self.models if self.model(name).has_graph), None)

    def suitable(self, methods: Sequence[str], *models: str) -> list[str]:
        """The methods that explain one of the models."""

        def suits(name: str, model: Model) -> bool:
            method = method_class(name)
            if method.needs_layers and not model.has_layers(method.needs_layers):
                return False
            if model.has_gradients:
                return name not in self.stand_ins and (model.has_graph or not method.needs_graph)
            return not method.needs_gradients

        return [name for name in methods if any(suits(name, self.model(model)) for model in models)]

    @staticmethod
    def unsuitable(methods: Collection[str]) -> InputError:
        for name in sorted(methods):
            if layers := method_class(name).needs_layers:
                return InputError(
                    f"{name!r} needs {LAYERS[layers]}. Use a run with such a --model, or another --method."
                )
        if any(method_class(name).needs_graph for name in methods):
            return InputError(
                f"{some(sorted(methods))} needs a gene graph. Use a run with --model gnn, or another --method."
            )
        return InputError(
            f"{some(sorted(methods))} needs gradients, which only a torch model gives. Use 'occlusion' or 'lime'."
        )

    def uses_posterior(self, model: str) -> bool:
        return self.model(model).uses_posterior and not self.training.is_published

    def options_of(self, method: str) -> dict[str, Any]:
        """All of a method's options, and how its pathways are scored."""
        usual = {"unit": "gene", "rollup": "mean"} | asdict(method_class(method)())
        if method not in METHODS:  # a peer follows the run's other methods
            others = self.method_defaults["saliency"]
            usual |= {name: others[name] for name in {"output", "rollup"} & usual.keys() & others.keys()}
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
        stand_ins = [name for name in self.stand_ins if name not in methods]
        return replace(self, methods=names, method_options=self.method_options | chosen, stand_ins=stand_ins)
