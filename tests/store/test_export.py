import json

import anndata
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

import gxai
from gxai.store.export import _sheets
from gxai.store.saved import Saved

CLASSES = {"case": "CD4+/CD25 T Reg", "reference": "cd4+ cd25/t reg"}
GENES = {"G001": "=1+1", "G002": "SEPT2", "G003": "NA", "G004": "1-Mar"}


@pytest.fixture(scope="module")
def exported(cli, simulation, tmp_path_factory):
    data = gxai.Dataset(simulation.data.frame.rename(columns=GENES), simulation.data.labels.map(CLASSES))
    run = gxai.analyse(
        data, tmp_path_factory.mktemp("awkward"), gene_sets=simulation.groups, methods=["ig"], holdout=0.4
    )
    assert len(set(map(str.lower, json.loads(cli("export", run.path, "--json").stdout)["files"]))) == 9
    return run


def test_anndata_holds_the_scores_and_nan_elsewhere(exported):
    data = anndata.read_h5ad(exported.path / "export" / "scores.h5ad")
    label = data.uns["classes"][0]
    assert np.isnan(data.layers["mlp_ig"][data.obs["split"] == "train"]).all()
    sample = data[
        (data.obs["split"] == "test") & (data.obs["mlp_predicted"] == label) & (data.obs["label"] == label)
    ][:1]
    assert np.allclose(
        sample.layers["mlp_ig"], gxai.explain(exported.classifier("mlp"), sample.to_df()).genes, atol=1e-5
    )
    genes = exported.table("genes").query("model == 'gnn' and `class` == @label").set_index("gene")
    assert np.allclose(data.varm["gnn_ig"][:, 0], genes["score"][data.var_names])
    best = exported.table("edges").query("`class` == @label").iloc[0]
    ends = data.var_names.get_indexer([best["target"], best["source"]])
    assert data.varp[f"gnn_ig_{data.uns['class_keys'][0]}"][tuple(ends)] == pytest.approx(best["score"])


def test_names_stay_text_in_the_workbook(exported):
    sheet = openpyxl.load_workbook(exported.path / "export" / "results.xlsx")["genes"]
    cells = [cell for cell in sheet["E"] if cell.value in GENES.values()]
    assert len(cells) == 16 and {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    assert sheet["F2"].value == exported.table("genes")["score"][0]


def test_rankings_and_graphs_follow_the_tables(exported):
    stem = "gnn.ig.CD4+_CD25_T_Reg"
    ranking = pd.read_csv(
        exported.path / f"export/rnk/{stem}.rnk", sep="\t", header=None, keep_default_na=False
    )
    genes = exported.table("genes").query(f"model == 'gnn' and `class` == {CLASSES['case']!r}")
    assert ranking.to_numpy().tolist() == genes[["gene", "score"]].to_numpy().tolist()
    graph = exported.to_networkx(CLASSES["case"], top=1000)
    saved = nx.read_graphml(exported.path / f"export/graphml/{stem}.graphml")
    assert nx.utils.edges_equal(graph.edges(data=True), saved.edges(data=True))
    data = exported.to_pyg(CLASSES["case"], top=1000)
    source, target = (data.genes[at] for at in data.edge_index[:, -1])
    assert data.is_undirected() and data.edge_attr[-1, 0] == pytest.approx(
        graph.edges[source, target]["score"]
    )


def test_validated_graphs_carry_q_and_files_are_not_overwritten(validated_run, tmp_path):
    first, *_ = validated_run.export(tmp_path, formats=["graphml"])
    assert all("q" in data for *_, data in nx.read_graphml(first).edges(data=True))
    with pytest.raises(gxai.InputError, match="--force"):
        validated_run.export(tmp_path, formats=["graphml"])


@pytest.mark.slow
def test_an_id_map_translates_a_network_and_gene_sets(simulation, tmp_path):
    ids = {gene: f"ENSP{gene[1:]}" for gene in simulation.data.frame}
    network = ("9606." + simulation.network.replace(ids)).assign(weight=np.resize([900, 150], 1350))
    sets = {name: [ids[gene] for gene in genes] for name, genes in simulation.groups.items()}
    arguments = {"network": network, "pathways": sets, "min_score": 0.4, "models": ["gnn"], "methods": ["ig"]}
    with pytest.raises(gxai.InputError, match="--id-map"):
        gxai.analyse(simulation.data, tmp_path, **arguments)
    run = gxai.analyse(simulation.data, tmp_path, id_map={new: old for old, new in ids.items()}, **arguments)
    assert len(run.classifier("gnn").graph_.pairs) == 675 and run.table("pathways")["pathway"].nunique() == 30


@pytest.fixture(scope="module")
def colliding(simulation, tmp_path_factory):
    """Names that no format holds as they are, or that are alike once made safe."""
    genes = {
        "G001": "G\x01",
        "G002": "G\x02",
        "G003": "G\\x01",
        "G004": "G\uffff",
        "G005": "=1+1",
        "G006": "G\rH",
    }
    frame = simulation.data.frame.iloc[:, :40].rename(columns=genes)
    labels = simulation.data.labels.map({"case": "ER+/HER2-", "reference": "ER+_HER2-"})
    columns = ["_index", "a/b", "a_b", "split", "split_gxai", "."]
    covariates = pd.DataFrame({name: f"of {name}" for name in columns}, frame.index)
    sets = {"p/q": frame.columns[:10], "p_q": frame.columns[10:20], "_index": frame.columns[20:]}
    run = gxai.analyse(
        gxai.Dataset(frame, labels, covariates=covariates),
        tmp_path_factory.mktemp("colliding"),
        gene_sets={name: list(members) for name, members in sets.items()},
        models=["gnn"],
        methods=["ig"],
        holdout=0.4,
        report=False,
    )
    run.export()
    return run


def test_colliding_names_keep_their_own_values_in_anndata(colliding):
    data = anndata.read_h5ad(colliding.path / "export" / "scores.h5ad")
    names = {"_index_": "_index", "a_b": "a_b", "a_b_2": "a/b", "split": "split", "split_gxai": "split_gxai"}
    assert [data.obs[key].iloc[0] for key in names] == [f"of {name}" for name in names.values()]
    assert set(data.obs["split_gxai_2"]) == {"train", "test"}
    data = data[(data.obs["gnn_predicted"] == data.uns["classes"][0]) & (data.obs["split_gxai_2"] == "test")]
    for key, genes in {"p_q_2": slice(10), "p_q": slice(10, 20), "_index_": slice(20, 40)}.items():
        sums = np.nansum(data.layers["gnn_ig"][:, genes], axis=1)
        assert np.allclose(data.obsm["gnn_ig_pathways"][key], sums, atol=1e-5)
    assert len(data.varp) == len(list((colliding.path / "export" / "rnk").glob("*HER2-*"))) >= 2


def test_control_characters_are_spelt_out_in_xml(colliding):
    scores = (
        colliding.table("genes").query("`class` == 'ER+/HER2-' and subtype == 0").set_index("gene")["score"]
    )
    names = {
        "G\\x01_2": "G\x01",
        "G\\x02": "G\x02",
        "G\\x01": "G\\x01",
        "G\\uffff": "G\uffff",
        "G\rH": "G\rH",
    }
    for folder in ("prototypes", "export/graphml"):
        graph = nx.read_graphml(colliding.path / folder / "gnn.ig.ER+_HER2-.graphml")
        assert [graph.nodes[node]["score"] for node in names] == pytest.approx(
            list(scores[list(names.values())])
        )
    sheet = openpyxl.load_workbook(colliding.path / "export" / "results.xlsx")["genes"]
    assert {"G\\x02", "G\\uffff"} <= {cell.value for cell in sheet["E"]}


def test_a_signature_comes_as_a_workbook_without_formulas(colliding, cli, tmp_path):
    (tmp_path / "genes.txt").write_text("=1+1\nG010\n")
    said = cli("signature", colliding.path, "--among", tmp_path / "genes.txt").stdout
    assert "signature.xlsx" in "".join(said.split())
    table, path = colliding.table("signature"), colliding.path / "export" / "signature.xlsx"
    assert "=1+1" in set(table["gene"])
    assert pd.read_excel(path)[["gene", "weight"]].equals(table[["gene", "weight"]])
    assert {cell.data_type for cell in openpyxl.load_workbook(path)["signature"]["B"]} == {"s"}


def test_a_long_sheet_keeps_each_classs_best_genes(finished_run, monkeypatch):
    monkeypatch.setattr("gxai.store.export._MOST_SHEET_ROWS", 100)
    sheets = _sheets(Saved.open(finished_run.path))
    assert sheets["differences"]["t_rank"].max() == 100 and len(sheets["samples"]) == 100
