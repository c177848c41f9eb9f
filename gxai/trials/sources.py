"""Where a benchmark's cohorts come from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from inspect import signature
from typing import Any, Self

import joblib

from gxai.analysis.problem import Problem
from gxai.analysis.settings import USUAL_HOLDOUT, Settings
from gxai.core.errors import check_counts, known_names
from gxai.graph.recipe import GraphRecipe, as_graph_recipe
from gxai.models.own import described
from gxai.simulate.generate import simulate_cohort
from gxai.simulate.planting import made_up, plant_module
from gxai.simulate.presets import KINDS, MODULE, PLANTED, PRESETS, REFERENCE, Design, design_of
from gxai.simulate.simulation import Simulation
from gxai.tasks.dataset import task_of

NAMES = (*PRESETS, *PLANTED, *KINDS)
_OF_GRAPH = [each.name for each in fields(GraphRecipe)]


def parameters_of(preset: str) -> list[str]:
    """The simulator's, and then a graph recipe's."""
    known_names("simulation", preset, NAMES)
    if preset in PRESETS:
        return [*(each.name for each in fields(Design)), *_OF_GRAPH]
    own = list(signature(plant_module).parameters)[2:]
    return [*(each for each in own if each != "kind" or preset == MODULE), "n_genes", *_OF_GRAPH]


@dataclass(frozen=True, eq=False)
class Source:
    """A preset, from which each seed draws a cohort; or one `fixed` cohort, which each seed splits anew."""

    preset: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    graph: dict[str, Any] = field(default_factory=dict)
    fixed: Simulation | None = None

    @classmethod
    def of(cls, preset: str, parameters: Mapping[str, Any]) -> Self:
        known_names(f"parameter of {preset}:", list(parameters), parameters_of(preset))
        graph = {name: each for name, each in parameters.items() if name in _OF_GRAPH}
        own = {name: each for name, each in parameters.items() if name not in graph}
        as_graph_recipe(graph)
        if preset in PRESETS:
            design_of(preset, **own)
        check_counts(n_genes=own.get("n_genes"))
        return cls(preset, own, graph)

    @cached_property
    def key(self) -> str:
        return str(joblib.hash([self.preset, self.parameters, self.graph, self.fixed]))

    def drawn(self, seed: int) -> Simulation:
        if self.fixed is not None:
            return self.fixed
        if self.preset in PRESETS:
            return simulate_cohort(self.preset, seed=seed, **self.parameters)
        given: dict[str, Any] = self.parameters | ({"kind": self.preset} if self.preset in KINDS else {})
        size = {"n_genes": given.pop("n_genes")} if "n_genes" in given else {}
        if given.keys().isdisjoint(["background", "network", "gene_sets"]):
            given["background"], given["network"] = made_up(seed, **size)
        return simulate_cohort(MODULE if self.preset in KINDS else self.preset, seed=seed, **given)


def problem_of(
    simulation: Simulation, estimators: Mapping[str, Any] | None = None, **settings: Any
) -> Problem:
    """What `gxai run` would study, given the simulation's groups, network and reference class. One split tests it, as in the paper."""
    usual: dict[str, Any] = {
        "output": task_of(simulation.data).usual_output,
        "reference": REFERENCE if REFERENCE in simulation.truth.samples.values() else None,
        "holdout": USUAL_HOLDOUT,
        "own": {name: described(each) for name, each in (estimators or {}).items()},
    }
    sets, network = simulation.groups or None, simulation.network if len(simulation.network) else None
    chosen = Settings.of(None, None, **usual | settings)
    return Problem.of(
        simulation.data, chosen, gene_sets=sets, network=network, pathways=sets, estimators=estimators or {}
    )
