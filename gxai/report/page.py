"""Filling the page templates. Everything is escaped but the figures, which matplotlib has escaped already."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gxai.report import words
from gxai.report.svg import to_svg
from gxai.tasks.metrics import sentence_case

ARROWS_KEY = "Orange and ↑ mean up, and blue and ↓ down."


class Drawn(NamedTuple):
    title: str
    key: str  # how to read it
    svg: Markup


class Figures(dict[str, str]):
    """A page's SVG figures by file name. Those in `kept` are not drawn again."""

    def __init__(self, kept: Mapping[str, str] | None = None) -> None:
        self._kept = kept or {}

    def add(self, name: str, title: str, draw: Callable[[], Axes | Figure | str], key: str = "") -> Drawn:
        self[name] = self._kept.get(name) or to_svg(draw(), name, title)
        return Drawn(title, key, Markup(self[name]))


def render(template: str, **content: Any) -> str:
    page = _templates().get_template(template).render(words=words, **content)
    return re.sub(r"</td>(?=<td|</tr>)|\n\s*(?=\n)", "", page)  # HTML needs neither


def _number(value: float) -> str:
    if pd.isna(value):
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"


@cache
def _templates() -> Environment:
    loader = PackageLoader("gxai.report")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    pages.filters |= {
        "number": _number,
        "q": words.q_text,
        "sentence": sentence_case,
        "spaced": lambda name: name.replace("_", " "),
    }
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return pages
