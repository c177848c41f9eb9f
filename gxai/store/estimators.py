"""A fitted estimator as JSON and safetensors, so that loading it runs no code."""

import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load, save

from gxai.analysis.problem import Problem
from gxai.core.gene_graph import GeneGraph
from gxai.evidence.scaling import Scaling
from gxai.io.files import write_json
from gxai.models.fitted import Fitted, Internals, internals, restore
from gxai.models.foreign import Absent, ForeignNetwork
from gxai.models.network import network_from, with_messages
from gxai.models.preprocessing import Preprocessor
from gxai.models.training_set import RawRows, TrainingSet

_OF_STEPS = "kept", "centre", "spread", "factors", "covariate_scaling", "covariate_shifts", "limits"
_OF_SCALING = "shares", "reference"


def save_estimator(path: Callable[[str], Path], folder: str, kind: str, model: Fitted) -> None:
    """Save what was fitted. The training rows and the constructor's arguments are the run's to keep."""
    fitted = internals(model)
    scaling = fitted.preprocessor.scaling
    arrays = {f"network.{name}": tensor.numpy() for name, tensor in model.network_.state_dict().items()}
    for part, owner, names in (
        ("preprocessor", fitted.preprocessor, _OF_STEPS),
        ("scaling", scaling, _OF_SCALING),
        ("training", fitted.training, ("codes", "class_means")),
        ("fitted", fitted, ("covariate_effects",)),
        ("graph", model.graph_, ("pairs", "weights", "origins")),
    ):
        arrays |= {f"{part}.{name}": getattr(owner, name, None) for name in names}
    description = {
        "kind": kind,
        "classes": fitted.sides.tolist(),
        "units": fitted.units,
        "scaling": {name: each for name, each in vars(scaling).items() if name not in _OF_SCALING},
        "take_logarithm": fitted.preprocessor.take_logarithm,
        "configuration": model.network_.configuration,
    }
    write_json(path(f"{folder}/classifier.json"), description, indent=2)
    contiguous = {name: np.array(array, order="C") for name, array in arrays.items() if array is not None}
    path(f"{folder}/weights.safetensors").write_bytes(save(contiguous))


def load_estimator(
    read: Callable[[str], bytes], name: str, fold: int, problem: Problem, estimator: Fitted | None = None
) -> Fitted:
    """One fold's model. Given an estimator, it becomes that, with PyG's layer."""
    model, frame = estimator or Fitted(), problem.inputs
    folder, seen = f"models/{name}/{fold}", ~problem.unseen[fold]
    if estimator is None:
        model.recipe = problem.settings.recipe
    description = json.loads(read(f"{folder}/classifier.json"))
    parts: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for key, array in load(read(f"{folder}/weights.safetensors")).items():
        part, _, field = key.partition(".")
        parts[part][field] = array
    sides, units = np.array(description["classes"], dtype=object), tuple(description["units"])
    scaling = Scaling(**description["scaling"] | parts["scaling"])
    steps = Preprocessor(frame.columns, scaling, description["take_logarithm"], **parts["preprocessor"])
    training = TrainingSet(RawRows(frame.to_numpy(), np.flatnonzero(seen), steps), **parts["training"])
    effects = parts["fitted"].get("covariate_effects")
    restore(model, Internals(steps, training, type(problem.task), sides, effects, units))
    model.graph_ = GeneGraph(model.genes_, **parts["graph"], directed=False) if parts["graph"] else None
    state = {key: torch.from_numpy(array) for key, array in parts["network"].items()}
    if (configuration := description["configuration"])["kind"] == "perceptron":
        model.network_ = network_from(configuration, state, len(model.genes_), model.graph_)
    elif configuration["kind"] == "own" and name not in problem.estimators:
        model.network_ = ForeignNetwork(Absent(name))
    else:
        from gxai.models.graph_plan import rebuilt  # PyG takes seconds to import

        assert model.graph_ is not None
        architecture = configuration.get("architecture") or problem.estimators[name].architecture
        configuration["architecture"] = architecture
        model.network_ = rebuilt(configuration, state, model.graph_, len(problem.names))
    if estimator is not None:
        with_messages(model.network_)
    return model
