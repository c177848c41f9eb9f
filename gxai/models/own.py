"""The user's unfitted estimators, as models of a run."""

import re
from collections.abc import Mapping, Sequence
from inspect import signature
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor

from gxai.core.errors import InputError, some
from gxai.graph.recipe import GraphRecipe, as_graph_recipe
from gxai.models.adapters import AsLogits, EstimatorNetwork
from gxai.models.architectures import GNN, Graph, OnGraph
from gxai.models.classifier import Classifier
from gxai.models.estimator import Estimator
from gxai.models.foreign import ForeignNetwork, to_sides
from gxai.models.learners import Learned, Learner
from gxai.models.registry import OWN_NAME
from gxai.models.regressor import Regressor, Survival
from gxai.models.wrapped import Wrapped

_RESERVED = ("none", "signature", "covariates", "evidence")
_SHARED = ("scale", "normalise", "recipe")  # a run prepares the values once, for all of its models
_SOURCES = ("gene_sets", "network")
_KINDS = {"Classifier": Classifier, "Regressor": Regressor, "Survival": Survival}


class _Other(Estimator):
    """Any scikit-learn estimator, on the values that gxai's own models read."""

    estimator: Any

    def _learn(self, learner: Learner) -> Learned:
        work, task, model = learner.groundwork, learner.task, clone(self.estimator)
        for name, each in model.get_params().items():
            if name.endswith("random_state") and each is None:
                model.set_params(**{name: learner.seed})
        # For survival, the martingale residuals over the loss's curvature are one step from the log hazard.
        wanted = task.codes if is_classifier(model) else task.design[:, 0] / task.curvature
        try:
            model.fit(pd.DataFrame(work.rows.numpy(), columns=work.preprocessor.genes, copy=True), wanted)
        except ValueError as error:
            raise InputError(
                f"Your {type(model).__name__} cannot be fitted: {error} It is given normalised, standardised values of the genes that each fold keeps."
            ) from error
        inner = EstimatorNetwork(model, work.preprocessor.genes, work.rows)
        steps = [AsLogits(False)] if is_classifier(model) else []
        network = ForeignNetwork(inner, *steps, to_sides(len(task.contrasts)))
        return Learned(network, work.preprocessor, work.rows)


class _OtherClassifier(_Other, Classifier):
    pass


class _OtherRegressor(_Other, Regressor):
    pass


def named_estimators(models: Any) -> tuple[list[str], dict[str, Any]]:
    """All the names, and the user's estimators among them. In a list, an estimator is named after its class."""
    if not isinstance(models, Mapping):
        given = list(models) if isinstance(models, Sequence) else [models]
        names = [each if isinstance(each, str) else type(each).__name__ for each in given]
    else:
        names, given = list(models), list(models.values())
    own = {name: each for name, each in zip(names, given, strict=True) if not isinstance(each, str)}
    if renamed := [name for name, each in zip(names, given, strict=True) if name not in own and name != each]:
        raise InputError(
            f"One of gxai's models keeps its name, as in {{'gnn': 'gnn'}}. Give {some(renamed)} an estimator."
        )
    if bad := [
        name for name in own if not re.fullmatch(OWN_NAME, str(name)) or str(name).lower() in _RESERVED
    ]:
        raise InputError(
            f"A model cannot be called {some(bad)}. Use up to 40 letters, digits, spaces, _ and -, and none of {some(_RESERVED)}."
        )
    if len({name.lower() for name in names}) < len(names):
        raise InputError(f"Two of the models {some(names)} have one name. Give a dict, with a name for each.")
    return names, own


def described(estimator: Any) -> dict[str, Any]:
    """What a run keeps of it: its traits, and those settings that are plain values."""
    if isinstance(estimator, type | Wrapped) or not (
        hasattr(estimator, "fit") and hasattr(estimator, "get_params")
    ):
        raise InputError(
            f"{getattr(estimator, '__name__', type(estimator).__name__)} is no estimator that a run can train. Give one such as "
            "`RandomForestClassifier()`, or for a PyG module, `gxai.GraphClassifier(YourClass)`."
        )
    title, is_ours = type(estimator).__name__, isinstance(estimator, Estimator)
    if is_ours and not type(estimator).__module__.startswith("gxai."):
        raise InputError(
            f"A run would not call what {title} adds to gxai's estimator. Give that estimator itself."
        )
    if isinstance(estimator, Graph) and callable(estimator.architecture):
        title = getattr(estimator.architecture, "__name__", "PyG module")
    settings = {}
    for name, each in estimator.get_params().items():
        # Anything else is known by its kind: a table of gene sets, say, may come as a file or as a mapping.
        is_plain = isinstance(each, str | int | float) and not (is_ours and name in (*_SOURCES, "graph"))
        if not name.endswith(("device", "n_jobs", "verbose")):
            settings[name] = repr(each if each is None or is_plain else "given")
    return {
        "title": title,
        "has_graph": isinstance(estimator, OnGraph),
        "uses_posterior": isinstance(estimator, GNN),
        "has_gradients": is_ours,
        "has_hidden_layer": hasattr(estimator, "hidden") and is_ours,
        "is_costly": isinstance(estimator, Graph) or not is_ours,
        "has_own_graph": is_ours and _has_own_graph(estimator),
        "settings": settings,
    }


def given_again(models: Any, saved: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """The estimators, if they are those that a run describes."""
    own = named_estimators(models)[1]
    for name, estimator in own.items():
        if name not in saved:
            raise InputError(f"The run has no model {name!r} of your own. It has {some(saved) or 'none'}.")
        now, then = (
            {"class": each["title"]} | each["settings"] for each in (described(estimator), saved[name])
        )
        if changed := [f"{key}={value}" for key, value in then.items() if now.get(key, value) != value]:
            raise InputError(f"The run's model {name!r} had {', '.join(changed)}. Give it as it was.")
    return own


def _has_own_graph(estimator: Any) -> bool:
    sources = (getattr(estimator, name, None) for name in _SOURCES)
    return any(each is not None for each in sources) or getattr(estimator, "coexpression", False)


def for_run(estimator: Any, kind: str, run: dict[str, Any]) -> Estimator:
    """A new estimator for that kind of task. What the user left as it was follows the run, and so does the seed."""
    if not isinstance(estimator, Estimator):
        return _other(estimator, kind, run)
    family = type(estimator)
    if not isinstance(estimator, _KINDS[kind]):
        family = resolve_name("gxai:" + re.sub("|".join(_KINDS), kind, family.__name__))
    usual, own = signature(family).parameters, estimator.get_params(deep=False)
    changed = {name: each for name, each in own.items() if not _is_default(each, usual[name].default)}
    if differing := [name for name in _SHARED if name in changed and changed[name] != run[name]]:
        raise InputError(
            f"A run's models share their {some(differing)}. Give that to `analyse`, not to the estimator."
        )
    if _has_own_graph(estimator):
        run = run | dict.fromkeys([*_SOURCES, "coexpression"])
    if "graph" in changed and run["graph"]:  # the controls of `validate` spoil it
        changed["graph"] = vars(as_graph_recipe(changed["graph"])) | {
            name: each for name, each in run["graph"].items() if each != getattr(GraphRecipe(), name)
        }
    seed = own["random_state"]
    changed["random_state"] = run["random_state"] + (int(seed) if isinstance(seed, int | np.integer) else 0)
    return family(**{name: run[name] for name in usual if run.get(name) is not None} | changed)


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (np.isscalar(value) and value == default)


def _other(estimator: Any, kind: str, run: dict[str, Any]) -> Estimator:
    name, of_classes = type(estimator).__name__, kind == "Classifier"
    if not (is_classifier if of_classes else is_regressor)(estimator):
        raise InputError(
            f"Your {name} does not suit this outcome. Give a {'classifier' if of_classes else 'regressor'}."
        )
    if of_classes and not (hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")):
        raise InputError(
            f"Your {name} has no `predict_proba` or `decision_function`, so it has no score to explain."
        )
    shared = {name: run[name] for name in (*_SHARED, "random_state")}
    model = (_OtherClassifier if of_classes else _OtherRegressor)(**shared)
    model.estimator = estimator
    return model
