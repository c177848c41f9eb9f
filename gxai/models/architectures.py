"""The three networks. Each is combined with each kind of outcome."""

from dataclasses import replace

from gxai.graph.build import GeneSetsLike, NetworkLike
from gxai.graph.recipe import GraphRecipeLike, as_graph_recipe
from gxai.models.estimator import Estimator
from gxai.models.learners import Learned, Learner
from gxai.models.recipes import TrainingRecipe


class Linear(Estimator):
    """A linear model with a ridge penalty: the yardstick for the other two."""

    def _learn(self, learner: Learner) -> Learned:
        return learner.linear()


class MLP(Estimator):
    """A multilayer perceptron over genes.

    Parameters:
        search: choose the depth and width by 4-fold cross-validation in the training samples.
    """

    def __init__(
        self,
        *,
        scale: str = "auto",
        recipe: str | TrainingRecipe = "default",
        search: bool = False,
        random_state: int | None = 0,
        device: str = "cpu",
    ) -> None:
        super().__init__(scale=scale, recipe=recipe, random_state=random_state, device=device)
        self.search = search

    def _learn(self, learner: Learner) -> Learned:
        return replace(learner, search=self.search).mlp()


class GNN(Estimator):
    """Message passing over a gene graph, then a perceptron with its own weights for each gene.

    The graph is the union of the sources given, and co-expression if none is.

    Parameters:
        gene_sets: a gene set file, or a mapping from names to genes.
        network: an edge list file, a frame with `source`, `target` and perhaps `weight`, or a GeneGraph.
        coexpression: add co-expression edges to the other sources.
        graph: a graph recipe, as a TOML file or a mapping.
        search: choose the depth and width by 4-fold cross-validation in the training samples.
    """

    def __init__(
        self,
        *,
        gene_sets: GeneSetsLike | None = None,
        network: NetworkLike | None = None,
        coexpression: bool = False,
        graph: GraphRecipeLike | None = None,
        scale: str = "auto",
        recipe: str | TrainingRecipe = "default",
        search: bool = False,
        random_state: int | None = 0,
        device: str = "cpu",
    ) -> None:
        super().__init__(scale=scale, recipe=recipe, random_state=random_state, device=device)
        self.gene_sets = gene_sets
        self.network = network
        self.coexpression = coexpression
        self.graph = graph
        self.search = search

    def _learn(self, learner: Learner) -> Learned:
        plan, learner = as_graph_recipe(self.graph), replace(learner, search=self.search)
        plan = replace(plan, coexpression=plan.coexpression or self.coexpression)
        return learner.gnn(*learner.groundwork.graph(self.gene_sets, self.network, plan, learner.seed))
