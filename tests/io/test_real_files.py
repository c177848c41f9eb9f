import numpy as np
import pandas as pd
import pytest

from gxai.io.dataset import read
from gxai.io.expression.label_source import read_labels
from gxai.io.priors.gene_sets import read_gene_sets
from gxai.io.priors.network import read_network
from gxai.study.inspection import inspect_file


def test_breast_tumours_equal_pandas(shared_data):
    folder = shared_data / "cohorts/tcga_brca_pam50"
    data = read(folder / "expression.csv.gz", labels=folder / "labels.csv")
    expected = pd.read_csv(folder / "expression.csv.gz", index_col=0).drop(columns="unknown")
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


@pytest.mark.slow
def test_glioblastoma_as_published(shared_data):
    folder = shared_data / "cohorts/tcga_gbm_subtypes"
    gene_map = folder / "gencode.v22.annotation.gene.probeMap.gz"
    data = read(
        folder / "counts.tsv.gz", labels=folder / "labels.csv", label_column="subtype", gene_map=gene_map
    )
    assert (data.frame.shape, data.scale) == ((149, 58387), "counts")
    assert data.labels.value_counts()["mesenchymal"] == 52
    assert data.frame["TSPAN6"].iloc[0] == 5761


EXPRESSION = {
    "cohorts/tcga_brca_pam50/expression.csv.gz": (769, 6000, "log"),
    "cohorts/tcga_kirc_paired/expression.tsv.gz": (144, 3811, "log"),
    "cohorts/tcga_gbm_subtypes/counts.tsv.gz": (164, 60483, "counts"),
    "cohorts/leukemia_all_aml/Leukemia_hgu95av2.trim.txt.gz": (48, 11548, "linear"),
    "cohorts/pbmc68k/pbmc68k_reduced.h5ad": (700, 765, "log"),
    "formats/leukemia_v1.2.gct": (48, 300, "linear"),
    "formats/all_aml_test_v1.2.gct": (35, 300, "linear"),
    "formats/l1000_v1.3.gct": (377, 60, "log"),
    "formats/GSE42872_series_matrix.txt": (6, 500, "log"),
    "formats/xena/KIRC_miRNA_HiSeq_gene.tsv": (311, 100, "log"),
    "formats/xena/denseDataOnlyDownload.tsv": (568, 33, "log"),
    "formats/cbioportal/data_expression_median.txt": (526, 6, "log"),
    "formats/featureCounts.txt": (6, 400, "counts"),
    "formats/01521666-f595-4074-aea1-f7ab78db062b.htseq.counts.gz": (1, 60483, "counts"),
    "formats/gdc_augmented_star_gene_counts.tsv": (1, 96, "counts"),
    "formats/star_ReadsPerGene.out.tab": (1, 500, "counts"),
    "formats/r_write_table_counts.tsv": (10, 2000, "counts"),
    "formats/r_write_csv_expression.csv": (121, 200, "log"),
    "formats/deseq2_airway_rawcounts.csv": (8, 2000, "counts"),
    "formats/10x_v3": (1107, 507, "counts"),
    "formats/10x_v2": (12, 343, "counts"),
    "formats/sncRNA_counts.xlsx": (21, 5447, "counts"),
}
LABELS = {
    "cohorts/tcga_brca_pam50/labels.csv": (769, "pam50", [419, 140, 130, 46, 34]),
    "cohorts/tcga_kirc_paired/labels.tsv": (144, "tissue", [72, 72]),
    "cohorts/tcga_gbm_subtypes/labels.csv": (164, "subtype", [52, 38, 30, 29]),
    "cohorts/leukemia_all_aml/Leukemia.cls": (48, "class", [24, 24]),
    "formats/leukemia_named.cls": (48, "class", [24, 24]),
    "formats/all_aml_test_numeric.cls": (35, "class", [21, 14]),
    "formats/xena/KIRC_clinicalMatrix.gz": (945, "sample_type", [537, 407, 1]),
    "formats/xena/TCGA-BRCA.GDC_phenotype.tsv.gz": (1283, "sample_type.samples", [1113, 162, 7]),
    "formats/cbioportal/data_clinical_samples.txt": (845, "SUBTYPE", [235, 131, 80, 58, 2]),
    "formats/cbioportal/kirc_data_clinical_sample.txt": (512, "SAMPLE_TYPE", None),
    "formats/cbioportal/kirc_data_clinical_patient.txt": (512, "CANCER_TYPE_ACRONYM", None),
    "formats/gdc_sample_sheet.2020-02-13.tsv": (149, "Sample Type", [100, 49]),
    "formats/r_write_table_colData.tsv": (10, "group", [5, 5]),
    "formats/r_write_csv_subtypes.csv": (121, "cms_label", [61, 60]),
    "formats/deseq2_airway_metadata.csv": (8, "dex", [4, 4]),
}


@pytest.mark.filterwarnings("error::gxai.core.errors.GxaiWarning")
@pytest.mark.parametrize("name", EXPRESSION)
@pytest.mark.slow
def test_expression_shapes(shared_data, name):
    seen, data = inspect_file(shared_data / name), read(shared_data / name)
    assert (seen["kind"], seen["n_samples"], seen["n_genes"], seen["scale"]) == (
        "expression",
        *EXPRESSION[name],
    )
    assert (*data.frame.shape, data.scale) == (seen["n_samples"], seen["n_distinct_genes"], seen["scale"])


@pytest.mark.parametrize("name", LABELS)
def test_label_shapes(shared_data, name):
    n_samples, column, sizes = LABELS[name]
    seen = inspect_file(shared_data / name)
    assert (seen["kind"], seen["n_samples"]) == ("labels", n_samples)
    assert column in read_labels(shared_data / name).names
    assert list(seen["label_columns"].get(column, {}).values()) == (sizes or [])


@pytest.mark.parametrize(
    ("expression", "labels", "column", "sizes"),
    [
        ("r_write_table_counts.tsv", "r_write_table_colData.tsv", "group", {"CASE": 5, "CTRL": 5}),
        ("r_write_csv_expression.csv", "r_write_csv_subtypes.csv", "cms_label", {"CMS1": 61, "CMS3": 60}),
        ("deseq2_airway_rawcounts.csv", "deseq2_airway_metadata.csv", "dex", {"control": 4, "treated": 4}),
        ("all_aml_test_v1.2.gct", "all_aml_test_numeric.cls", None, {"ALL": 21, "AML": 14}),
        (
            "GSE42872_series_matrix.txt",
            None,
            "title",
            {"A375 cells 24h Control": 3, "A375 cells 24h Vemurafenib": 3},
        ),
    ],
)
def test_labels_find_their_samples(shared_data, expression, labels, column, sizes):
    folder = shared_data / "formats"
    data = read(folder / expression, labels=labels and folder / labels, label_column=column)
    assert data.labels.value_counts().to_dict() == sizes
    assert data.covariates.index.equals(data.frame.index)


@pytest.mark.parametrize(
    ("labels", "column", "codes"),
    [
        ("xena/KIRC_clinicalMatrix.gz", "sample_type", {"01", "11"}),
        ("cbioportal/kirc_data_clinical_sample.txt", "GRADE", {"01"}),
        ("cbioportal/kirc_data_clinical_patient.txt", "SEX", {"01"}),
    ],
)
def test_kidney_barcodes_match_other_sources(shared_data, labels, column, codes):
    expression = shared_data / "cohorts/tcga_kirc_paired/expression.tsv.gz"
    found = read(expression, labels=shared_data / "formats" / labels, label_column=column).labels
    assert set(found.index.str[13:15]) == codes and len(found) > 60 * len(codes)
    assert ((found == "Solid Tissue Normal") == (found.index.str[13:15] == "11")).all()


@pytest.mark.slow
def test_one_htseq_file_equals_its_column_of_the_cohort(shared_data):
    cohort = read(shared_data / "cohorts/tcga_gbm_subtypes/counts.tsv.gz").frame
    file = shared_data / "formats/01521666-f595-4074-aea1-f7ab78db062b.htseq.counts.gz"
    new = read(file).frame
    assert new.columns.equals(cohort.columns)
    assert (cohort.to_numpy() == new.to_numpy()).all(axis=1).sum() == 1


def test_prior_knowledge(shared_data):
    assert len(read_gene_sets(shared_data / "genesets/h.all.v7.0.symbols.gmt")) == 50
    assert len(read_gene_sets(shared_data / "genesets/ReactomePathways.gmt")) == 2504
    edges = read_network(shared_data / "networks/string_human_symbols.tsv.gz")
    assert len(edges) == 156_186
    assert edges.iloc[0].tolist() == ["A1BG", "AHSG", 1.0]
