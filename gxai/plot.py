"""The report's figures. Each draws on the matplotlib axes given as `ax`, or on new ones, and returns them.
`main_figure` has several, and returns the figure.

New axes have their labels outside the figure's box: save them with `bbox_inches="tight"`.
"""

from inspect import signature as _signature

from gxai.report.expression_figures import heatmap, main_figure, values_by_class
from gxai.report.finding_figures import concepts, contributions, embedding, pathway_map, stability
from gxai.report.network_figures import module, prototype
from gxai.report.outcome_figures import predicted_against_observed, survival
from gxai.report.performance_figures import (
    confusion,
    controls,
    gap_curves,
    method_comparison,
    roc,
    signature_sizes,
)
from gxai.report.subgraph_figure import subgraph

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

# A parameter means the same in every figure.
_MEANINGS = {
    "run": "a run.",
    "explanation": "what `gxai.explain` returns, or one of the `explanations` that `Run.explain` does.",
    "target": 'the class, or "high" for a number or survival.',
    "model": "by default the run's first; for the main figure, its GNN.",
    "method": "by default the first.",
    "dictionary": "by default the first.",
    "unit": '"gene", or else "pathway" for contributions and "edge" for curves.',
    "sample": "of a `gxai.Explanation`; by default the mean of all its samples.",
    "rows": "how many of the best to show, or their names.",
    "top": "how many edges, or of a module how many genes.",
    "number": "the module's, from 1.",
    "subtype": "0 for the whole class.",
    "of": '"explanations" or "expression".',
    "colour": "a column of the label table, or a Series by sample, in place of the class.",
    "pathway": "the name of one of the pathways or gene sets, or a list of genes.",
    "group": 'the third to mark as a patient\'s: "low", "middle" or "high".',
    "ax": "the axes to draw on.",
}
_EXAMPLES = {"run": "run", "target": '"case"', "explanation": "gxai.explain(model, data.frame[:1])"}


def _documented(name: str) -> str:
    parameters = _signature(globals()[name]).parameters
    meanings = "".join(f"    {each}: {_MEANINGS[each]}\n" for each in parameters)
    given = ", ".join(_EXAMPLES[each.name] for each in parameters.values() if each.default is each.empty)
    return f"{globals()[name].__doc__}\n\nArgs:\n{meanings}\nExamples:\n    >>> drawn = gxai.plot.{name}({given})\n"


for _name in __all__:
    globals()[_name].__doc__ = _documented(_name)
