"""Each sample's pathways: their activity, and what a model makes of them."""

import numpy as np
import pandas as pd
import pytest

import gxai
from gxai.biology.activity import activity, targets_of

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
OESTROGEN = "HALLMARK_ESTROGEN_RESPONSE_EARLY"


def test_activity_is_decouplers_ulm():
    genes = pd.Index([f"g{at}" for at in range(40)])
    network = pd.DataFrame(
        {
            "source": ["up"] * 8 + ["signed"] * 10,
            "target": genes[[*range(8), *range(5, 15)]],
            "weight": [1] * 8 + [1, -1, 2, -0.5, 1] * 2,
        }
    )
    found = activity(np.random.default_rng(0).normal(size=(3, 40)), targets_of(network, genes)[1])
    by_decoupler_2_2 = [[1.67347, -2.15159], [1.21197, 0.24124], [-0.29314, 0.72914]]
    assert found == pytest.approx(np.array(by_decoupler_2_2), abs=1e-4)


def test_oestrogen_is_active_in_luminal_tumours_and_speaks_against_basal(breast):
    scored = breast.to_anndata()
    active, labels = scored.obsm["pathway_activity"][OESTROGEN], scored.obs["label"]
    assert active[labels == "LumA"].quantile(0.1) > active[labels == "Basal"].quantile(0.9)
    assert active.corr(scored.obsm["gnn_ig_pathways_LumA"][OESTROGEN]) > 0.5
    assert active.corr(scored.obsm["gnn_ig_pathways_Basal"][OESTROGEN]) < -0.5
    is_tested = scored.obs["split"] == "test"
    assert all(
        each.notna().all(axis=1).equals(is_tested) for name, each in scored.obsm.items() if "pathways" in name
    )
    assert scored.obsm["gnn_ig_pathways"].equals(scored.obsm[f"gnn_ig_pathways_{scored.uns['classes'][0]}"])

    wrong = scored.obs.query("split == 'test' and label.astype('str') != gnn_predicted").index[0]
    for target in (None, labels[wrong]):
        (entry,) = breast.explain(wrong, models=["gnn"], methods=["ig"], target=target)["explanations"]
        row, gene = entry["pathways"][0], entry["genes"][0]
        attribution = scored.obsm[f"gnn_ig_pathways_{entry['target']}"].loc[wrong, row["pathway"]]
        assert row["attribution"] == pytest.approx(attribution, abs=1e-3)
        assert row["activity"] == pytest.approx(
            scored.obsm["pathway_activity"].loc[wrong, row["pathway"]], abs=1e-3
        )
        if target is None:
            assert scored.to_df("gnn_ig").loc[wrong, gene["gene"]] == pytest.approx(gene["score"], rel=1e-2)


def test_one_target_for_every_sample(finished_run):
    scored = finished_run.to_anndata("case")
    totals = pd.Series(np.nansum(scored.layers["mlp_ig"], axis=1), scored.obs_names)[
        scored.obs["split"] == "test"
    ]
    is_case = scored.obs["label"][totals.index] == "case"
    assert totals[is_case].min() > totals[~is_case].max()


def test_an_experiment_has_activities_too(tutorial):
    scored = tutorial("experiment").to_anndata()
    receptor = scored.obsm["regulator_activity"]["NR3C1"].groupby(scored.obs["treatment"], observed=True)
    assert receptor.min()["dex"] > receptor.max()["control"]


def drawn(ax):
    return dict(each.get_text().split() for each in ax.texts)


def test_a_named_pathway_is_drawn_for_a_class_and_a_patient(finished_run, simulation, fitted):
    genes = finished_run.table("genes").query(
        "`class` == 'case' and method == 'gnnexplainer' and subtype == 0"
    )
    name = finished_run.table("pathways")["pathway"][0]
    own = genes[genes["gene"].isin(simulation.groups[name])].set_index("gene")["direction"]
    ax = gxai.plot.subgraph(finished_run, target="case", pathway=name)
    assert drawn(ax) == own.map({"up": "↑", "down": "↓"}).to_dict() and "mask" in ax.get_title("left")
    assert len(ax.lines) >= len(own) - 1

    model, frame = fitted["gnn"]
    why = gxai.explain(model, frame[:2], "gnnexplainer")
    ax = gxai.plot.subgraph(why, sample=frame.index[1], pathway=name)
    assert drawn(ax) == why.raised.iloc[1][own.index].map({True: "↑", False: "↓"}).to_dict()
    for line in ax.lines:
        ends = tuple(line.get_label().partition(":")[0].split(" with "))
        assert line.get_linewidth() == pytest.approx(0.4 + 3 * why.edges.iloc[1][ends], abs=1e-4)

    entry = finished_run.explain("S120", methods=["gnnexplainer"])["explanations"][0]
    assert drawn(gxai.plot.subgraph(entry, pathway=name)) == drawn(
        gxai.plot.subgraph(finished_run, sample="S120", pathway=name)
    )
    with pytest.raises(gxai.InputError, match="no pathway 'none'"):
        gxai.plot.subgraph(why, pathway="none")
