"""The kinds of model. Each is combined with each kind of outcome, and lends it the account of its parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from inspect import cleandoc
from typing import Any, ClassVar

import numpy as np

from gxai.core.errors import InputError, check_counts
from gxai.core.gene_graph import GeneGraph
from gxai.graph.build import GeneSetsLike, NetworkLike
from gxai.graph.recipe import GraphRecipeLike, as_graph_recipe
from gxai.models.estimator import Estimator
from gxai.models.groundwork import Groundwork
from gxai.models.learners import Learned, Learner
from gxai.models.recipes import Recipe

_EXAMPLE = """Examples:
    >>> data = gxai.simulate_cohort({preset!r}{size}).data
    >>> model = gxai.{name}().fit(data.frame, data.{target})
    >>> predicted = model.predict(data.frame)"""
_COMMON_PARAMETERS = """
        scale: "counts", "linear" or "log"; "auto" recognises it from the training samples.
        normalise: "tmm", "none", or for counts "total"; by default the recipe's.
        recipe: how to preprocess and train: "default", "paper" or "paper-tcga".
        random_state: the seed, or a NumPy `RandomState` or `Generator` to draw it from.
        device: where to train: "cpu", "cuda" or "auto". The fitted model is on the CPU."""
_GRAPH_PARAMETERS = """
        gene_sets: a gene set file, a mapping from names to genes, or a decoupler table.
        network: an edge list file, a frame with `source`, `target` and perhaps `weight`, a networkx graph or a GeneGraph.
        coexpression: add co-expression edges. With no other source, they are the graph.
        graph: a graph recipe, as a TOML file or a mapping.
    """


class _Architecture(Estimator):
    _parameters: str
    _example: ClassVar[dict[str, str]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if hasattr(cls, "_example") and cls.__doc__:
            attributes = cleandoc(Estimator.__doc__ or "").partition("\n\n")[2]
            parts = (
                cleandoc(cls.__doc__),
                cleandoc(cls._parameters),
                attributes,
                _EXAMPLE.format(name=cls.__name__, **cls._example),
            )
            cls.__doc__ = "\n\n".join(parts)


class Linear(_Architecture):
    _parameters = (
        """
    Args:
        penalty: the ridge penalty per gene; by default 1/300 for classes, and tuned for a number or survival."""
        + _COMMON_PARAMETERS
    )

    def _learn(self, learner: Learner) -> Learned:
        return learner.linear()


@dataclass(kw_only=True, eq=False, repr=False)
class MLP(_Architecture):
    _parameters = (
        """
    Args:
        hidden: the widths of the hidden layers; by default one of 64. For a number or survival, only the first counts.
        search: for classes, choose the depth and width by 4-fold cross-validation in the training samples.
        penalty: the weight decay for classes, by default 0.003; for a number or survival the ridge penalty per gene, by default tuned."""
        + _COMMON_PARAMETERS
    )

    hidden: int | Sequence[int] | None = None
    search: bool = False

    def _resolved(self) -> Recipe:
        recipe = super()._resolved()
        widths = tuple(np.ravel(recipe.hidden if self.hidden is None else self.hidden).tolist())
        for width in widths or [0]:
            check_counts(hidden=width)
        return replace(recipe, hidden=widths, search=self.search)

    def _learn(self, learner: Learner) -> Learned:
        return learner.mlp()


@dataclass(kw_only=True, eq=False, repr=False)
class OnGraph(Estimator):
    gene_sets: GeneSetsLike | None = None
    network: NetworkLike | None = None
    coexpression: bool = False
    graph: GraphRecipeLike | None = None

    def _graph_on(self, work: Groundwork, seed: int) -> GeneGraph:
        if work.rows.shape[1] == 1:
            raise InputError(
                "A graph needs two genes that vary, and there is 1 feature(s). Use the linear model."
            )
        plan = as_graph_recipe(self.graph)
        plan = replace(plan, coexpression=plan.coexpression or self.coexpression)
        return work.graph(self.gene_sets, self.network, plan, seed)


@dataclass(kw_only=True, eq=False, repr=False)
class GNN(MLP, OnGraph):
    _parameters = (
        MLP._parameters  # noqa: SLF001
        + """
        message_passing: try the trained messages, which count only where they help held-out samples."""
        + _GRAPH_PARAMETERS
    )

    message_passing: bool = True

    def _learn(self, learner: Learner) -> Learned:
        return learner.gnn(self._graph_on(learner.groundwork, learner.seed), self.message_passing)


@dataclass(kw_only=True, eq=False, repr=False)
class Graph(_Architecture, OnGraph):
    _parameters = (
        """
    Args:
        architecture: "gcn", "gat", "sage", "gin" or "cheb". Or a class or function that makes your own module from
            (n_genes, n_outputs), whose `forward(x, edge_index, batch)` gives a row for each graph.
        layers: a standard architecture's depth.
        width: its channels.
        epochs: the most, each of 8 steps or more. Training stops when 15% of the training samples, held out, stop improving.
        batch_size: the most samples in a step. A large graph gets fewer.
        learning_rate: Adam's.
        penalty: the weight decay; by default none."""
        + _COMMON_PARAMETERS
        + _GRAPH_PARAMETERS
    )

    architecture: str | Callable[[int, int], Any] = field(default="gcn", kw_only=False)
    layers: int = 2
    width: int = 16
    epochs: int = 100
    batch_size: int = 32
    learning_rate: float = 0.003

    def _learn(self, learner: Learner) -> Learned:
        from gxai.models.graph_plan import Plan  # PyG takes seconds to import

        plan = Plan(**{each.name: getattr(self, each.name) for each in fields(Plan)})
        work, graph = learner.groundwork, self._graph_on(learner.groundwork, learner.seed)
        network, epochs = plan.trained(graph, work.rows, learner.task, learner.seed, learner.device)
        return Learned(network, work.preprocessor, work.rows, graph, {"epochs": epochs})
