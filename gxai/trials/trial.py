"""A benchmark's jobs: tuning a peer on a seed of its own, and measuring one method on one model."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from itertools import product
from typing import Any

import numpy as np

from gxai.analysis.fit import fit_model
from gxai.attribute.peers import PEERS
from gxai.evaluate.agreement import AGREEMENTS
from gxai.trials.entrants import Entrant
from gxai.trials.sources import Source, problem_of
from gxai.trials.trained import Trained, Unsuited
from gxai.validate.jobs import Arrays

MODEL_ITSELF = "none"  # the `method` of the rows about a model
N_TUNING = 3  # samples
# The cohort and the model that this process made last, with their keys: its next job most likely needs them too.
LAST: dict[str, tuple[Any, Any]] = {}


def _kept(kind: str, key: Any, make: Callable[[], Any]) -> Any:
    if kind not in LAST or LAST[kind][0] != key:
        LAST.pop(kind, None)  # or two would be held at once
        LAST[kind] = key, make()
    return LAST[kind][1]


@dataclass(frozen=True, eq=False)
class Lineup:
    """All that the jobs share, by name. A model is one of gxai's names, or an estimator."""

    sources: dict[str, Source]
    models: dict[str, Any]
    entrants: dict[str, Entrant]
    n_samples: int
    recipe: str
    device: str
    model_keys: dict[str, str]  # they change with the user's code, and with gxai's
    method_keys: dict[str, str]

    def key(self, data: str, model: str, method: str, seed: int, *others: Any) -> str:
        own = self.sources[data].key, self.model_keys[model], self.method_keys.get(method), seed
        return json.dumps([*own, self.n_samples, self.recipe, self.device, *others], sort_keys=True)

    def trained(self, data: str, model: str, seed: int) -> Trained:
        source = self.sources[data]
        own = {} if isinstance(self.models[model], str) else {model: self.models[model]}

        def train() -> Trained:
            simulation = _kept("cohort", (source.key, seed), lambda: source.drawn(seed))
            problem = problem_of(
                simulation, own, seed=seed, graph=source.graph, recipe=self.recipe, device=self.device
            )
            return Trained(fit_model(problem, model), simulation.truth)

        return _kept("model", (model, self.key(data, model, MODEL_ITSELF, seed)), train)


@dataclass(frozen=True)
class Trial:
    data: str
    model: str
    method: str
    seed: int
    key: str
    options: dict[str, dict[str, Any]] = field(default_factory=dict)  # for each unit, from the tuning

    def run(self, lineup: Lineup) -> Arrays:
        trained = lineup.trained(self.data, self.model, self.seed)
        try:
            result = self._result(lineup, trained)
        except Unsuited as error:
            result = {"rows": [], "note": str(error)}
        return {"result": np.array(json.dumps(result))}

    def _result(self, lineup: Lineup, trained: Trained) -> dict[str, Any]:
        if self.method == MODEL_ITSELF:
            return {"rows": trained.about_model()}
        entrant, n_samples = lineup.entrants[self.method], lineup.n_samples
        genes, edges = self.options.get("gene", {}), self.options.get("edge", {})
        if genes == edges:
            return {"rows": trained.measured(entrant, genes, n_samples, "gene", "edge")}
        of_edges = [row for row in trained.measured(entrant, edges, n_samples, "edge") if row[0] == "edge"]
        return {"rows": trained.measured(entrant, genes, n_samples, "gene") + of_edges}


@dataclass(frozen=True)
class Tuning(Trial):
    """Coordinate ascent: each option in turn takes its best value, with the others as they stand.

    A peer that masks genes gets one setting for local FA, and one for local EA. Any other gets one for their mean.
    """

    def _result(self, lineup: Lineup, trained: Trained) -> dict[str, Any]:
        entrant, tried = lineup.entrants[self.method], list[dict[str, Any]]()
        if not trained.is_above_chance:
            trained.check(entrant)
            raise Unsuited("The model is no better than chance there, so there is nothing to tune for.")
        frame, kind = trained.samples(min(N_TUNING, lineup.n_samples)), PEERS[entrant.method]

        def attempt(options: dict[str, Any]) -> None:
            if all(options != each["options"] for each in tried):
                why, _ = trained.explained(entrant, options, frame, self.seed)
                found = {(scope, metric): value for _, scope, metric, value in trained.agreement(why)}
                shares = {metric: found.get(("local", metric), 0) for metric in AGREEMENTS.values()}
                tried.append({"options": options} | shares)

        def best(unit: str) -> dict[str, Any]:
            metrics = [AGREEMENTS[unit]] if kind.masks_genes else AGREEMENTS.values()
            return max(tried, key=lambda each: sum(each[metric] for metric in metrics))["options"]

        usual = {name: value for name, value in asdict(kind()).items() if name in entrant.tuning}
        attempt(usual)
        attempt(usual | {name: value for name, value in kind.stock.items() if name in usual})
        for name, values in entrant.tuning.items():
            for unit, value in product(AGREEMENTS, values):
                attempt(best(unit) | {name: value})
        return {"rows": tried, "best": {unit: best(unit) for unit in AGREEMENTS}}
