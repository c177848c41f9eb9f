"""The methods of a benchmark, whoever wrote them."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from torch import Tensor

from gxai.attribute.peers import PEERS, is_algorithm
from gxai.attribute.registry import method_class
from gxai.core.errors import InputError
from gxai.core.settings_text import with_settings
from gxai.models.fitted import Fitted

OURS, PEER, YOURS, DULL = "gxai", "peer", "yours", "dull"


@dataclass(frozen=True, eq=False)
class Entrant:
    """`method` is what `explain` takes, a function of (model, frame), or a dull rival's name."""

    method: Any
    group: str
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Any) -> Self:
        method, options = with_settings(given) if isinstance(given, str) else (given, {})
        if not isinstance(method, str | type) and not is_algorithm(method) and callable(method):
            return cls(method, YOURS)
        kind = method_class(method)
        kind.with_options(**options)
        is_peer = kind.name in PEERS or kind.name.startswith("captum-")
        return cls(method, PEER if is_peer else OURS if isinstance(method, str) else YOURS, options)

    @property
    def is_function(self) -> bool:
        return self.group == YOURS and not is_algorithm(self.method)

    @property
    def tuning(self) -> dict[str, tuple[Any, ...]]:
        """The values to try, for the options that the user left open."""
        values = PEERS[self.method].tuning if isinstance(self.method, str) and self.method in PEERS else {}
        return {name: each for name, each in values.items() if name not in self.options}


def named(scores: Any, model: Fitted, frame: pd.DataFrame) -> Any:
    """A function's plain arrays with their names. One row stands for every sample."""
    genes = [model.genes_, frame.columns]
    if not isinstance(scores, tuple):
        return _named(scores, frame, genes)
    if len(scores) != 2:
        raise InputError("A method's function returns the genes' scores, or a pair of those and the edges'.")
    return _named(scores[0], frame, genes), model.graph_ and _named(scores[1], frame, [model.graph_.edges])


def _named(scores: Any, frame: pd.DataFrame, names: list[pd.Index]) -> Any:
    if not isinstance(scores, np.ndarray | Tensor):
        return scores
    values = np.atleast_2d(scores.detach().cpu().numpy() if isinstance(scores, Tensor) else scores)
    for columns in names:
        if values.shape in ((len(frame), len(columns)), (1, len(columns))):
            return pd.DataFrame(np.broadcast_to(values, (len(frame), len(columns))), frame.index, columns)
    raise InputError(
        f"The scores have the shape {values.shape}, and {(len(frame), len(names[0]))} is needed. Or return a DataFrame."
    )
