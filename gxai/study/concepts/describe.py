"""One class's concepts as rows of the concept tables."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from torch import Tensor

from gxai.aggregate.class_scores import class_score, directions
from gxai.aggregate.pathways import pathway_table
from gxai.probes.pathway_units import PathwayUnits
from gxai.study.findings import Tables, ranked

N_TOP_SAMPLES, N_GENES, N_PATHWAYS = 10, 5000, 100


@dataclass(frozen=True, eq=False)
class Describer:
    """A class's samples, preprocessed. Concepts are described by those that are `explained`."""

    tables: Tables
    keys: dict[str, str]
    samples: pd.Index
    x: Tensor
    explained: np.ndarray
    baseline: Tensor
    genes: pd.Index
    pathways: PathwayUnits
    seed: int

    def add(
        self, concept: str, importance: float, values: np.ndarray, localise: Callable[[Tensor], np.ndarray]
    ) -> None:
        keys, candidates = self.keys | {"concept": concept}, np.flatnonzero(self.explained & (values > 0))
        samples = pd.DataFrame(keys | {"sample": self.samples, "value": values})
        self.tables["concept_samples"].append(samples.sort_values("value", ascending=False, kind="stable"))
        top = candidates[np.argsort(-values[candidates], kind="stable")[:N_TOP_SAMPLES]]
        name, direction = self._add_genes(keys, self.x[top], localise) if len(top) else ("(unused)", None)
        row = {
            "importance": importance,
            "name": name,
            "direction": direction,
            "top_samples": ", ".join(self.samples[top[:5]]),
        }
        self.tables["concepts"].append(pd.DataFrame([keys | row]))

    def _add_genes(
        self, keys: dict[str, str], x: Tensor, localise: Callable[[Tensor], np.ndarray]
    ) -> tuple[str, str | None]:
        """Gives the concept's name: its best pathway with that pathway's direction, or else its best genes."""
        scores, shifts = class_score(localise(x)), (x - self.baseline).mean(dim=0).numpy()
        genes = ranked(
            pd.DataFrame({"gene": self.genes, "score": scores, "direction": directions(shifts)}), self.seed
        )
        self.tables["concept_genes"].append(genes.head(N_GENES).assign(**keys))
        pathways = ranked(pathway_table(self.pathways, self.pathways.roll_up(scores), shifts), self.seed)
        self.tables["concept_pathways"].append(pathways.head(N_PATHWAYS).assign(**keys))
        if pathways.empty:
            return ", ".join(genes["gene"].head(3)), None
        return pathways["pathway"].iloc[0], pathways["direction"].iloc[0]
