"""A benchmark's jobs: tuning a peer on a seed of its own, and measuring one method on one model."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from gxai.analysis.fit import fit_model
from gxai.attribute.registry import method_class
from gxai.core.version import VERSION
from gxai.trials.entrants import Entrant
from gxai.trials.sources import Source, problem_of
from gxai.trials.trained import Trained, Unsuited
from gxai.validate.jobs import Arrays

MODEL_ITSELF = "none"  # the `method` of the rows about a model
N_TUNING = 3  # samples

# A process keeps its last cohort and model, since the next job most likely needs them too.
_kept: dict[str, tuple[Any, Any]] = {}


@dataclass(frozen=True, eq=False)
class Lineup:
    """All that the jobs share, by name. A model is one of gxai's names, or an estimator."""

    sources: dict[str, Source]
    models: dict[str, Any]
    entrants: dict[str, Entrant]
    n_samples: int
    recipe: str
    device: str
    model_keys: dict[str, str]  # they change with the user's code
    method_keys: dict[str, str]

    def key(self, data: str, model: str, method: str, seed: int, *others: Any) -> str:
        own = self.sources[data].key, self.model_keys[model], self.method_keys.get(method), seed
        return json.dumps([VERSION, *own, self.n_samples, self.recipe, self.device, *others], sort_keys=True)

    def trained(self, data: str, model: str, seed: int) -> Trained:
        source, cohort = self.sources[data], (self.sources[data].key, seed)
        if _kept.get("cohort", [None])[0] != cohort:
            forget()
            _kept["cohort"] = cohort, source.drawn(seed)
        if _kept.get("model", [None])[0] != (
            key := (model, self.model_keys[model], self.recipe, self.device)
        ):
            simulation, own = (
                _kept["cohort"][1],
                {} if isinstance(self.models[model], str) else {model: self.models[model]},
            )
            problem = problem_of(
                simulation, own, seed=seed, graph=source.graph, recipe=self.recipe, device=self.device
            )
            _kept["model"] = key, Trained(fit_model(problem, model), simulation.truth)
        return _kept["model"][1]


def forget() -> None:
    _kept.clear()


@dataclass(frozen=True)
class Trial:
    data: str
    model: str
    method: str
    seed: int
    key: str
    options: dict[str, Any] = field(default_factory=dict)  # from the tuning

    def run(self, lineup: Lineup) -> Arrays:
        trained = lineup.trained(self.data, self.model, self.seed)
        try:
            return {"result": np.array(json.dumps(self._result(lineup, trained)))}
        except Unsuited as error:
            return {"result": np.array(json.dumps({"rows": [], "note": str(error)}))}

    def _result(self, lineup: Lineup, trained: Trained) -> dict[str, Any]:
        if self.method == MODEL_ITSELF:
            return {"rows": trained.about_model()}
        return {"rows": trained.measured(lineup.entrants[self.method], self.options, lineup.n_samples)}


@dataclass(frozen=True)
class Tuning(Trial):
    """Coordinate ascent on the mean of local FA and EA: each option in turn takes its best value, with the others as they stand."""

    def _result(self, lineup: Lineup, trained: Trained) -> dict[str, Any]:
        entrant, tried = lineup.entrants[self.method], list[dict[str, Any]]()
        if not trained.is_above_chance:
            raise Unsuited("The model is no better than chance, so there is nothing to tune for.")
        frame = trained.samples(min(N_TUNING, lineup.n_samples))

        def attempt(options: dict[str, Any]) -> None:
            if all(options != each["options"] for each in tried):
                why, _ = trained.explained(entrant, options, frame, self.seed)
                assert why is not None
                found = {
                    metric: value for _, scope, metric, value in trained.agreement(why) if scope == "local"
                }
                shares: dict[str, float] = {
                    metric: found[metric] for metric in ("fa", "ea") if metric in found
                }
                tried.append({"options": options, "score": np.mean([*shares.values()] or 0), **shares})

        def best() -> dict[str, Any]:
            return max(tried, key=lambda each: each["score"])["options"]

        kind = method_class(entrant.method)
        usual = {name: value for name, value in asdict(kind()).items() if name in entrant.tuning}
        attempt(usual)
        attempt(usual | {name: value for name, value in kind.stock.items() if name in usual})
        for name, values in entrant.tuning.items():
            for value in values:
                attempt(best() | {name: value})
        return {"rows": tried, "best": best()}
