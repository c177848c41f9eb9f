"""Explain classifiers of gene expression.

The names below are the public interface. So is `gxai.plot`. Every other submodule is private, and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gxai.core.version import VERSION as __version__

if TYPE_CHECKING:
    from gxai.aggregate.motifs import motif_prototype as motif_prototype
    from gxai.attribute.driver import explain as explain
    from gxai.attribute.pathway_pairs import pathway_interactions as pathway_interactions
    from gxai.attribute.pyg_explainer import GNNExplainer as GNNExplainer
    from gxai.concepts.fitting import fit_dictionary as fit_dictionary
    from gxai.core.dataset import Dataset as Dataset
    from gxai.core.errors import GxaiWarning as GxaiWarning
    from gxai.core.errors import InputError as InputError
    from gxai.core.explanation import Explanation as Explanation
    from gxai.core.gene_graph import GeneGraph as GeneGraph
    from gxai.core.gene_sets import GeneSets as GeneSets
    from gxai.evaluate.gaps import prediction_gaps as prediction_gaps
    from gxai.io.dataset import read as read
    from gxai.models.classifier import GNNClassifier as GNNClassifier
    from gxai.models.classifier import LinearClassifier as LinearClassifier
    from gxai.models.classifier import MLPClassifier as MLPClassifier
    from gxai.models.wrapped import wrap as wrap
    from gxai.simulate.generate import simulate_cohort as simulate_cohort
    from gxai.study.analysis import analyse as analyse
    from gxai.study.run import Run as Run
    from gxai.study.run import load as load

# Imported on first use, so that `gxai --help` does not wait for torch.
_HOMES = {
    "Dataset": "core.dataset",
    "Explanation": "core.explanation",
    "GNNClassifier": "models.classifier",
    "GNNExplainer": "attribute.pyg_explainer",
    "GeneGraph": "core.gene_graph",
    "GeneSets": "core.gene_sets",
    "GxaiWarning": "core.errors",
    "InputError": "core.errors",
    "LinearClassifier": "models.classifier",
    "MLPClassifier": "models.classifier",
    "Run": "study.run",
    "analyse": "study.analysis",
    "explain": "attribute.driver",
    "fit_dictionary": "concepts.fitting",
    "load": "study.run",
    "prediction_gaps": "evaluate.gaps",
    "simulate_cohort": "simulate.generate",
    "motif_prototype": "aggregate.motifs",
    "pathway_interactions": "attribute.pathway_pairs",
    "read": "io.dataset",
    "wrap": "models.wrapped",
}
__all__ = ["__version__"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("gxai.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'gxai' has no attribute {name!r}")
    return getattr(import_module(f"gxai.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "plot"]
