"""The report's figures. Each draws on the matplotlib axes given as `ax`, or on new ones, and returns them.
`main_figure` has several, and returns the figure.

New axes have their labels outside the figure's box: save them with `bbox_inches="tight"`.
"""

from gxai.report.expression_figures import heatmap, main_figure, values_by_class
from gxai.report.finding_figures import concepts, contributions, embedding, pathway_map, stability
from gxai.report.network_figures import module, prototype, subgraph
from gxai.report.outcome_figures import predicted_against_observed, survival
from gxai.report.performance_figures import (
    confusion,
    controls,
    gap_curves,
    method_comparison,
    roc,
    signature_sizes,
)

__all__ = [
    "concepts",
    "confusion",
    "contributions",
    "controls",
    "embedding",
    "gap_curves",
    "heatmap",
    "main_figure",
    "method_comparison",
    "module",
    "pathway_map",
    "predicted_against_observed",
    "prototype",
    "roc",
    "signature_sizes",
    "stability",
    "subgraph",
    "survival",
    "values_by_class",
]
