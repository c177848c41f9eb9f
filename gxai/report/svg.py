"""A figure as SVG text, fit for a page and for a file."""

import io
import re
from xml.sax.saxutils import escape, quoteattr

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gxai.report.style import HOVER, label, styled


@styled
def to_svg(ax: Axes | Figure, name: str, title: str) -> str:
    """`name` keeps this figure's ids apart from the others' on a page. `title` is what a screen reader says."""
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
            bbox_inches=None if ax is figure else "tight",
            pad_inches=0.06,
            metadata=blank,
        )
    text = buffer.getvalue()
    text = re.sub(
        rf'<g id="{HOVER}-(\d+)">', lambda found: f"<g><title>{titles[int(found[1])]}</title>", text
    )
    # The style sheet would apply to the whole page.
    text = re.sub(r'<style type="text/css">.*?</style>', "", text[text.index("<svg") :], count=1)
    text = text.replace(
        "<svg", f'<svg role="img" aria-label={quoteattr(label(title, 300))} data-name={quoteattr(name)}', 1
    )
    return re.sub(r'<g id="[^"]*"', "<g", text)
