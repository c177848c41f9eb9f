"""Genes that must not be lost or misnamed, and files that should just work."""

import gzip

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gxai
from gxai.analysis.settings import Settings
from gxai.io.priors.gene_map import GeneMap
from gxai.io.priors.network import read_network
from gxai.study.knowledge import read_knowledge
from gxai.tasks.dataset import source_of


@pytest.mark.parametrize(
    ("expression", "labels", "gene_map", "gene", "value"),
    [
        ("salmon", "lab.csv", "tx2gene_nf.tsv", "PGK1", 279.8),
        ("st.tsv", "lab.csv", "gpl_hta.txt", "PGK1", 7.459),
        ("st.tsv", "lab.csv", "gpl_genest.txt", "PGK1", 7.459),
        ("affy.tsv", "lab.csv", "gpl_table.txt", "PGK1", 7.459),
        ("pary_log.tsv", "lab.csv", "pary_map.tsv", "PGK1", 7.459),
        ("rsem", "lab.csv", None, "ENSG00000100000.1", 175.525),
        ("ncbi_counts.tsv", "lab.csv", "ncbi_annot.tsv", "PGK1", 175),
        ("depmap_old.csv", "depmap_model.csv", None, "PGK1", 7.459),
        ("firehose.txt", "tcga15.csv", None, "GBE1", 380.888),
        ("firehose.txt", "tcga15.csv", None, "100130426", 177.275),
    ],
)
def test_layouts_that_people_use(shared_data, expression, labels, gene_map, gene, value):
    folder = shared_data / "misread"
    data = gxai.read(folder / expression, labels=folder / labels, gene_map=gene_map and folder / gene_map)
    assert len(data.frame) >= 12 and data.frame[gene].iloc[0] == pytest.approx(value, rel=1e-3)
    assert (data.scale == "counts") == (expression in ("salmon", "rsem", "ncbi_counts.tsv"))


def test_transcripts_go_to_their_genes_and_a_map_without_genes_is_refused(write):
    ids = [f"ENST{at:011}" for at in range(40)]
    values = write("id,S1\n" + "".join(f"{each},3\n" for each in ids))
    to_genes = write(
        "TXNAME,GENEID\n" + "".join(f"{each},ENSG{at // 2:011}\n" for at, each in enumerate(ids)), "tx.csv"
    )
    assert gxai.read(values, gene_map=to_genes).frame.iloc[0].tolist() == [6] * 20
    places = write(
        "id,chrom,strand\n" + "".join(f"{each},chr{at % 9},+\n" for at, each in enumerate(ids)), "places.csv"
    )
    for given, message in (
        (places, "lacks a column"),
        (dict.fromkeys(ids, "protein_coding"), "would merge 40 ids into 1"),
    ):
        with pytest.raises(gxai.InputError, match=message):
            gxai.read(values, gene_map=given)


def linked(genes, network, gene_map=None, id_map=None):
    knowledge = read_knowledge(
        genes, gene_map, Settings.of(None, None), None, network, None, None, GeneMap.of(id_map)
    )
    return knowledge.network[["source", "target"]]


HGNC = "symbol,prev_symbol,entrez_id,ensembl_gene_id\nNEW1,OLD1|BOTH,1,ENSG00000000001\nNEW2,BOTH|NEW3,2,ENSG00000000002\nNEW3,,3,ENSG00000000003\nNEW4,OLD4,4,\n"


def test_former_symbols_resolve_where_that_is_unambiguous(write):
    values = write("gene,S1\nOLD1,1\nBOTH,2\nNEW3,3\nOLD4,4\nNEW4,5\nunknown,6\n?,7\n")
    assert list(gxai.read(values, gene_map=write(HGNC, "hgnc.csv")).frame) == [
        "NEW1",
        "BOTH",
        "NEW3",
        "OLD4",
        "NEW4",
    ]


@pytest.mark.parametrize(
    "in_data", [["OLD1", "NEW2"], ["1", "2"], ["ENSG00000000001.4", "ENSG00000000002.1"]]
)
@pytest.mark.parametrize(
    "in_network", [["NEW1", "NEW2"], ["OLD1", "NEW2"], ["1", "2"], ["ENSG00000000001", "ENSG00000000002"]]
)
def test_ids_meet_on_either_side(write, in_data, in_network):
    ends = linked(pd.Index(in_data), pd.DataFrame([in_network]), id_map=write(HGNC))
    assert ends.to_numpy().tolist() == [in_data]


@pytest.mark.slow
def test_hgnc_gives_hundreds_more_genes_an_edge_and_mice_get_human_names(shared_data, write):
    cohort, network = (
        shared_data / "cohorts" / "tcga_brca_pam50",
        read_network(shared_data / "networks" / "string_human_symbols.tsv.gz"),
    )

    def n_linked(gene_map):
        data = gxai.read(cohort / "expression.csv.gz", labels=cohort / "labels.csv", gene_map=gene_map)
        ends = linked(data.frame.columns, network, source_of(data).gene_map)
        return len(np.unique(ends[ends.isin(set(data.frame)).all(axis=1)]))

    assert n_linked(shared_data / "gene_ids" / "hgnc.tsv.gz") >= n_linked(None) + 300
    mouse = gxai.read(
        write("gene,S1\nTrp53,1\nCyp2b10,2\nA2m,3\n"),
        gene_map=shared_data / "gene_ids" / "human_mouse_orthologues.tsv.gz",
    )
    assert list(mouse.frame) == ["TP53", "CYP2B6", "A2M"]


@pytest.fixture
def cells():
    counts = np.random.default_rng(0).poisson(1, (240, 6)).astype(np.float32)
    obs = pd.DataFrame(
        {
            "donor": np.repeat(list("ABCD"), 60),
            "condition": ["ctrl", "stim"] * 120,
            "type": ["T", "T", "B"] * 80,
        }
    )
    var = pd.DataFrame(
        {"feature_types": ["Gene Expression"] * 5 + ["Antibody Capture"]}, [f"G{at}" for at in range(6)]
    )
    return anndata.AnnData(sparse.csr_matrix(counts), obs.rename(index="c{}".format), var)


def write_tenx(path, cells):
    with h5py.File(path, "w") as store:
        for name in ("data", "indices", "indptr"):
            store[f"matrix/{name}"] = getattr(cells.X, name)
        names = {
            "barcodes": cells.obs_names,
            "features/id": "ENSG0000000" + cells.var_names.str[1],
            "features/name": cells.var_names,
        }
        for name, values in (names | {"features/feature_type": cells.var["feature_types"]}).items():
            store[f"matrix/{name}"] = np.array(values, "S")


@pytest.mark.parametrize("layout", ["csr", "csc", "dense", "10x"])
def test_pseudobulk_sums_each_donors_chosen_cells(cells, tmp_path, monkeypatch, layout):
    monkeypatch.setattr("gxai.core.memory.BLOCK_VALUES", 100)
    path, options = (
        tmp_path / "cells.h5ad",
        {"label_column": "condition", "where": {"Type": "t"}, "pseudobulk": "donor"},
    )
    expected = (
        cells[cells.obs["type"] == "T", :5]
        .to_df()
        .groupby(cells.obs["donor"] + " " + cells.obs["condition"])
        .sum()
    )
    if layout == "10x":
        write_tenx(path := tmp_path / "cells.h5", cells)
        cells.obs.to_csv(options.setdefault("labels", tmp_path / "cells.csv"))
        assert gxai.read(path).frame.equals(cells[:, :5].to_df().astype(np.float32))
    else:
        cells.X = cells.X.toarray() if layout == "dense" else cells.X.asformat(layout)
        cells.write_h5ad(path)
    data = gxai.read(path, **options)
    assert data.frame.equals(expected) and data.groups.tolist() == list("AABBCCDD") and data.scale == "counts"


def test_pseudobulk_with_a_table_of_donors_and_only_of_counts(cells, tmp_path, write):
    cells.layers["logged"] = cells.X.log1p()
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    donors = write("id,sick,sex\nA,yes,f\nB,no,f\nC,yes,f\nD,no,m\n")
    data = gxai.read(
        path, labels=donors, label_column="sick", pseudobulk="donor", where={"sex": "f", "type": ["T", "B"]}
    )
    assert (
        data.labels.to_dict() == {"A": "yes", "B": "no", "C": "yes"}
        and data.frame.loc["A", "G0"] == cells.X[:60, 0].sum()
    )
    for options, message in (
        ({"layer": "logged", "pseudobulk": "donor"}, "adds up counts"),
        ({"where": {"type": "NK"}}, "no value in column"),
    ):
        with pytest.raises(gxai.InputError, match=message):
            gxai.read(path, label_column="condition", **options)


@pytest.mark.parametrize(
    ("part", "at", "value"),
    [("indices", 3, 10**6), ("indices", 3, -1), ("indptr", 2, 10**6), ("indptr", -1, 5)],
)
def test_bad_indices_are_an_error(cells, tmp_path, part, at, value):
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    with h5py.File(path, "r+") as store:
        store["X"][part][at] = value
    with pytest.raises(gxai.InputError, match="not a readable"):
        gxai.read(path)


def test_an_edge_with_no_target_is_an_error(write):
    text = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph><node id="A"/><edge source="A"/></graph></graphml>'
    with pytest.raises(gxai.InputError, match="source and target"):
        read_network(write(text, "network.graphml"))


@pytest.mark.parametrize("name", ["data.rds", "data.txt", "data.txt.gz"])
def test_a_binary_file_is_called_so(tmp_path, name):
    content = b"X\n\0\0\0\3\0\4\2\1\xff" * 9
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    with pytest.raises(gxai.InputError, match="binary file") as error:
        gxai.read(tmp_path / name)
    assert "UTF-8" not in str(error.value)


def test_an_empty_first_row_is_no_second_header_of_firehose(write):
    table = write("Hybridization REF\tS1\tS2\nA1BG\t\t\nTP53\t1\t2\nMYC\t3\t4\n")
    assert list(gxai.read(table, samples_in="columns").frame) == ["A1BG", "TP53", "MYC"]
