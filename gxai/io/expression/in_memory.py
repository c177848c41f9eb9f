"""AnnData and pandas objects, in the forms that files are read into."""

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.expression.h5ad import as_text
from gxai.io.expression.matrix import Matrix, as_float32
from gxai.io.text.layers import pick_layer, refuse_layer
from gxai.io.text.limits import check_shape
from gxai.io.text.names import name_key, names_row_numbers
from gxai.io.text.results_columns import refuse_results


def is_in_memory(source: object) -> bool:
    return not isinstance(source, str | PathLike)


def matrix_in(source: Any, layer: str | None, described: list[str]) -> Matrix:
    """A frame's columns of text, and those in `described`, are about its rows. The source is never changed."""
    if hasattr(source, "obs"):
        offered = dict.fromkeys(["X", *filter(None, source.layers)], source)  # anndata 0.13 lists X as None
        if source.raw is not None:
            offered["raw"] = source.raw
        name = "X" if layer is None else pick_layer("the AnnData", layer, list(offered))
        values = source.layers[name] if name in source.layers else offered[name].X
        if values is None:
            raise InputError(
                f"The AnnData has no numbers in X. Choose {some(list(offered)[1:])} with `layer=`."
            )
        obs, var = as_text(source.obs), as_text(offered[name].var)
        values = as_float32(values[:].copy(), "the AnnData", obs.index, var.index)
        return Matrix("the AnnData", values, obs.index, var.index, "samples", obs, var)
    if not isinstance(source, pd.DataFrame):
        raise InputError(
            f"Expected the path of a file, an AnnData or a DataFrame, not a {type(source).__name__}."
        )
    refuse_layer("the DataFrame", layer)
    refuse_results("The DataFrame", source.columns)
    wanted = set(map(name_key, described))
    is_about = [name_key(name) in wanted or names_row_numbers(name) for name in map(str, source.columns)]
    is_numeric = np.array([each.kind in "iuf" for each in source.dtypes], bool) & ~np.array(is_about, bool)
    about, numbers = as_text(source.loc[:, ~is_numeric]), source.loc[:, is_numeric]
    if others := [name for name in about if name_key(name) not in wanted]:
        note(f"Columns of the DataFrame that are not numbers are no genes: {some(others, 8)}.")
    check_shape("the DataFrame", *numbers.shape)
    genes = pd.Index(numbers.columns.astype(str), dtype=object)
    values = numbers.to_numpy(np.float32, copy=True, na_value=np.nan)
    values = as_float32(values, "the DataFrame", about.index, genes)
    return Matrix("the DataFrame", values, about.index, genes, row_info=about, text_columns=["", *about])
