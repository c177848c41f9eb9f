"""The README's picture: one Her2 tumour's subgraph beside its class's prototype, in TCGA's breast cancers with STRING."""

import tempfile

from common import ROOT, STRING, brca
from matplotlib.figure import Figure

import gxai

with tempfile.TemporaryDirectory() as folder:
    run = gxai.analyse(brca(), folder, network=STRING, models=["gnn"], methods=["gnnexplainer"], report=False)
    right = run.table("predictions").query("label == predicted == 'Her2'").sort_values("probability")
    sample = right["sample"].iloc[-1]  # the one of which the model is surest
    best = run.explain(sample, top=30)["explanations"][0]["genes"]
    figure = Figure((10, 3.2))
    one, whole = (figure.add_axes((left, 0, 0.48, 0.92)) for left in (0, 0.52))
    gxai.plot.subgraph(
        run, sample=sample, pathway=[each["gene"] for each in best if each["score"] > 0.5], ax=one
    )
    one.set_title("One patient's subgraph", loc="left", size=10)
    gxai.plot.prototype(run, "Her2", ax=whole).set_title("The prototype of Her2 tumours", loc="left", size=10)
    figure.savefig(ROOT / "docs" / "images" / "her2.png", dpi=130, bbox_inches="tight")
