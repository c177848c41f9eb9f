"""Graph recipes: which sources to use, and how to spoil the result for a control."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from os import PathLike
from typing import Any

from gxai.core.errors import InputError, known_names
from gxai.io.text.lines import read_lines

GraphRecipeLike = str | PathLike[str] | Mapping[str, Any]

_MOST_DECOYS = 20


@dataclass(frozen=True)
class GraphRecipe:
    """The steps, in the order in which they apply."""

    prior: bool = True  # use the gene sets and the network, where given
    coexpression: bool = False
    missing: float = 0.0  # the share of edges to remove
    decoys: float = 0.0  # random edges to add, per edge
    rewire: bool = False
    relabel: bool = False  # shuffle the genes' names


def as_graph_recipe(source: GraphRecipeLike | None) -> GraphRecipe:
    """A checked recipe, from a TOML file or a mapping."""
    if source is None:
        return GraphRecipe()
    try:
        values = source if isinstance(source, Mapping) else tomllib.loads("".join(read_lines(source)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{source} is not valid TOML: {error}. Write lines such as `decoys = 1.0`."
        ) from None
    defaults = asdict(GraphRecipe())
    for name in known_names("graph setting", list(values), defaults):
        is_switch = isinstance(defaults[name], bool)
        if isinstance(values[name], bool) != is_switch or not isinstance(values[name], int | float):
            kind = "true or false" if is_switch else "a number"
            raise InputError(f"The graph setting `{name}` must be {kind}, not {values[name]!r}.")
    recipe = GraphRecipe(**values)
    if not (0 <= recipe.missing <= 1 and 0 <= recipe.decoys <= _MOST_DECOYS):
        raise InputError(
            f"In a graph recipe, `missing` is from 0 to 1, and `decoys` from 0 to {_MOST_DECOYS}."
        )
    return recipe
