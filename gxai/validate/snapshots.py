"""What is kept of one training: its performance, and each contrast's scores under keys that all trainings share."""

from collections.abc import Mapping

import numpy as np

from gxai.analysis.conduct import conduct
from gxai.analysis.findings import Keyed, evidence
from gxai.analysis.study import Study
from gxai.validate.jobs import Arrays


def snapshot(study: Study, model: str) -> Arrays:
    fit, found = conduct(study, model, evidence)
    arrays = {"score": np.array(fit.score)}
    for (_, method, output), units in found.items():
        for unit, (keys, scores) in units.items():
            arrays |= {f"{method}.{unit}.keys": keys, f"{method}.{unit}.{output}": scores}
    return arrays


def by_output(arrays: Mapping[str, np.ndarray], method: str, unit: str) -> dict[int, Keyed]:
    """One method's and unit's part of a snapshot. A contrast with no findings is absent."""
    prefix = f"{method}.{unit}."
    parts = {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
    return {int(name): (parts["keys"], scores) for name, scores in parts.items() if name != "keys"}


def aligned(found: dict[int, Keyed], keys: np.ndarray, n_outputs: int) -> np.ndarray:
    """Contrasts x keys, with NaN for what this training did not score. Keys are sorted."""
    result = np.full((n_outputs, len(keys)), np.nan, np.float32)
    for output, (own, values) in found.items():
        result[output, np.isin(keys, own)] = values[np.isin(own, keys)]
    return result
