"""A figure as SVG text, fit for a page and for a file."""

import io
import re
from xml.sax.saxutils import escape, quoteattr

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from gxai.report.style import DOTS, HOVER, PLOT_AREA, label, styled

_FONT = "'DejaVu Sans', sans-serif"


def to_svg(drawing: Axes | Figure | str, name: str, title: str) -> str:
    """`name` keeps this figure's ids apart from the others' on a page. `title` is what a screen reader says."""
    text = drawing if isinstance(drawing, str) else _saved(drawing, name)
    return text.replace(
        "<svg", f'<svg role="img" aria-label={quoteattr(label(title, 300))} data-name={quoteattr(name)}', 1
    )


@styled
def _saved(ax: Axes | Figure, name: str) -> str:
    figure = ax.get_figure(root=True)
    titles: list[str] = []
    assert figure is not None
    for artist in figure.findobj(lambda each: each.get_gid() == HOVER):
        artist.set_gid(f"{HOVER}-{len(titles)}")
        titles.append(escape(str(artist.get_label())))
    with rc_context({"svg.hashsalt": name}):
        blank = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(
            buffer := io.StringIO(),
            format="svg",
            bbox_inches=None if ax is figure else _tight_box(figure),
            metadata=blank,
        )
    text = buffer.getvalue()
    text = re.sub(
        rf'<g id="{HOVER}-(\d+)">', lambda found: f"<g><title>{titles[int(found[1])]}</title>", text
    )
    # The style sheet would apply to the whole page.
    text = re.sub(r'<style type="text/css">.*?</style>', "", text[text.index("<svg") :], count=1)
    text = re.sub(rf'<g id="{PLOT_AREA} ([^"]*)"', r'<g data-limits="\1"', re.sub(r">\s*\n\s*<", "><", text))
    text = re.sub(
        rf'<g id="{DOTS} ([\d.]+)">((?:<defs>.*?</defs>)?<g[^>]*>)((?:<use[^>]*>)+)',
        _as_one_path,
        text,
        flags=re.DOTALL,
    )
    text = re.sub(r"<[^<>]*>", _shortened, re.sub(r'<g id="[^"]*"', "<g", text))
    return text.replace("<svg", f'<svg font-family="{_FONT}"', 1)


def _tight_box(figure: Figure) -> Bbox:
    """What `bbox_inches="tight"` gives, without drawing the figure twice."""
    dpi, figure.dpi = figure.dpi, 72  # an SVG's unit is the point
    box = figure.get_tightbbox(RendererSVG(*figure.bbox.size, io.StringIO()))
    figure.dpi = dpi
    return box.padded(0.06)


def _as_one_path(dots: re.Match[str]) -> str:
    """Lines of no length with round ends take a sixth of the room of matplotlib's markers."""
    points = "".join(
        f"M{float(x):.1f} {float(y):.1f}h0" for x, y in re.findall(r'x="([^"]*)" y="([^"]*)"', dots[3])
    )
    (colour,) = re.findall(r"fill: (#\w+)", dots[3])[:1] or ["#000"]
    return (
        f'<g>{dots[2]}<path d="{points}" stroke="{colour}" stroke-width="{dots[1]}" stroke-linecap="round"/>'
    )


def _shortened(tag: re.Match[str]) -> str:
    """A hundredth of a point is fine enough, but for a scale. The font is named once."""
    text = re.sub(rf' transform="rotate\(-0 [^)]*\)"|; font-family: {_FONT}', "", re.sub(r"\s+", " ", tag[0]))
    return text if re.search(r"scale\(|matrix\(|data-limits", text) else re.sub(r"(\.\d\d)\d+", r"\1", text)
