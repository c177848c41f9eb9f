"""An expression table with what is known about its samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from gxai.core.errors import InputError

if TYPE_CHECKING:
    from gxai.tasks.task import Task

_ABOUT_SAMPLES = ("labels", "groups", "covariates", "outcome")


@dataclass(frozen=True)
class Source:
    """How a dataset was read, so that a run can record it and read a new file in the same way."""

    files: dict[str, Path]
    stated_scale: str
    gene_map: Mapping[str, str] | None
    layer: str | None = None
    where: list[str] = field(default_factory=list)
    survival: dict[str, str] = field(default_factory=dict)
    synonyms: Sequence[pd.DataFrame] = ()  # of each gene map
    is_independent: bool = False  # the user says that no two samples belong together
    is_summed: bool = False  # from single cells


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Expression values as they were read, with labels and patients where known.

    Attributes:
        frame: samples x genes, float32, with unique text ids on both axes. NaN is a missing value.
        labels: each sample's class.
        groups: each sample's patient. A split keeps a patient on one side.
        scale: "counts", "linear" or "log", or "auto" where nobody has said.
        covariates: anything else known of each sample, such as its batch. No model sees it, unless told to adjust for it.
        outcome: in place of labels, each sample's number; or for survival, the columns `time` and `event`.

    Examples:
        >>> train, test = gxai.Dataset(data.frame, data.labels).split(test_size=0.4)
    """

    frame: pd.DataFrame
    labels: pd.Series | None = None
    groups: pd.Series | None = None
    scale: str = "auto"
    covariates: pd.DataFrame | None = None
    outcome: pd.Series | pd.DataFrame | None = field(default=None, kw_only=True)
    _source: Source | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for name in _ABOUT_SAMPLES:
            column = getattr(self, name)
            if column is not None and not column.index.equals(self.frame.index):
                raise InputError(f"The {name} must have the frame's sample ids as index, in the same order.")

    def __repr__(self) -> str:
        return "Dataset({:,} samples x {:,} genes)".format(*self.frame.shape)

    def split(self, test_size: float = 0.4, seed: int = 0) -> tuple[Self, Self]:
        """Training and test samples, stratified by class, with each group on one side."""
        if not 0 < test_size < 1:
            raise InputError(f"test_size must lie between 0 and 1, not {test_size!r}.")
        is_test = task_of(self).split([test_size, 1 - test_size], seed) == 0
        return self.take(~is_test), self.take(is_test)

    def take(self, rows: np.ndarray) -> Self:
        """The samples where a mask is true."""
        columns = {name: getattr(self, name) for name in ("frame", *_ABOUT_SAMPLES)}
        return replace(self, **{name: part[rows] for name, part in columns.items() if part is not None})


def source_of(data: Dataset) -> Source:
    return data._source or Source({}, data.scale, None)  # noqa: SLF001 (its own module)


def task_of(data: Dataset, reference: str | None = None) -> "Task":
    # Tasks need torch, and reading a file should not wait for that.
    from gxai.tasks.classification import Classification
    from gxai.tasks.outcomes import outcome_task

    if data.outcome is None:
        if data.labels is None:
            raise InputError("The data has no labels. Give a label table and the name of its class column.")
        return Classification(data.labels, data.groups, reference)
    if reference is not None or data.labels is not None:
        raise InputError(
            "A number or survival has no classes, and so no labels or --reference. Leave them out."
        )
    (task := outcome_task(data.outcome, data.groups)).check()
    return task
