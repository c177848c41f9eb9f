"""The look of every figure. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

P = ParamSpec("P")
T = TypeVar("T")

BLUE, RED, GREY, INK = "#0072B2", "#D55E00", "#8A8F98", "#1F2933"
COLOURS = (BLUE, "#E69F00", "#009E73", RED, "#CC79A7", "#56B4E9", "#000000")
MARKERS = "o^sDvPX*<>"
DIRECTIONS = {"up": RED, "down": BLUE, "mixed": GREY}
HOVER, PLOT_AREA, DOTS = "hover", "plot-area", "dots"  # what a figure's SVG treats specially

_SETTINGS: Any = {
    "text.parse_math": False,  # a name with two dollar signs is no formula
    "text.usetex": False,
    "svg.fonttype": "none",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
}


def styled(draw: Callable[P, T]) -> Callable[P, T]:
    """Draws with gxai's settings, and leaves the user's as they were."""

    @wraps(draw)
    def within(*arguments: P.args, **options: P.kwargs) -> T:
        with mpl.rc_context(_SETTINGS), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's browser has the font
            return draw(*arguments, **options)

    return within


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    """New axes have this size in inches; their labels lie outside it."""
    return ax or Figure((width, height)).add_axes((0, 0, 1, 1))


def label(name: object, limit: int = 40) -> str:
    """A name that fits on an axis, and in XML."""
    text = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", str(name))
    return text if len(text) <= limit else f"{text[: limit * 2 // 3]}…{text[-(limit // 3) :]}"


@lru_cache(4096)
def text_width(text: str, size: float) -> float:
    """In points. A glyph that the font lacks is most likely a wide one."""
    font = FontProperties(family=_SETTINGS["font.sans-serif"], size=size)
    return text_to_path.get_text_width_height_descent(text, font, False)[0] + 3 * sum(
        ord(c) > 0x2E80 for c in text
    )


def readable(name: str) -> str:
    """MSigDB's capitals are too wide for a column. A word with a digit is a symbol, and keeps them."""

    def spaced(found: re.Match) -> str:
        words = found[0].removeprefix("HALLMARK_").split("_")
        return " ".join(word.lower() if word.isalpha() else word for word in words)

    return re.sub(r"\b[A-Z0-9]+(_[A-Z0-9]+)+\b", spaced, name)


def classes_along_x(ax: Axes, classes: Sequence[str]) -> None:
    """Slanted while there is room, and then upright."""
    angle, side = (45, "top") if len(classes) < 15 else (90, "center")
    names = [label(each, 26) for each in classes]
    ax.set_xticks(range(len(names)), names, rotation=angle, ha="right", va=side, rotation_mode="anchor")


def on_hover(artist: Artist, text: str) -> None:
    artist.set(gid=HOVER, label=label(text, 300))


def legend_beside(ax: Axes, handles: list[Any], names: list[str], rows: int = 20) -> None:
    ax.legend(
        handles,
        names,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        ncols=-(-len(names) // rows),
        handletextpad=0.4,
    )
