"""A graph network's settings: building it, training it, and building it again from a run."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from gxai.core.device import seeded
from gxai.core.errors import InputError, check_counts, check_size, known_names
from gxai.core.gene_graph import GeneGraph
from gxai.core.seeds import derive
from gxai.models.adapters import check_repeatable, last_step
from gxai.models.end_to_end import LEAST_BATCH, Schedule, Training
from gxai.models.foreign import OWN, ForeignNetwork, to_sides
from gxai.models.graph_call import Call, reads_edge_features, takes_edge_values
from gxai.models.graph_model import GraphModel
from gxai.models.standard import LAYERS, StandardNetwork
from gxai.tasks.task import Task

Build = Callable[[int, int], nn.Module]

_MOST_LAYERS, _MOST_WIDTH = 16, 256


@dataclass(frozen=True)
class Plan(Schedule):
    """`architecture` is the name of a standard one, or builds the user's."""

    architecture: str | Build
    layers: int
    width: int

    def __post_init__(self) -> None:
        if not callable(self.architecture):
            known_names("architecture", [self.architecture], LAYERS)
        for name in ("layers", "width", "epochs", "batch_size"):
            check_counts(**{name: getattr(self, name) or 0})
        check_size(learning_rate=self.learning_rate or 0)
        if self.batch_size < LEAST_BATCH and not callable(self.architecture):
            raise InputError(
                f"A standard architecture centres each batch, so `batch_size` must be {LEAST_BATCH} or more."
            )
        if self.layers > _MOST_LAYERS or self.width > _MOST_WIDTH:
            raise InputError(f"Ask for at most {_MOST_LAYERS} layers, of a width of {_MOST_WIDTH}.")

    def blank(self, graph: GeneGraph, n_outputs: int) -> ForeignNetwork:
        n_genes, edges = len(graph.genes), graph.to_pyg()
        if isinstance(self.architecture, str):
            shape = {name: getattr(self, name) for name in ("architecture", "layers", "width")}
            model, configuration = StandardNetwork(n_genes, n_outputs, **shape), {"kind": "standard"} | shape
        else:
            model, configuration = _built(self.architecture, n_genes, n_outputs), OWN
        on_edges = {}
        if reads_edge_features(model):
            on_edges["edge_attr"] = edges.edge_weight[:, None]
        elif takes_edge_values(model) or Call.of(model, []).as_data:
            on_edges["edge_weight"] = edges.edge_weight
        body = GraphModel(model, edges.edge_index, n_genes, **on_edges).eval()
        rows = torch.linspace(-1, 2, 2 * n_genes).sin().view(2, -1)
        if (count := body.check(rows).shape[1]) != n_outputs:
            raise InputError(
                f"Your module gives {count} outputs for a graph, and was built with n_outputs={n_outputs}."
            )
        if (last := last_step(body, rows)) in ("Sigmoid", "Softmax"):
            raise InputError(
                f"Your module ends in a {last.lower()}. Leave that out: gxai trains on the raw scores."
            )
        return ForeignNetwork(body, to_sides(n_outputs), configuration=configuration)

    def trained(
        self, graph: GeneGraph, rows: Tensor, task: Task, seed: int, device: torch.device
    ) -> tuple[ForeignNetwork, int]:
        """The network at its best epoch, on the CPU, and that epoch."""
        with seeded(derive(seed, "training"), device):
            network = self.blank(graph, len(task.contrasts))
            epoch = Training(self, network.to(device), rows.to(device), task, seed).run()
        if not network.cpu()(rows[:2]).isfinite().all():
            raise InputError("Training diverged. Lower `learning_rate`, or check --scale.")
        check_repeatable(network, rows[:2])
        return network, epoch


def rebuilt(
    configuration: dict[str, Any], state: dict[str, Tensor], graph: GeneGraph, n_outputs: int
) -> ForeignNetwork:
    """A saved network. Of the user's own, the configuration holds the code that they gave again."""
    plan = Plan(configuration["architecture"], configuration.get("layers", 1), configuration.get("width", 1))
    with seeded(0):
        network = plan.blank(graph, n_outputs)
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        raise InputError(
            f"The module is not the one that the run trained: {error} Give the same code."
        ) from None
    return network


def _built(build: Build, n_genes: int, n_outputs: int) -> Any:
    cure = "Give a class or a function that makes a new module from (n_genes, n_outputs), as every fold needs its own."
    if isinstance(build, nn.Module):
        raise InputError(f"The module is built already. {cure} To explain a trained one, use `gxai.wrap`.")
    try:
        model = build(n_genes, n_outputs)
    except TypeError as error:
        raise InputError(f"The module cannot be built: {error}. {cure}") from error
    if not isinstance(model, nn.Module) or not any(each.requires_grad for each in model.parameters()):
        raise InputError(f"What was built is no torch module with weights. {cure}")
    # Or a function that always gives the same one would carry one fold's labels to the next.
    return deepcopy(model)
