"""The README's picture: what gxai finds for Her2 tumours in TCGA's breast cancers, with STRING."""

import tempfile

from common import HALLMARK, ROOT, STRING, brca
from matplotlib.figure import Figure

import gxai

with tempfile.TemporaryDirectory() as folder:
    run = gxai.analyse(
        brca(), folder, network=STRING, pathways=HALLMARK, models=["gnn"], methods=["ig"], report=False
    )
    figure = Figure((10.5, 3.1))
    boxes = [0.0, 0.02, 0.42, 0.86], [0.49, 0.2, 0.25, 0.68], [0.83, 0.2, 0.16, 0.68]
    network, genes, curve = map(figure.add_axes, boxes)
    gxai.plot.module(run, "Her2", top=22, ax=network).set_title(
        "Her2 tumours: the first module", loc="left", size=9
    )
    gxai.plot.heatmap(run, "Her2", ax=genes).set_title("Their best genes", loc="left", size=9)
    gxai.plot.roc(run, "Her2", ax=curve).set_title("Held out", loc="left", size=9)
    curve.tick_params(labelsize=7)
    for axis in (curve.xaxis, curve.yaxis):
        axis.label.set_fontsize(8)
    figure.savefig(ROOT / "docs" / "images" / "her2.png", dpi=130, bbox_inches="tight")
    print(run.table("genes").query("`class` == 'Her2'").head(15).merge(run.table("differences")))
