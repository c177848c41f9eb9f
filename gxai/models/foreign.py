"""The network around a model that gxai has no shortcut of its own for."""

from copy import deepcopy
from typing import Any, NoReturn, Self

import numpy as np
import torch
from torch import Tensor, nn

from gxai.core.errors import InputError
from gxai.core.memory import blocks
from gxai.models.network import blank_linear, scramble

OWN = {"kind": "own"}


class ForeignNetwork(nn.Sequential):
    """The model, and then what makes logits of its outputs. A row has `n_kinds` features for each gene."""

    def __init__(self, *steps: Any, configuration: dict[str, Any] = OWN, n_kinds: int = 1) -> None:
        super().__init__(*steps)
        self.configuration, self.n_kinds = configuration, n_kinds
        self.trainable = [name for name, each in self.named_parameters() if each.requires_grad]
        self.requires_grad_(False).eval()

    @property
    def has_graph(self) -> bool:
        """Asked without naming the class, which would import PyG."""
        return type(self[0]).__module__ == "gxai.models.graph_model"

    @property
    def layer_names(self) -> NoReturn:
        raise InputError("Concepts are found in the hidden layer of the MLP or the GNN. Use one of those.")

    def logits(self, x: Tensor) -> Tensor:
        return torch.cat([self(x[rows]) for rows in blocks(len(x), 16 * x.shape[1])])

    def randomised(self, random: np.random.Generator) -> Self:
        """A copy whose model has noise of the same size for weights."""
        other = deepcopy(self)
        scramble(other[0], random)
        return other


class Absent(nn.Module):
    """In place of a model whose code a run does not hold."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> NoReturn:
        raise needs_code(self.name)


def needs_code(name: str) -> InputError:
    return InputError(
        f"This needs your own model {name!r}, and a run holds no code. In Python, open it with "
        f"`gxai.load(folder, models={{{name!r}: ...}})`, giving the estimator as you gave it to `analyse`."
    )


def to_sides(n_outputs: int) -> nn.Linear:
    """A logit for each class as it is; or one output as the log-odds of high against low."""
    layer = blank_linear(n_outputs, max(n_outputs, 2)).requires_grad_(False)
    layer.weight.copy_(torch.eye(n_outputs) if n_outputs > 1 else torch.tensor([[0.5], [-0.5]]))
    layer.bias.zero_()
    return layer
