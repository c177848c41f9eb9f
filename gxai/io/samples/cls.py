"""CLS files: one class per sample, in the order of the expression data."""

import re

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.io.samples.labels import LabelTable
from gxai.io.text.lines import FilePath, read_lines

_WORD = re.compile(r'[^\s,;"]+')


def read_cls(path: FilePath) -> LabelTable:
    """A table with the one column 'class', and no ids."""
    lines = [words for line in read_lines(path) if (words := _WORD.findall(line))]
    if len(lines) < 3 or len(lines[0]) != 3 or not "".join(lines[0]).isdecimal() or lines[1][0][0] != "#":
        raise InputError(
            f"{path} is not a CLS file of classes. It needs a line such as '48 2 1' (samples, classes, 1), "
            "then '#' and the class names, then each sample's class."
        )
    names = " ".join(lines[1]).lstrip("#").split()
    codes = [word for words in lines[2:] for word in words]
    if (len(codes), len(names)) != (int(lines[0][0]), int(lines[0][1])):
        raise InputError(
            f"{path} states {lines[0][0]} samples and {lines[0][1]} classes, but lists {len(codes):,} and "
            f"{len(names):,}. Correct its first line, and write class names without spaces."
        )
    classes = pd.Series(codes).map(_names_of_codes(path, list(dict.fromkeys(codes)), names))
    return LabelTable(str(path), ["class"], classes.to_frame(0), in_order=True)


def _names_of_codes(path: FilePath, codes: list[str], names: list[str]) -> dict[str, str]:
    """`codes` are in order of first appearance."""
    known = {name.casefold(): name for name in names}
    named = {code: code if code in names else known.get(code.casefold(), "") for code in codes}
    if all(named.values()):
        return named
    # GSEA names codes in order of appearance, and GenePattern by their number.
    is_disputed = all(map(str.isdecimal, codes)) and codes != sorted(codes, key=int)
    if is_disputed or any(named.values()) or len(codes) != len(names):
        raise InputError(
            f"Cannot tell which of the classes {some(names)} in {path} the labels {some(codes)} stand for. "
            "Write each sample's class name in place of its code."
        )
    return dict(zip(codes, names, strict=True))
