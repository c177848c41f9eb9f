"""Known biology, found with default settings."""

import pytest

import gxai
from gxai.report.account import Account
from gxai.report.results import Ranking


def test_breast_cancer_subtypes(breast):
    run = breast
    modules = (
        run.table("modules")
        .query("method == 'ig' and module <= 3")
        .groupby(["class", "module"])["gene"]
        .agg(set)
    )
    assert any(each >= {"ERBB2", "GRB7"} for each in modules["Her2"])
    assert any(each >= {"ESR1", "FOXA1"} for each in modules["Basal"])
    assert run.table("performance")["balanced_accuracy"].min() >= 0.75
    for _, genes in (
        run.table("genes").query("`class` == 'Her2' and subtype == 0").groupby(["model", "method"])
    ):
        assert genes["gene"].head(50).isin(["ERBB2", "GRB7", "STARD3", "PGAP3"]).sum() >= 2
    for _, best in (
        run.table("pathways").query("`class` == 'Basal' and subtype == 0").groupby(["model", "method"])
    ):
        assert best.head(5).set_index("pathway")["direction"]["HALLMARK_ESTROGEN_RESPONSE_EARLY"] == "down"


@pytest.mark.parametrize("source", [{}, {"gene_sets": "genesets/h.all.v7.0.symbols.gmt"}])
@pytest.mark.slow
def test_kidney_tumours_against_their_normal_tissue(shared_data, tmp_path, source):
    cohort = shared_data / "cohorts" / "tcga_kirc_paired"
    data = gxai.read(
        cohort / "expression.tsv.gz",
        labels=cohort / "labels.tsv",
        label_column="tissue",
        group_column="patient",
    )
    run = gxai.analyse(
        data,
        tmp_path,
        reference="normal",
        holdout=0.4,
        report=False,
        **{name: shared_data / path for name, path in source.items()},
    )
    assert run.table("performance")["balanced_accuracy"].min() >= 0.92
    predictions = run.table("predictions")
    assert predictions.groupby(data.groups[predictions["sample"]].to_numpy())["split"].nunique().max() == 1
    tumour = predictions.query("split == 'test' and label == 'tumour'")["sample"].iloc[0]
    entries = run.explain(tumour, models=["gnn"])["explanations"]
    assert len(entries) == 2 and all(each["edge_gaps"] and each["pgi"] > each["pgr"] for each in entries)


def run_mlp(cli, out, *arguments):
    cli("run", *arguments, "--model", "mlp", "--no-report", "--out", out)
    return gxai.load(out)


def best_pathways(run, count):
    table = run.table("pathways").query("subtype == 0")
    return table.groupby("class").head(count).groupby("class")["pathway"].agg(list)


@pytest.mark.slow
def test_glioblastoma_as_published(cli, shared_data, tmp_path):
    cohort = shared_data / "cohorts" / "tcga_gbm_subtypes"
    run = run_mlp(
        *(cli, tmp_path, cohort / "counts.tsv.gz", "--labels", cohort / "labels.csv"),
        *("--label-column", "subtype", "--group-column", "case_id"),
        *("--gene-map", cohort / "gencode.v22.annotation.gene.probeMap.gz"),
        *("--pathways", shared_data / "genesets" / "reference_signatures.v7.0.symbols.gmt"),
    )
    best = best_pathways(run, 2)
    assert len(best) == 4
    assert sum(f"VERHAAK_GLIOBLASTOMA_{name.upper()}" in found for name, found in best.items()) >= 3


@pytest.mark.slow
def test_the_cell_cycle_leads_in_reactome(cli, shared_data, tmp_path):
    cohort = shared_data / "cohorts" / "scanb_breast"
    run = run_mlp(
        *(cli, tmp_path, cohort / "expression.csv.gz", "--labels", cohort / "clinical.csv.gz"),
        *("--label-column", "pam50", "--pathways", shared_data / "genesets" / "ReactomePathways.gmt"),
    )
    best = run.table("pathways").query("subtype == 0").groupby("class")
    listed = Account.of(run).findings("LumA", Ranking("mlp", "ig")).pathways
    assert listed["family"].is_unique and len(listed) > 3 and listed["model_rank"].iloc[0] <= 3
    cycle = best.head(3).query("pathway.str.match('Cell.Cycle')")
    assert {("LumA", "down"), ("LumB", "up")} <= set(zip(cycle["class"], cycle["direction"], strict=True))


def test_leukaemia_with_a_cls_file(cli, shared_data, tmp_path):
    cohort = shared_data / "cohorts" / "leukemia_all_aml"
    run = run_mlp(
        cli, tmp_path, cohort / "Leukemia_hgu95av2.trim.txt.gz", "--labels", cohort / "Leukemia.cls"
    )
    assert run.table("performance")["balanced_accuracy"].min() >= 0.9
    genes = run.table("genes").query("`class` == 'ALL' and subtype == 0").set_index("gene")
    assert genes.loc[["DNTT", "MME", "CD19", "MPO"], "direction"].tolist() == ["up", "up", "up", "down"]


@pytest.mark.slow
def test_blood_cells_with_their_own_labels(cli, shared_data, tmp_path):
    cells = shared_data / "cohorts" / "pbmc68k" / "pbmc68k_reduced.h5ad"
    run = run_mlp(cli, tmp_path, cells, "--label-column", "bulk_labels")
    assert run.table("predictions")["label"].nunique() == 10
    genes = run.table("genes").query("`class` == 'CD19+ B' and subtype == 0")["gene"]
    assert genes.head(20).isin(["CD79A", "CD79B", "MS4A1"]).sum() >= 2
