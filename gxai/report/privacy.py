"""The account of a run as others may see it: with no id of a sample or patient, no private value, and no path.

Messages quote the user's names with `some` or `!r`. A quoted name is shown only if it is known to be harmless.
"""

import re
from ast import literal_eval
from contextlib import suppress
from functools import cache, cached_property

import numpy as np
import pandas as pd

from gxai.core.messages import METHODS, OTHER, Message
from gxai.report.account import Account
from gxai.report.codes import code_key
from gxai.report.results import table_of
from gxai.store.saved import Saved

WITHHELD = "[withheld]"
_QUOTED = r"""(?<![\w'"])(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)"""
_LIST = re.compile(rf"({_QUOTED}(?:, {_QUOTED})*)")
# The folders of an absolute path, whose names may have spaces, or of a relative one that ends in a file.
_FOLDERS = re.compile(
    r"(?<![^\s(])(?:(?:[A-Za-z]:|~|\.\.?)?[/\\](?=\S)(?:(?:(?!\.\w*[,;)]? )[^/\\:\n])*(?<! )[/\\])*"
    r"|(?:[^\s/\\(]+[/\\])+(?=[^\s/\\]+\.[A-Za-z]))"
)
_WORD = re.compile(r"\w(?:[\w.-]*\w)?")
# The word just before a name can say what kind of thing it is.
_CUES = {
    "harmless": re.compile(r"\b(class|classes:?|columns?|covariates?|genes?|labelled) $", re.IGNORECASE),
    "sample": re.compile(r"\bsamples?:? $", re.IGNORECASE),
    "patient": re.compile(r"\b(patient|donor)s?:? $", re.IGNORECASE),
}
_PERSONAL = re.compile(
    r"(patient|subject|donor|individual|participant|person|case|sample)s?[\W_]*(id|name|no|number)?$"
    r"|barcode|birth|(\b|_)(dob|date|id|ident)(\b|_)",
    re.IGNORECASE,
)
_LEAST_SHARING = 3  # patients, for a value to point at none of them


class SharedAccount(Account):
    """`named` is the one sample that a page is about."""

    def __init__(self, saved: Saved, named: str | None = None) -> None:
        super().__init__(saved)
        self._named = named
        self.names_samples = named is None and bool(self.options["name_samples"])
        self.table = cache(self._table)
        self.options = self.options | {"where": list(map(self._condition, self.options["where"]))}

    @property
    def messages(self) -> list[Message]:
        said = self.saved.messages
        return [each._replace(text=self.told(each.text, each.kind), advice="") for each in said]

    def told(self, text: str, kind: str = OTHER, cohort: str = "") -> str:
        """A message about the run's own cohort, or about another."""
        parts = _LIST.split(text)
        for at in range(0, len(parts), 2):
            parts[at] = _FOLDERS.sub("", parts[at])
            if not self.names_samples:
                parts[at] = _WORD.sub(lambda word: self._unquoted(word[0], cohort), parts[at])
        for at in () if self.names_samples else range(1, len(parts), 2):
            cue = next((name for name, words in _CUES.items() if words.search(parts[at - 1])), None)
            shown = [self._quoted(each, cue, kind, cohort) for each in re.findall(_QUOTED, parts[at])]
            parts[at] = ", ".join(dict.fromkeys(shown))
        return "".join(parts)

    def _quoted(self, quoted: str, cue: str | None, kind: str, cohort: str) -> str:
        name = quoted[1:-1]
        with suppress(SyntaxError, ValueError):
            name = literal_eval(quoted)
        if name == self._named:
            return quoted
        meanings = {unit: repr(code) for unit, code in self._codes(name, cohort).items()}
        if name in self._harmless or (not meanings and cue == "harmless"):
            meanings["harmless"] = quoted
        if cue in meanings:
            return meanings[cue]
        if kind == METHODS and "harmless" in meanings:
            return quoted
        # Where 1 is a class and a sample too, a guess could tell of the wrong one.
        return next(iter(meanings.values())) if len(meanings) == 1 else WITHHELD

    def _unquoted(self, word: str, cohort: str) -> str:
        """An id of letters and digits is no ordinary word, so it needs no quotes to be known."""
        if word == self._named or not (re.search(r"\d", word) and re.search(r"[^\W\d_]", word)):
            return word
        codes = self._codes(word, cohort)
        return next(iter(codes.values())) if codes and word not in self._harmless else word

    def _codes(self, name: str, cohort: str = "") -> dict[str, str]:
        return self._key.get((cohort, name)) or self._key.get(("", name), {})

    @cached_property
    def _key(self) -> dict[tuple[str, str], dict[str, str]]:
        found: dict[tuple[str, str], dict[str, str]] = {}
        groups = self.saved.problem.data.groups if self.saved.problem else None
        for cohort, unit, code, name in code_key(self.saved).itertuples(index=False):
            # A patient may go by the id of one of their own samples.
            if unit == "sample" or groups is None or groups.get(name) != name:
                found.setdefault((cohort, name), {})[unit] = code
        return found

    @cached_property
    def _known(self) -> pd.DataFrame:
        """The label table."""
        known = self.saved.problem and self.saved.problem.data.covariates
        return pd.DataFrame() if known is None else known

    @cached_property
    def _levels(self) -> dict[str, set[str]]:
        """Of each column that describes groups of patients, the values that several share."""
        found = {}
        for name, column in self._known.items():
            least = min(_LEAST_SHARING, self.observed["patient"].nunique())
            sizes = self.observed["patient"].groupby(column.to_numpy()).nunique()
            if not _PERSONAL.search(name) and sizes.median() >= least:
                found[name] = set(map(str, sizes.index[sizes >= least]))
        return found

    @cached_property
    def _harmless(self) -> set[str]:
        names = {*self.genes, *self._known, *self.options["models"], *self.options["methods"]}
        if problem := self.saved.problem:
            columns = problem.task.outcome.name, getattr(problem.data.groups, "name", None)
            names |= {*map(str, problem.task.side_names if self.of_classes else ()), *map(str, columns)}
        return names.union(self.options["survival"].values(), *self._levels.values())

    def _condition(self, condition: str) -> str:
        """Samples that were chosen or left out one by one are not named."""
        found = re.fullmatch(r"(.*?) (!?=) .*", condition, re.DOTALL)
        if not found or self.names_samples:
            return condition
        described = [*self._levels, self.outcome or ""]
        is_of_groups = found[1].casefold() in map(str.casefold, described)
        return condition if is_of_groups else f"{found[1]} {found[2]} {WITHHELD}"

    def _table(self, name: str) -> pd.DataFrame:
        """Those whose text reaches a page or a figure are rewritten."""
        table = table_of(self.saved, name)
        if name == "cohort_performance":
            for column in ("scaling", "doubts"):
                texts = table[[column, "cohort"]].to_numpy()
                table = table.assign(**{column: [self.told(text, OTHER, cohort) for text, cohort in texts]})
        if name == "components":
            groups = self.saved.problem and self.saved.problem.data.groups
            table = table.assign(patient=table["sample"] if groups is None else table["sample"].map(groups))
        if name in ("components", "expression"):  # sorted, or the order would be that of the ids
            table = table.assign(sample=table["sample"].map(cache(self.shown_name)))
            return table.iloc[np.lexsort([table["sample"], pd.factorize(table["group"])[0]])]
        if name == "concepts":
            return table.assign(top_samples=table["top_samples"].map(self._samples))
        return table

    def shown_name(self, sample: str) -> str:
        return sample if self.names_samples else self._codes(sample).get("sample", WITHHELD)

    def _samples(self, names: str) -> str:
        return ", ".join(map(self.shown_name, filter(None, names.split(", "))))
