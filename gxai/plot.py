"""The report's figures. Each draws on the matplotlib axes given as `ax`, or on new ones, and returns them.

New axes have their labels outside the figure's box: save them with `bbox_inches="tight"`.
"""

from gxai.report.finding_figures import concepts, contributions, embedding, pathway_map, stability
from gxai.report.network_figures import prototype, subgraph
from gxai.report.outcome_figures import predicted_against_observed, survival
from gxai.report.performance_figures import confusion, controls, gap_curves, method_comparison

__all__ = [
    "concepts",
    "confusion",
    "contributions",
    "controls",
    "embedding",
    "gap_curves",
    "method_comparison",
    "pathway_map",
    "predicted_against_observed",
    "prototype",
    "stability",
    "subgraph",
    "survival",
]
