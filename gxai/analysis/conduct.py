"""The steps that a run, a shuffle, a repeat and a benchmark all take."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from gxai.analysis.explained import Explained, explain_members
from gxai.analysis.findings import Key
from gxai.analysis.fit import Fit
from gxai.attribute.driver import prepare
from gxai.core.messages import note

T = TypeVar("T")


def explain_fit(
    fit: Fit, methods: Sequence[str], keep: Callable[[Explained], T], samples: np.ndarray | None = None
) -> dict[Key, T]:
    return dict(explain_each(fit, methods, keep, samples))


def explain_each(
    fit: Fit, methods: Sequence[str], keep: Callable[[Explained], T], samples: np.ndarray | None = None
) -> Iterator[tuple[Key, T]]:
    """What `keep` makes of each contrast that has samples to explain. Only one's edge scores are held at a time."""
    check_methods(fit, methods)
    frame, samples = fit.problem.inputs, fit.explained if samples is None else samples
    for method in fit.problem.settings.suitable(methods, fit.model):
        note(f"Explaining the {fit.model} model with {method}.")
        for contrast in fit.problem.task.contrasts:
            if (rows := samples & contrast.samples).any():
                frames = (frame[rows & member.unseen] for member in fit.members)
                key = Key(fit.model, method, contrast.output)
                yield key, keep(explain_members(fit, method, contrast, frames))


def check_methods(fit: Fit, methods: Sequence[str]) -> None:
    """Refuse a method that cannot work on this model, before any time goes into the others."""
    for method in fit.problem.settings.suitable(methods, fit.model):
        for member in fit.members:
            prepare(member.estimator, method, **fit.problem.method_options(method))
