"""What a design's coefficients compare, and whether the samples can tell."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from gxai.core.errors import InputError, some


@dataclass(frozen=True, eq=False)
class Coefficients:
    """`table` has the samples' columns, and `terms` each term's factors with its positions in `matrix`."""

    table: pd.DataFrame
    matrix: pd.DataFrame
    terms: dict[tuple, list[int]]
    blocks: pd.Series | None = None  # the column of a term that is absorbed

    def check_estimable(self, tested: list[int]) -> None:
        matrix, values, n_absorbed = self.matrix, self.matrix.to_numpy(), 0
        if self.blocks is not None:
            values = values - matrix.groupby(self.blocks, observed=True).transform("mean").to_numpy()
            n_absorbed = self.blocks.nunique()
        triangle = np.linalg.qr(values / np.linalg.norm(matrix, axis=0).clip(1e-12), "r")
        _, lengths, turn = scipy.linalg.svd(triangle)
        free = turn[np.count_nonzero(lengths > 1e-7) :].T
        ties = np.abs(free @ free.T) > 1e-6
        if lost := [at for at in tested if ties[at, at]]:
            tied = set(np.flatnonzero(ties[lost].any(axis=0)))
            partners = [
                ":".join(each) for each, own in self.terms.items() if tied & set(own) and lost[0] not in own
            ]
            if self.blocks is not None and not partners:
                partners = [str(self.blocks.name)]
            cause = (
                f"it is confounded with {some(partners)}. Take a term out of the design, or add samples that part them. "
                "If each donor has only one of its levels, name the donors with --group-column instead"
                if partners
                else "no sample has it, or its term has more coefficients than the samples have values. "
                "Merge levels, or lower a spline's df; cr() needs constraints='center'"
            )
            raise InputError(f"{some(matrix.columns[lost])} cannot be estimated: {cause}.")
        if matrix.shape[1] - free.shape[1] + n_absorbed >= len(matrix):
            raise InputError(
                f"The design has a coefficient for each of the {len(matrix)} samples, so no replicate is left. Take a term out."
            )

    def column(self, factor: str) -> str:
        """The table's column behind a factor, such as hours behind bs(hours, df=3)."""
        if factor in self.table:
            return factor
        return next(
            each for each in self.table if re.search(rf"(?<![\w.]){re.escape(each)}(?![\w.(=])", factor)
        )

    def meaning(self, name: str, factors: tuple) -> str:
        """A coefficient of the term with these factors, in words."""
        changes, places = [], []
        for factor in factors:
            found, column = self._levels(factor, [name]), self.column(factor)
            if self._is_condition(factor):
                changes.append(f"{factor} true against false")
            elif self.table[column].dtype != "category" and not any(mark for mark, _ in found):
                changes.append(f"the change for each unit of {factor}")
            elif not found:
                places.append(self._start(factor))
            elif found[0][0] and (reference := self._reference(factor)):
                changes.append(f"{column} {found[0][1]} against {reference}")
            elif not found[0][0] and found[0][1] in self._categories(column):
                places.append(f"where {column} is {found[0][1]}")
            else:
                changes.append(f"the contrast {found[0][1]} of {factor}")
        # Beside an interaction, a lower term holds only where the other factors' columns are 0.
        wider = [term for term in self.terms if set(term) > set(factors)]
        others = (each for term in wider for each in term if each not in factors)
        last, *earlier = changes[::-1] or ["the mean"]
        text = f"how the effect of {last} differs with {' and with '.join(earlier)}" if earlier else last
        return ", ".join([text, *places, *map(self._start, dict.fromkeys(others))])

    def effects_within(self, name: str, factors: tuple) -> dict[str, np.ndarray]:
        """Of an interaction: the contrasts of the other factors' effect, at the reference and the named level of the first that has levels."""
        for factor in factors:
            reference, found = self._reference(factor), self._levels(factor, [name])
            if reference and found and found[0][0]:
                level = found[0][1]
                lower = f":{name}:".replace(f":{factor}[T.{level}]:", ":").strip(":")
                if lower in self.matrix:
                    columns = self.matrix.columns
                    return {reference: 1.0 * (columns == lower), level: 1.0 * columns.isin([lower, name])}
        return {}

    def _levels(self, factor: str, names: list[str]) -> list[tuple[str, str]]:
        """In these coefficients' names: "T." if a level is set against the reference, and the level."""
        level = re.compile(rf"(?:^|:){re.escape(factor)}\[(T\.)?(.*?)\](?=:|$)")
        return [each for name in names for each in level.findall(name)]

    def _is_condition(self, factor: str) -> bool:
        return factor not in self.table and bool(re.search(r"[<>]|[=!]=|is_in\(", factor))

    def _categories(self, column: str) -> set[str]:
        return {each if isinstance(each, str) else f"{each:.12g}" for each in self.table[column].unique()}

    def _reference(self, factor: str) -> str | None:
        compared = {level for mark, level in self._levels(factor, list(self.matrix)) if mark}
        left = self._categories(self.column(factor)) - compared
        return left.pop() if len(left) == 1 else None

    def _start(self, factor: str) -> str:
        values = self.table[column := self.column(factor)]
        if self._is_condition(factor):
            return f"where {factor} is false"
        if values.dtype == "category":
            reference = self._reference(factor)
            return f"where {column} is {reference}" if reference else f"averaged over {column}"
        return f"where {column} is {values.min():g}" if factor.startswith("bs(") else f"where {factor} is 0"
