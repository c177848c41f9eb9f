"""How a PyG model wants to be called."""

from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any, Self

from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.nn import GINEConv, NNConv

from gxai.core.errors import InputError, some
from gxai.core.messages import warn

EDGE_VALUES = ("edge_weight", "edge_attr")
NO_VALUES = "The model can take values for its edges, and gets none. If it was trained with some, give `edge_attr=` or `edge_weight=`."


@dataclass(frozen=True)
class Call:
    """The model's name for each thing that it is given after `x` and `edge_index`. With `as_data`, all come in one `Data`."""

    names: dict[str, str]
    as_data: bool

    @classmethod
    def of(cls, model: nn.Module, given: list[str]) -> Self:
        """`given` are those of EDGE_VALUES that there are. A model may well know them by another name."""
        every = list(signature(model.forward).parameters.values())
        named = [each for each in every if each.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)]
        if len(named) == 1 or (
            named[1:]
            and all(each.default is not each.empty for each in named[1:])
            and "data" in named[0].name
        ):
            return cls({name: name for name in [*given, "batch"]}, True)
        others = [each.name for each in named[2:]]
        needed = [each.name for each in named[2:] if each.default is each.empty]
        names = dict(
            zip(["batch"], (name for name in others if "batch" in name and "size" not in name), strict=False)
        )
        names |= {name: name for name in given if name in others}
        for name in (each for each in given if each not in names):
            free = [each for each in (*EDGE_VALUES, *needed) if each in others and each not in names.values()]
            if not free and len(named) == len(every):
                raise InputError(
                    f"The model's `forward` takes no `{name}`. Leave it out, or add that argument."
                )
            names[name] = free[0] if free else name
        if missing := [name for name in needed if name not in names.values()]:
            raise InputError(
                f"The model's `forward` needs {some(missing)}. gxai gives it `x`, `edge_index`, `batch`, and any "
                "`edge_weight=` or `edge_attr=` that you give. Give its other arguments defaults."
            )
        return cls(names, False)

    def __call__(self, model: nn.Module, x: Tensor, edge_index: Tensor, **extras: Tensor) -> Any:
        own = {self.names[name]: each for name, each in extras.items() if name in self.names}
        return model(_Data(x, edge_index, **own)) if self.as_data else model(x, edge_index, **own)

    def __str__(self) -> str:
        arguments = ", ".join(["x", "edge_index", *(f"{name}=..." for name in self.names.values())])
        return f"model(Data({arguments}))" if self.as_data else f"model({arguments})"


class _Data(Data):
    """PyG's gives None for edges' values that go by the other name, and the model would then do without them."""

    @property
    def edge_weight(self) -> Tensor | None:
        return self._values("edge_weight", "edge_attr")

    @property
    def edge_attr(self) -> Tensor | None:
        return self._values("edge_attr", "edge_weight")

    def _values(self, name: str, other: str) -> Tensor | None:
        if (values := self._store.get(name, self._store.get(other))) is None:
            warn(NO_VALUES)
        return values

    @property
    def num_graphs(self) -> int:
        return int(self.batch[-1]) + 1


def takes_edge_values(model: nn.Module) -> bool:
    return not set(EDGE_VALUES).isdisjoint(signature(model.forward).parameters)


def reads_edge_features(model: nn.Module) -> bool:
    """As a row for each edge, where a weight is one number."""
    return any(
        getattr(each, "edge_dim", None) or isinstance(each, GINEConv | NNConv) for each in model.modules()
    )
