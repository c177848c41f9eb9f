"""Pathway scores as a table."""

import numpy as np
import pandas as pd

from gxai.aggregate.class_scores import directions
from gxai.probes.pathway_units import PathwayUnits


def pathway_table(units: PathwayUnits, scores: np.ndarray, shifts: np.ndarray) -> pd.DataFrame:
    """Pathway, n_genes, score and direction, from a score per pathway and a shift per gene."""
    columns = {"pathway": units.names, "n_genes": units.sizes, "score": scores}
    return pd.DataFrame(columns | {"direction": directions(units.members @ shifts)})
