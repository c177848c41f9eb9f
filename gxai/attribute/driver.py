"""Runs any method: gene order, target, baseline, batches, seeds and progress."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from gxai.attribute.baselines import all_training
from gxai.attribute.method import LAYERS, Batch, Method, ScoringMethod
from gxai.attribute.question import Question, pathway_units, question_of
from gxai.attribute.registry import METHODS, method_class
from gxai.biology.pathways import ROLLUPS
from gxai.core.errors import InputError, check_counts, known_names, some
from gxai.core.explanation import Explanation
from gxai.core.memory import blocks
from gxai.core.messages import track, warn
from gxai.core.seeds import check_seed, generator
from gxai.graph.build import GeneSetsLike
from gxai.models.adapters import EstimatorNetwork
from gxai.models.fitted import Fitted, check_fitted, internals
from gxai.models.foreign import ForeignNetwork
from gxai.models.recipes import PAPER_IG_OUTPUT, recipe_named
from gxai.probes.pathway_units import PathwayUnits

_SCORES = ("genes", "edges", "kinds", "pathways")


def explain(
    model: Fitted,
    frame: pd.DataFrame,
    method: Any = "ig",
    *,
    reference: object | None = None,
    baseline: pd.DataFrame | None = None,
    target: object | None = None,
    pathways: GeneSetsLike | None = None,
    unit: str = "gene",
    rollup: str = "mean",
    seed: int = 0,
    batch_size: int | None = None,
    device: str = "cpu",
    **options: Any,
) -> Explanation:
    """Score each sample's genes, and its edges where the method and the model have them.

    Args:
        model: a fitted estimator.
        frame: samples x genes, in the units that the model was fitted on. For a wrapped model of several
            features for each gene, a dict of such frames.
        method: the method's name; one of Captum's attribution classes, such as `captum.attr.DeepLift`; or a PyG `ExplainerAlgorithm`.
        reference: the class whose training samples are the baseline. Without one, and where it is
            itself the target, the baseline is the training samples outside the target class.
        baseline: one row in the input's units, in place of the above.
        target: the class to explain; by default each sample's predicted class. For a number or
            survival it is "high", against the average training sample; "low" turns the question round.
        pathways: gene sets to score as well, as a file or a mapping.
        unit: with "pathway", a perturbation method removes pathways, and spreads their scores over their genes.
        rollup: how else gene scores become a pathway's: "mean", "max", "min", "sum" or "signed-max";
            or "ranks", which runs use.
        seed: repeats the result. A sample's draws depend on it and on the sample's values alone.
        batch_size: samples per batch; by default as many as fit in a block of memory.
        device: "cpu", "cuda" or "auto".
        **options: the method's own.

    Examples:
        >>> why = gxai.explain(model, data.frame[:3], "ig", reference="reference")
    """
    check_counts(batch_size=batch_size)
    check_seed(seed)
    explainer, units, perturbed = prepare(model, method, pathways, unit, rollup, **options)
    frame = model.as_frame(frame)
    question = question_of(model, frame, reference, baseline, target, device)
    raised = np.empty(question.inputs.shape, bool)
    for code, start in question.baselines.items():
        raised[question.targets == code] = question.inputs[question.targets == code] >= start.mean
    found = _compute(explainer, question, perturbed, seed, batch_size)
    genes, edges, kinds, by_pathway = (found.pop(name, None) for name in _SCORES)
    if genes.shape[1] > len(model.genes_):  # a score for each feature
        features = genes.reshape(len(genes), len(model.genes_), -1)
        genes, kinds = features.sum(axis=2), features.sum(axis=1)
    if units is not None and by_pathway is None:
        by_pathway = units.roll_up(genes, rollup)
    if concern := explainer.concern(found) or _blindness(genes):
        warn(f"{explainer.name}: {concern}", explainer.name)
    if edges is not None and model.graph_ is not None:
        edges = pd.DataFrame(edges, frame.index, model.graph_.edges, copy=False)
    return question.answered(
        genes,
        found,
        edges=edges,
        method=explainer.name,
        options=asdict(explainer) | ({} if units is None else {"unit": unit, "rollup": rollup}),
        seed=seed,
        pathways=None if units is None else pd.DataFrame(by_pathway, frame.index, units.names),
        raised=pd.DataFrame(raised[:, :: question.probe.n_kinds], frame.index, model.genes_, copy=False),
        kinds=None if kinds is None else pd.DataFrame(kinds, frame.index, model.kinds_),
        gene_sets=getattr(model, "gene_sets", None) if pathways is None else pathways,
    )


def prepare(
    model: Fitted,
    method: Any,
    pathways: GeneSetsLike | None = None,
    unit: str = "gene",
    rollup: str = "mean",
    **options: Any,
) -> tuple[Method, PathwayUnits | None, PathwayUnits | None]:
    """Refuse what cannot work. Gives the method, the pathways to score, and those to perturb."""
    explainer = method_class(method).with_options(**options)
    check_fitted(model)
    if isinstance(explainer, ScoringMethod) and "output" not in options:
        as_published = explainer.name == "ig" and recipe_named(model.recipe).is_published
        usual = PAPER_IG_OUTPUT if as_published else explainer.output
        explainer = replace(explainer, output=internals(model).task.usual_output or usual)
    known_names("unit", unit, ("gene", "pathway"))
    known_names("rollup", rollup, ROLLUPS)
    if explainer.needs_graph and not _n_edges(model):
        raise InputError(
            f"Method {explainer.name!r} needs a gene graph, and this model has none. Use a GNN, or another method."
        )
    if explainer.needs_gradients and not has_gradients(model):
        usable = [name for name, each in METHODS.items() if not each.needs_gradients]
        raise InputError(
            f"Method {explainer.name!r} needs gradients, which only a torch model gives. Use {some(usable)}."
        )
    if explainer.needs_layers and explainer.needs_layers not in _layers_of(model):
        raise InputError(
            f"Method {explainer.name!r} needs {LAYERS[explainer.needs_layers]}. Use such a model, or another method."
        )
    units = None if pathways is None and unit == "gene" else pathway_units(pathways, model)
    perturbed = units if unit == "pathway" and explainer.perturbs_pathways else None
    return explainer.sized(len(model.genes_ if perturbed is None else perturbed)), units, perturbed


def has_gradients(model: Fitted) -> bool:
    return not any(isinstance(each, EstimatorNetwork) for each in model.network_.modules())


def _layers_of(model: Fitted) -> list[str]:
    if not isinstance(model.network_, ForeignNetwork):
        return []
    attends = any(hasattr(each, "heads") or hasattr(each, "beta") for each in model.network_.modules())
    return ["messages", "attention"] if attends else ["messages"]


def _n_edges(model: Fitted) -> int:
    return 0 if model.graph_ is None else len(model.graph_.pairs)


def _compute(
    explainer: Method, question: Question, pathways: PathwayUnits | None, seed: int, batch_size: int | None
) -> dict[str, Any]:
    """The scores and diagnostics by name, each with a row per sample."""
    model, inputs, probe = question.model, question.inputs, question.probe
    training, unit = all_training(model).to(probe.device), internals(model).units[1]
    n_edges = _n_edges(model) if explainer.yields_edges else 0
    found: dict[str, np.ndarray] = {}
    work = []
    for code in question.baselines:
        members = np.flatnonzero(question.targets == code)
        batches = blocks(len(members), max(2 * (inputs.shape[1] + n_edges), probe.row_values), batch_size)
        work += [(code, members[rows]) for rows in batches]
    for code, rows in track(work, f"Explaining with {explainer.name}"):
        generators = [sample_generator(seed, explainer.name, inputs[row]) for row in rows if explainer.random]
        x, baseline = inputs[rows].to(probe.device), question.baselines[code].to(probe.device)
        batch = Batch(probe, x, code, baseline, training, generators, seed, n_edges > 0, pathways, unit)
        with torch.enable_grad():
            scores = explainer.compute(batch)
        for name, part in ({name: getattr(scores, name) for name in _SCORES} | scores.diagnostics).items():
            if part is not None:
                if name not in found:
                    found[name] = np.empty((len(inputs), *part.shape[1:]), part[:0].cpu().numpy().dtype)
                found[name][rows] = part.cpu().numpy()
    return found


def _blindness(genes: np.ndarray) -> str | None:
    if not (count := np.count_nonzero(~genes.any(axis=1))):
        return None
    return (
        f"For {count:,} of the samples, every gene scores 0, so the ranking means nothing. The sample may "
        "equal its baseline, a probability may be saturated, or, for vargrad, the model may be linear."
    )


def sample_generator(seed: int, purpose: str, row: torch.Tensor) -> np.random.Generator:
    """A sample's own random stream, the same under any name, in any position and in any batch."""
    return generator(seed, purpose, row.numpy().tobytes())
