"""The options of a run. `gxai run`, `gxai.analyse` and the manifest all take them from here."""

# ruff: noqa: RUF009 (`_option` makes a field)

from dataclasses import dataclass, field
from typing import Any

from gxai.models.recipes import NORMALISATIONS, RECIPES
from gxai.models.registry import MODELS

NO_MODEL = "none"


def _option(default: Any, meaning: str, kind: Any = str, **details: str) -> Any:
    """`kind` is a type, or the names to choose from. With a list as its default, an option may be repeated."""
    about = {"meaning": meaning, "kind": kind, "default": default} | details
    if isinstance(default, list):
        return field(default_factory=list, metadata=about)
    return field(default=default, metadata=about)


@dataclass(frozen=True, kw_only=True)
class Options:
    reference: Any = _option(
        [],
        "The class that the others are compared with; by default one of three or more that is named like a control, or else, as with none, all others. "
        "With a design, each column's reference level, as genotype=WT.",
        metavar="CLASS",
    )
    design: str | None = _option(
        None,
        "In place of classes and models, a formula of the label table's columns, such as '~ genotype * treatment'.",
        metavar="FORMULA",
    )
    test: str | None = _option(None, "The design's term to test, such as genotype:treatment.", metavar="TERM")
    adjust: list[str] = _option(
        [],
        "Columns of the label table to allow for, such as age. Batches, plates and sites are added, unless one is none.",
        metavar="NAME",
    )
    numeric: list[str] = _option([], "Covariates that are measurements.", metavar="NAME")
    categorical: list[str] = _option([], "Covariates whose numbers are codes.", metavar="NAME")
    min_score: float | None = _option(None, "Keep the network's edges with this weight or more.", float)
    coexpression: bool = _option(
        False, "Add co-expression edges. With no other source, they are the graph.", bool
    )
    graph: Any = _option(None, "A graph recipe (TOML), such as those in graphs/.", metavar="FILE")
    min_set_size: int | None = _option(
        None, "Score only pathways with this many genes in the data, or more.", int
    )
    max_set_size: int | None = _option(None, "Score only pathways with this many, or fewer.", int)
    models: list[str] = _option(
        [],
        "By default the MLP and the GNN. With none, only what differs is tested.",
        (*MODELS, NO_MODEL),
        flag="--model",
    )
    layers: int | None = _option(None, "The depth of gcn, gat, sage, gin and cheb; by default 2.", int)
    width: int | None = _option(None, "Their channels; by default 16.", int)
    methods: list[str] = _option(
        [],
        "Methods of explanation; by default ig and gnnexplainer.",
        str.lower,
        flag="--method",
        metavar="NAME",
    )
    recipe: str = _option(
        "default", "How to preprocess and train: default, paper or paper-tcga.", tuple(RECIPES)
    )
    normalise: str | None = _option(
        None,
        "How samples are made comparable: tmm, as by default; total, for counts; or none.",
        NORMALISATIONS,
    )
    search: bool = _option(False, "Choose depth and width by cross-validation in the training samples.", bool)
    folds: int | None = _option(
        None, "The number of folds that test every sample; by default to suit the cohort.", int
    )
    holdout: float | None = _option(
        None, "In place of folds, the share of samples that one split tests.", float
    )
    name_samples: bool = _option(
        False, "Show the samples' ids in the report, in place of neutral codes.", bool
    )
    seed: int = _option(0, "Repeats a result.", int)
    device: str = _option(
        "cpu", "Where to compute; auto takes the GPU if there is one.", ("auto", "cpu", "cuda")
    )
