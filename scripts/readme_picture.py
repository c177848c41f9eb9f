"""The README's picture, from the run folder that `gxai demo` wrote."""

import sys

from common import ROOT
from matplotlib.figure import Figure

import gxai

run = gxai.load(sys.argv[1])
figure = Figure((10.5, 3.1))
pathways, network, curves = (
    figure.add_axes(box)
    for box in ([0.07, 0.22, 0.08, 0.68], [0.27, 0.02, 0.42, 0.88], [0.76, 0.32, 0.22, 0.58])
)
gxai.plot.pathway_map(run, ax=pathways).set_title("Pathways", loc="left", size=9)
gxai.plot.prototype(run, "case", top=20, ax=network).set_title(
    "The prototype of one class", loc="left", size=9
)
gxai.plot.gap_curves(run, model="gnn", ax=curves).set_title("Is the ranking faithful?", loc="left", size=9)
figure.savefig(ROOT / "docs" / "images" / "demo.png", dpi=130, bbox_inches="tight")
