"""What is kept of one training: its accuracy, and each class's scores under keys that all trainings share."""

from collections.abc import Iterable, Mapping

import numpy as np

from gxai.study.explained_class import explain_classes
from gxai.study.findings import assess
from gxai.study.scores import Keyed, evidence
from gxai.study.trained import Trained
from gxai.study.validation.jobs import Arrays


def snapshot(trained: Trained, methods: Iterable[str]) -> Arrays:
    arrays = {"accuracy": np.array(assess(trained)["balanced_accuracy"])}
    for method in methods:
        for explained in explain_classes(trained, method):
            position = trained.study.classes.index(explained.label)
            for unit, (keys, scores) in evidence(explained).items():
                arrays |= {f"{method}.{unit}.keys": keys, f"{method}.{unit}.{position}": scores}
            del explained  # or its edge scores would stay in memory beside the next class's
    return arrays


def by_class(arrays: Mapping[str, np.ndarray], method: str, unit: str) -> dict[int, Keyed]:
    """One method's and unit's part of a snapshot. A class with no findings is absent."""
    prefix = f"{method}.{unit}."
    parts = {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
    return {int(name): (parts["keys"], scores) for name, scores in parts.items() if name != "keys"}


def aligned(found: dict[int, Keyed], keys: np.ndarray, n_classes: int) -> np.ndarray:
    """Classes x keys, with NaN for what this training did not score. Keys are sorted."""
    result = np.full((n_classes, len(keys)), np.nan, np.float32)
    for position, (own, values) in found.items():
        result[position, np.isin(keys, own)] = values[np.isin(own, keys)]
    return result
