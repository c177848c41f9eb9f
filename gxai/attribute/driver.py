"""Runs any method: gene order, target, baseline, batches, seeds and progress."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.utils.validation import check_is_fitted

from gxai.attribute.baselines import class_position, default_baseline, given_baseline
from gxai.attribute.method import Batch, check_counts
from gxai.attribute.registry import method_named
from gxai.core.device import device_named
from gxai.core.errors import InputError
from gxai.core.explanation import Explanation
from gxai.core.memory import blocks
from gxai.core.messages import track, warn
from gxai.core.seeds import generator
from gxai.models.classifier import Classifier
from gxai.probes.choice import probe_of


def explain(
    model: Classifier,
    frame: pd.DataFrame,
    method: str = "ig",
    *,
    reference: object | None = None,
    baseline: pd.DataFrame | None = None,
    target: object | None = None,
    seed: int = 0,
    batch_size: int | None = None,
    device: str = "cpu",
    **options: Any,
) -> Explanation:
    """Score each sample's genes, and its edges where the method and the model have them.

    Args:
        model: a fitted classifier.
        frame: samples x genes, in the units that the model was fitted on.
        method: the method's name.
        reference: the class whose training samples are the baseline. Without one, and where it is
            itself the target, the baseline is the training samples outside the target class.
        baseline: one row in the input's units, in place of the above.
        target: the class to explain; by default each sample's predicted class.
        seed: repeats the result. A sample's draws depend on it and on the sample's values alone.
        batch_size: samples per batch; by default as many as fit in a block of memory.
        device: "cpu", "cuda" or "auto".
        **options: the method's own.
    """
    explainer = method_named(method, **options)
    check_counts(batch_size=batch_size)
    check_is_fitted(model)
    if explainer.needs_graph and model.graph_ is None:
        raise InputError(
            f"Method {method!r} needs a gene graph, and this model has none. Use the GNN, or method 'ig'."
        )
    inputs = model._familiar(frame)
    probe = probe_of(model.network_, inputs.shape[1], device_named(device))
    if target is None:
        targets = probe.logits(inputs).argmax(dim=1).cpu().numpy()
    else:
        targets = np.full(len(inputs), class_position(model.classes_, target))
    given = None if baseline is None else given_baseline(model, baseline)
    baselines = {int(code): given or default_baseline(model, code, reference) for code in np.unique(targets)}

    graph = model.graph_ if explainer.yields_edges else None
    n_edges = 0 if graph is None else len(graph.pairs)
    genes, edges = torch.empty(inputs.shape), torch.empty(len(inputs), n_edges)
    diagnostics: dict[str, np.ndarray] = {}
    work = [
        (code, members[rows])
        for code, members in ((code, np.flatnonzero(targets == code)) for code in baselines)
        for rows in blocks(len(members), 2 * (inputs.shape[1] + n_edges), batch_size)
    ]
    for code, rows in track(work, f"Explaining the {model._name} with {method}"):
        generators = [sample_generator(seed, method, inputs[row]) for row in rows]
        with torch.enable_grad():
            scores = explainer.compute(
                Batch(
                    probe,
                    inputs[rows].to(probe.device),
                    code,
                    baselines[code].to(probe.device),
                    generators,
                    graph is not None,
                )
            )
        genes[rows] = scores.genes.cpu()
        if scores.edges is not None:
            edges[rows] = scores.edges.cpu()
        for name, values in scores.diagnostics.items():
            diagnostics.setdefault(name, np.empty(len(inputs), values.cpu().numpy().dtype))[rows] = (
                values.cpu().numpy()
            )
    if concern := explainer.concern(diagnostics):
        warn(concern)

    means = torch.stack([each.mean for each in baselines.values()])
    return Explanation(
        genes=pd.DataFrame(genes.numpy(), frame.index, model.genes_),
        edges=None if graph is None else pd.DataFrame(edges.numpy(), frame.index, graph.edges),
        method=method,
        options=asdict(explainer),
        target=pd.Series(model.classes_[targets], frame.index, name="target"),
        baseline=pd.DataFrame(means.numpy(), model.classes_[list(baselines)], model.genes_),
        seed=seed,
        diagnostics=pd.DataFrame(diagnostics, frame.index),
    )


def sample_generator(seed: int, purpose: str, row: torch.Tensor) -> np.random.Generator:
    """A sample's own random stream, the same under any name, in any position and in any batch."""
    return generator(seed, purpose, row.numpy().tobytes())
