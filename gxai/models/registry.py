"""The models by name. Estimators are imported on first use, so that the command line's help comes at once."""

from dataclasses import dataclass, field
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
    # It weighs genes by their posterior effects, unless a paper's recipe trains it.
    uses_posterior: bool = False
    has_gradients: bool = True
    is_costly: bool = False  # gxai has no shortcut through it
    has_own_graph: bool = False
    settings: dict[str, str] = field(default_factory=dict)

    def has_layers(self, kind: str) -> bool:
        """PyG's, with "messages" or "attention". Whether a user's module attends shows only when it is built."""
        architecture = self.settings.get("architecture", "").strip("'")
        return self.has_graph and self.is_costly and (kind != "attention" or architecture in ("gat", "given"))

    def make(self, task: str, **settings: Any) -> Any:
        """The estimator for that kind of task, with those of the settings that it takes."""
        kind, settings = resolve_name(self.estimator + task), settings | self.settings
        return kind(
            **{name: settings[name] for name in signature(kind).parameters if settings.get(name) is not None}
        )


def _standard(name: str, short: str, title: str, source: str) -> Model:
    title = f"{title} ({short}; {source})"
    return Model(title, short, "gxai:Graph", True, False, is_costly=True, settings={"architecture": name})


MODELS = {
    "mlp": Model("multilayer perceptron (MLP)", "MLP", "gxai:MLP"),
    "gnn": Model("graph neural network (GNN)", "GNN", "gxai:GNN", has_graph=True, uses_posterior=True),
    "linear": Model("linear model", "linear model", "gxai:Linear", has_hidden_layer=False),
    "gcn": _standard("gcn", "GCN", "graph convolutional network", "Kipf and Welling, 2017"),
    "gat": _standard("gat", "GAT", "graph attention network", "Veličković et al., 2018"),
    "sage": _standard(
        "sage", "GraphSAGE", "sample-and-aggregate network", "Hamilton, Ying and Leskovec, 2017"
    ),
    "gin": _standard("gin", "GIN", "graph isomorphism network", "Xu et al., 2019"),
    "cheb": _standard("cheb", "ChebNet", "Chebyshev network", "Defferrard, Bresson and Vandergheynst, 2016"),
}
OWN_NAME = r"[A-Za-z0-9]([A-Za-z0-9 _-]{0,38}[A-Za-z0-9])?"  # it names folders


def short_name(name: str) -> str:
    return MODELS[name].short if name in MODELS else f"{name} model"
