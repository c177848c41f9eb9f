"""What a simulator gives."""

from dataclasses import dataclass, field

import pandas as pd

from gxai.core.gene_sets import GeneSets
from gxai.core.truth import Truth
from gxai.tasks.dataset import Dataset


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """A cohort. `groups` and `network` are prior knowledge; only `truth` says what matters."""

    data: Dataset
    groups: GeneSets
    network: pd.DataFrame
    truth: Truth
    # Untouched genes that a method may mistake for planted ones.
    _bystanders: list[str] = field(default_factory=list)
