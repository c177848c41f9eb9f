"""The models by name. Estimators are imported on first use, so that the command line's help comes at once."""

from dataclasses import dataclass
from inspect import signature
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Model:
    title: str
    short: str
    estimator: str  # its estimators' names start so
    has_graph: bool = False
    has_hidden_layer: bool = True
    uses_posterior: bool = (
        False  # it weighs genes by their posterior effects, unless a paper's recipe trains it
    )

    def make(self, task: str, **settings: Any) -> Any:
        """The estimator for that kind of task, with those of the settings that it takes."""
        kind = resolve_name(self.estimator + task)
        return kind(**{name: settings[name] for name in signature(kind).parameters if name in settings})


MODELS = {
    "mlp": Model("multilayer perceptron (MLP)", "MLP", "gxai:MLP"),
    "gnn": Model("graph neural network (GNN)", "GNN", "gxai:GNN", has_graph=True, uses_posterior=True),
    "linear": Model("linear model", "linear model", "gxai:Linear", has_hidden_layer=False),
}
