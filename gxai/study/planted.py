"""Studies of simulated cohorts, for the measurement scripts."""

from typing import Any

import pandas as pd

from gxai.core.truth import Truth
from gxai.simulate.generate import Simulation
from gxai.simulate.presets import REFERENCE
from gxai.study.explained_class import explain_classes
from gxai.study.findings import assess
from gxai.study.measures import measure, pool
from gxai.study.study import Settings, Study
from gxai.study.trained import Trained


def study_of(simulation: Simulation, **settings: Any) -> Study:
    """What `gxai run` would study, given the simulation's groups, network and reference class."""
    reference = REFERENCE if REFERENCE in simulation.truth.samples.values() else None
    chosen = Settings(["mlp", "gnn"], ["ig"], reference, **settings)
    return Study(simulation.data, chosen, simulation.groups, simulation.network, simulation.groups)


def score_method(trained: Trained, method: str, truth: Truth | None, **options: Any) -> pd.DataFrame:
    """The model's performance and every metric of the method, one per row."""
    classes = explain_classes(trained, method, with_reference=False, **options)
    rows = [row for each in classes for row in measure(each, truth)]
    performance = assess(trained)
    rows += [
        {"unit": "sample", "scope": "global", "metric": name, "value": performance[name], "n": 1}
        for name in ("balanced_accuracy", "brier")
    ]
    return pool(rows)
