import numpy as np
import pandas as pd
import pytest

from gxai.io.dataset import read
from gxai.io.gene_sets import read_gene_sets
from gxai.io.network import read_network


def test_breast_tumours_equal_pandas(shared_data):
    folder = shared_data / "cohorts/tcga_brca_pam50"
    data = read(folder / "expression.csv.gz", labels=folder / "labels.csv")
    expected = pd.read_csv(folder / "expression.csv.gz", index_col=0)
    assert data.frame.index.equals(expected.index) and data.frame.columns.equals(expected.columns)
    np.testing.assert_allclose(data.frame, expected, rtol=1e-6)
    assert data.labels.value_counts().tolist() == [419, 140, 130, 46, 34]
    assert data.scale == "log"


def test_kidney_pairs(shared_data):
    folder = shared_data / "cohorts/tcga_kirc_paired"
    data = read(folder / "expression.tsv.gz", labels=folder / "labels.tsv", group_column="patient")
    assert data.frame.shape == (144, 3811)
    assert data.labels.groupby(data.groups).nunique().tolist() == [2] * 72
    assert data.frame["CA9"].groupby(data.labels).mean().idxmax() == "tumour"


def test_glioblastoma_as_published(shared_data):
    folder = shared_data / "cohorts/tcga_gbm_subtypes"
    gene_map = folder / "gencode.v22.annotation.gene.probeMap.gz"
    data = read(
        folder / "counts.tsv.gz", labels=folder / "labels.csv", label_column="subtype", gene_map=gene_map
    )
    assert (data.frame.shape, data.scale) == ((149, 58387), "counts")
    assert data.labels.value_counts()["mesenchymal"] == 52
    assert data.frame["TSPAN6"].iloc[0] == 5761


@pytest.mark.parametrize(
    ("expression", "labels", "column", "shape"),
    [
        ("formats/r_write_table_counts.tsv", "formats/r_write_table_colData.tsv", "group", (10, 2000)),
        ("formats/r_write_csv_expression.csv", "formats/r_write_csv_subtypes.csv", "cms_label", (121, 200)),
        ("formats/deseq2_airway_rawcounts.csv", "formats/deseq2_airway_metadata.csv", "dex", (8, 2000)),
        ("cohorts/leukemia_all_aml/Leukemia_hgu95av2.trim.txt.gz", None, None, (48, 9020)),
        ("cohorts/pbmc68k/pbmc68k_reduced.h5ad", None, None, (700, 765)),
    ],
)
def test_shapes(shared_data, expression, labels, column, shape):
    data = read(shared_data / expression, labels=labels and shared_data / labels, label_column=column)
    assert data.frame.shape == shape


def test_prior_knowledge(shared_data):
    assert len(read_gene_sets(shared_data / "genesets/h.all.v7.0.symbols.gmt")) == 50
    assert len(read_gene_sets(shared_data / "genesets/ReactomePathways.gmt")) == 2504
    edges = read_network(shared_data / "networks/string_human_symbols.tsv.gz")
    assert len(edges) == 156_186
    assert edges.iloc[0].tolist() == ["A1BG", "AHSG", 1.0]
