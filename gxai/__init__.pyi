from . import plot as plot
from .aggregate.motifs import motif_prototype as motif_prototype
from .attribute.driver import explain as explain
from .attribute.pathway_pairs import pathway_interactions as pathway_interactions
from .attribute.pyg_explainer import GNNExplainer as GNNExplainer
from .concepts.fitting import fit_dictionary as fit_dictionary
from .core.dataset import Dataset as Dataset
from .core.errors import GxaiWarning as GxaiWarning
from .core.errors import InputError as InputError
from .core.explanation import Explanation as Explanation
from .core.gene_graph import GeneGraph as GeneGraph
from .core.gene_sets import GeneSets as GeneSets
from .evaluate.gaps import prediction_gaps as prediction_gaps
from .io.dataset import read as read
from .models.classifier import GNNClassifier as GNNClassifier
from .models.classifier import LinearClassifier as LinearClassifier
from .models.classifier import MLPClassifier as MLPClassifier
from .models.wrapped import wrap as wrap
from .simulate.generate import simulate_cohort as simulate_cohort
from .study.analyse import analyse as analyse
from .study.run import Run as Run
from .study.run import load as load

__version__: str
