"""What an attribution method returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Scores per sample, and all that is needed to repeat them. A higher score supports the target more.

    Attributes:
        genes: samples x genes.
        edges: samples x (source, target); None where the method or the model has no edges.
        method: the method's name.
        options: all of the method's options, defaults included.
        target: the class explained for each sample.
        baseline: one row per target class, in preprocessed values.
        seed: the seed of every random draw.
        diagnostics: the method's own checks, one row per sample.
        pathways: samples x pathways; None unless pathways were given.
        raised: samples x genes, True where expression lies above the baseline's. Of several features, the first counts.
        kinds: samples x kinds of feature, where a gene has several: GNNExplainer's mask, or the sums of a gradient method's scores.
        gene_sets: the `pathways` that were given, or else the model's gene sets, so that a figure can find one by name.

    Examples:
        >>> best = gxai.explain(model, data.frame[:3]).genes.mean().nlargest(5)
    """

    genes: pd.DataFrame
    edges: pd.DataFrame | None
    method: str
    options: dict[str, Any]
    target: pd.Series
    baseline: pd.DataFrame
    seed: int
    diagnostics: pd.DataFrame
    pathways: pd.DataFrame | None = None
    raised: pd.DataFrame | None = None
    kinds: pd.DataFrame | None = None
    gene_sets: Any = None

    def __repr__(self) -> str:
        edges = "" if self.edges is None else f", {self.edges.shape[1]:,} edges"
        return "Explanation({}: {:,} samples, {:,} genes{})".format(self.method, *self.genes.shape, edges)


class Entry(dict[str, Any]):
    """The best of one sample's explanation, as JSON holds it. Figures and pages find the rest in its attributes."""

    whole: Explanation
    pathways: pd.DataFrame
