"""A fitted classifier as JSON and safetensors, so that loading it runs no code."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import load_file, save

from gxai.core.gene_graph import GeneGraph
from gxai.io.files import read_json, write_json
from gxai.models.classifier import CLASSIFIERS, Classifier
from gxai.models.network import GeneNetwork
from gxai.models.preprocessing import Preprocessor
from gxai.models.training_set import TrainingSet

_PARTS = {
    "preprocessor": ("kept", "centre", "spread"),
    "training": ("codes", "class_means"),
    "graph": ("pairs", "weights", "origins"),
}


@dataclass(frozen=True, eq=False)
class _StoredRows:
    """Training rows that stay on disk, raw, until they are drawn."""

    values: np.ndarray
    positions: np.ndarray
    preprocessor: Preprocessor

    def __getitem__(self, positions: np.ndarray) -> np.ndarray:
        return self.preprocessor.transform(self.values[self.positions[positions]])


def save_classifier(model: Classifier, folder: Path) -> None:
    """Save what was fitted. The training rows and the constructor's arguments are the run's to keep."""
    owners = {"preprocessor": model._preprocessor, "training": model._training, "graph": model.graph_}
    arrays = {f"network.{name}": tensor.numpy() for name, tensor in model.network_.state_dict().items()}
    for part, owner in owners.items():
        if owner is not None:
            arrays |= {f"{part}.{name}": getattr(owner, name) for name in _PARTS[part]}
    description = {
        "kind": model._name,
        "classes": model.classes_.tolist(),
        "scale": model._preprocessor.scale,
        "take_logarithm": model._preprocessor.take_logarithm,
        "widths": model.network_.widths,
    }
    write_json(folder / "classifier.json", description, indent=2)
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    (folder / "weights.safetensors").write_bytes(save(contiguous))


def load_classifier(
    folder: Path, genes: pd.Index, values: np.ndarray, training_positions: np.ndarray, **arguments: Any
) -> Classifier:
    """The classifier that was fitted on those rows of `values`."""
    description, arrays = read_json(folder / "classifier.json"), load_file(folder / "weights.safetensors")

    def part(prefix: str) -> dict[str, np.ndarray]:
        return {
            name.split(".", 1)[1]: array for name, array in arrays.items() if name.startswith(f"{prefix}.")
        }

    model = CLASSIFIERS[description["kind"]](**arguments)
    model.classes_ = np.array(description["classes"], dtype=object)
    model._preprocessor = Preprocessor(
        genes, description["scale"], description["take_logarithm"], **part("preprocessor")
    )
    rows = _StoredRows(values, training_positions, model._preprocessor)
    model._training = TrainingSet(rows, **part("training"))
    model.graph_ = GeneGraph(model.genes_, **part("graph")) if part("graph") else None
    state = {name: torch.from_numpy(array) for name, array in part("network").items()}
    graph_layer = None
    if model.graph_ is not None:
        from gxai.models.graph_layer import GraphLayer  # PyG takes seconds to import

        buffers = (state[f"graph_layer.{name}"] for name in ("edge_weight", "self_weight", "interacting"))
        graph_layer = GraphLayer(torch.from_numpy(model.graph_.pairs), *buffers)
    model.network_ = GeneNetwork(len(model.genes_), description["widths"], graph_layer)
    model.network_.load_state_dict(state)
    return model
