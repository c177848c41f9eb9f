"""Studies that give a wrong result unless patients, cells, batches, scales and swaps are seen to with no option set."""

from contextlib import nullcontext

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy

import gxai
from gxai.core.scale import log_base
from gxai.evidence.scaling import Scaling
from gxai.evidence.swaps import look_alikes
from gxai.io.samples.patients import with_patients
from gxai.tasks.column_names import names_batches, names_patients

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
GENES = [f"G{at}" for at in range(400)]
SETS = {f"set {at}": GENES[20 * at :][:20] for at in range(20)}


@pytest.fixture
def folder(shared_data):
    return shared_data / "wrong_by_default"


@pytest.fixture
def analysed(tmp_path):
    def analyse(data, models=("none",), **options):
        return gxai.analyse(data, tmp_path / "run", models=models, force=True, **{"report": False} | options)

    return analyse


def first_comparison(run):
    rows = run.table("differences")
    return rows[rows["class"] == rows["class"].iloc[0]].set_index("gene")


def n_called(run):
    return (first_comparison(run)["t_q"] < 0.05).sum()


def levels(n_samples, seed=0):
    random = np.random.default_rng(seed)
    values = random.uniform(4, 14, len(GENES)) + random.normal(0, 0.5, (n_samples, len(GENES)))
    return pd.DataFrame(values, [f"s{at}" for at in range(n_samples)], GENES)


@pytest.mark.parametrize("case", ["patients", "barcodes", "copies"])
def test_a_patients_samples_count_once(case, folder, analysed):
    study = {
        "data": folder / case / "x.tsv.gz",
        "labels": folder / case / "s.csv",
        "label_column": "response",
    }
    assert n_called(analysed(**study)) == 0
    assert n_called(analysed(**study, group_column="none")) > 50
    assert analysed(**study, models=["linear"]).table("performance")["low"].item() < 0.5


@pytest.mark.parametrize(
    ("name", "values", "n_groups"),
    [
        ("Subject ID", [f"P{at % 20}" for at in range(60)], 20),
        ("donor_id", [f"P{at // 2}" if at < 10 else "" for at in range(60)], 55),
        ("origin", [f"P{at % 20}" for at in range(60)], 20),
        ("origin", [f"P{at // 3}" for at in range(60)], None),
        ("patient", ["yes", "no"] * 30, None),
        ("Mouse", ["WT", "KO"] * 30, None),
        ("pT", ["T1", "T2", "T3"] * 20, None),
        ("patient", [f"P{at // 2}" if at < 20 else "unknown" for at in range(60)], 50),
        ("cell_line", ["A", "B", "C", "D"] * 15, 4),
        ("cell_line", ["A", "B", "C"] * 20, None),
        ("patient_age", [str(40 + at // 3) for at in range(60)], None),
    ],
)
def test_which_columns_are_patients(name, values, n_groups):
    frame = levels(60)
    labels, known = pd.Series(["a", "b"] * 30, frame.index), pd.DataFrame({name: values}, frame.index)
    groups = with_patients(gxai.Dataset(frame, labels, covariates=known)).groups
    assert (None if groups is None else groups.nunique()) == n_groups


def test_the_names_of_patients_and_batches():
    patients = (
        "patient PatientID Patient.No. case_id bcr_patient_barcode _PATIENT donor_id:ch1 USUBJID pid mouse"
    )
    batches = "batch SeqBatch batch2 plate_id Site study_site center flow_cell lane extraction_date seqbatch"
    batches += " site_of_collection sequencing_facility Sentrix_ID TSS series_id seq_round RNA_extraction_method operator"
    others = "p donor_sex patient_group sample tumor_site study_arm plate_well birth_date batch_size age rna tissue_site"
    assert all(map(names_patients, patients.split())) and all(map(names_batches, batches.split()))
    assert not [name for name in others.split() if names_patients(name) or names_batches(name)]


def test_copies_of_a_number_are_joined_and_a_tissues_replicates_are_not(analysed):
    random, frame = np.random.default_rng(1), levels(42)
    frame.iloc[:] = np.repeat(frame[:14].to_numpy(), 3, axis=0) + random.normal(0, 0.03, frame.shape)
    outcome = pd.Series(np.repeat(random.normal(size=14), 3), frame.index)
    assert n_called(analysed(gxai.Dataset(frame, outcome=outcome))) == 0
    tissues = pd.Series(np.repeat(["liver", "lung", "skin"], 3), frame.index[:9])
    assert n_called(analysed(gxai.Dataset(frame[:9], tissues))) > 300
    frame.iloc[:3] = frame.iloc[0]
    with pytest.raises(gxai.InputError, match="'liver' has no replicate"):
        analysed(gxai.Dataset(frame[:9], tissues))


@pytest.mark.parametrize("column", ["orig.ident", "donor_id", "sample_id"])
def test_cells_are_tested_by_donor(column, folder, analysed):
    cells = anndata.read_h5ad(folder / "cells" / "seurat.h5ad")
    cells.obs = cells.obs.rename(columns={"orig.ident": column})
    # Under pandas 3's rules, a column's array is read-only.
    with pd.option_context("mode.copy_on_write", True) if pd.__version__ < "3" else nullcontext():
        run = analysed(cells, label_column="disease")
    summed = (
        first_comparison(run)["t"],
        first_comparison(analysed(cells, label_column="disease", pseudobulk=column)),
    )
    assert summed[0].abs().max() < 6 and (summed[1]["t_q"] > 0.05).all()
    np.testing.assert_allclose(summed[0], summed[1].loc[summed[0].index, "t"], atol=0.05)


@pytest.mark.parametrize("models", [["none"], ["gnn"]])
def test_cells_of_unknown_donors_get_no_q(models, folder, analysed):
    cells = anndata.read_h5ad(folder / "cells" / "seurat.h5ad")
    cells.obs["orig.ident"] = cells.obs["disease"]
    cells.obs_names = [f"x{at}" for at in range(len(cells))]
    sets = {f"set {at}": list(cells.var_names[20 * at :][:20]) for at in range(20)}
    methods = None if models == ["none"] else ["ig"]
    run = analysed(cells, models, label_column="disease", gene_sets=sets, methods=methods, report=True)
    assert first_comparison(run)["t"].notna().all() and len(run.table("enrichment"))
    for name in ("differences", "enrichment", "modules", "genes", "edges"):
        assert run.table(name).filter(["p", "q", "t_q"]).isna().all(axis=None)
    assert "no replicates" in (run.path / "report.html").read_text("utf-8")
    if methods:
        with pytest.raises(gxai.InputError, match="--group-column"):
            run.validate()


@pytest.mark.parametrize("is_scaled", [False, True])
def test_normalised_cells_are_known_without_their_names(is_scaled, analysed):
    random, donors = np.random.default_rng(0), np.repeat(range(8), 60)
    counts = random.poisson(np.exp(random.normal(-0.5, 1, 400) + random.normal(0, 0.4, (8, 400))[donors]))
    frame = pd.DataFrame(np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True)), columns=GENES)
    frame = (frame - frame.mean()) / frame.std() if is_scaled else frame
    known = pd.DataFrame({"y": np.where(donors < 4, "a", "b"), "sample": donors})
    assert n_called(analysed(gxai.Dataset(frame, known["y"], covariates=known[["sample"]]))) <= 1


def test_two_donors_are_enough_for_the_gnn_to_predict(shared_data, analysed):
    cells = shared_data / "cohorts" / "kang_ifnb" / "kang_ifnb.h5ad"
    run = analysed(cells, ["gnn"], label_column="condition", methods=["ig"], where="cell_type=B cells")
    assert run.table("performance")["value"].item() > 0.95


def test_pseudobulk_keeps_a_designs_columns_apart(shared_data, analysed):
    cells, design = shared_data / "cohorts" / "kang_ifnb" / "kang_ifnb.h5ad", "~ cell_type * condition"
    run = analysed(cells, None, pseudobulk="donor", design=design, test="cell_type:condition")
    assert len(run.table("samples")) == 2 * 5 * 2 and n_called(run) > 20
    summed = gxai.read(cells, pseudobulk="donor", label_column="cell_type")
    with pytest.raises(gxai.InputError, match="condition"):
        analysed(summed, None, design=design, test="cell_type:condition")


@pytest.mark.parametrize("asked", [{"label_column": "group"}, {"design": "~ group", "test": "group"}])
def test_a_batch_is_allowed_for_or_refused(asked, folder, analysed):
    study = {"data": folder / "batch" / "x.tsv.gz", "labels": folder / "batch" / "s.csv"} | asked
    run = analysed(**study)
    assert n_called(run) == 0 and not run.table("samples")["looks_like"].any()
    assert n_called(analysed(**study, adjust=["none"])) > 400
    hidden = pd.read_csv(study["labels"], index_col=0).rename(columns={"batch": "freezer"})
    assert "'freezer' divides" in " ".join(analysed(**study | {"labels": hidden}).manifest["warnings"])
    with pytest.raises(gxai.InputError, match=r"'batch'.*--adjust none"):
        analysed(**study | {"labels": folder / "batch" / "s_full.csv"})


def test_batches_of_two_are_blocks(analysed):
    frame = levels(8)
    frame += np.repeat(np.random.default_rng(1).normal(0, 1, (4, len(GENES))), 2, axis=0)
    frame.iloc[::2, :20] += 2.5
    known = pd.DataFrame({"group": ["drug", "mock"] * 4, "plate": np.repeat([1, 2, 3, 4], 2)}, frame.index)
    found = [
        (
            first_comparison(analysed(frame, labels=known, label_column="group", adjust=each))["t_q"][:20]
            < 0.05
        ).sum()
        for each in ([], ["none"])
    ]
    assert found[0] >= 18 and found[1] <= 10


@pytest.mark.parametrize("name", ["tpm", "log2tpm", "log2counts_deeper", "log10", "fractions"])
def test_every_scale_gives_what_the_counts_do(name, folder, analysed):
    genes = first_comparison(analysed(folder / "scale" / f"{name}.tsv.gz", labels=folder / "scale" / "s.csv"))
    is_true, is_called = genes.index < "G0100", genes["t_q"] < 0.05
    assert (is_called & is_true).sum() > 85 and (is_called & ~is_true).sum() <= 8
    assert genes.loc[is_true, "log2_fold_change"].abs().median() == pytest.approx(2, abs=0.1)


def test_normalising_can_be_declined(folder, analysed):
    run = analysed(folder / "scale" / "tpm.tsv.gz", labels=folder / "scale" / "s.csv", normalise="none")
    assert n_called(run) > 1500


def test_many_genes_that_move_one_way_do_not_move_the_others(analysed):
    frame = levels(100)
    frame.iloc[:50, :120] += 0.5
    genes = first_comparison(
        analysed(gxai.Dataset(frame, pd.Series(["case"] * 50 + ["control"] * 50, frame.index)))
    )
    assert abs(genes["log2_fold_change"][120:].mean()) < 0.025


@pytest.mark.parametrize("n_moved", [200, 280])
def test_a_panel_that_mostly_rises_keeps_its_unchanged_genes(n_moved, analysed):
    frame = levels(40)
    frame.iloc[:20, :n_moved] += np.random.default_rng(1).uniform(0.7, 2, n_moved)
    labels = pd.Series(["case"] * 20 + ["control"] * 20, frame.index)
    genes = first_comparison(analysed(gxai.Dataset(frame, labels)))
    assert abs(genes["log2_fold_change"][n_moved:].mean()) < 0.06


@pytest.mark.parametrize("kind", ["log10 FPKM", "ln FPKM", "small values", "small panel"])
def test_other_tables_with_a_change_of_composition(kind, analysed):
    random, n_genes = np.random.default_rng(0), 80 if kind == "small panel" else 2000
    amounts = np.exp(random.normal(4, 1.8, n_genes) + random.normal(0, 0.2, (16, n_genes)))
    amounts[:, : n_genes // 10] *= np.repeat([[20], [5]], 8, axis=0)
    fpkm = 1e6 * amounts / amounts.sum(axis=1, keepdims=True) / random.uniform(0.5, 5, n_genes)
    tables = {
        "log10 FPKM": np.log10(fpkm + 1),
        "ln FPKM": np.log1p(fpkm),
        "small values": 45 * fpkm / fpkm.max(),
    }
    frame, labels = pd.DataFrame(tables.get(kind, fpkm)), pd.Series(["case"] * 8 + ["control"] * 8)
    genes = first_comparison(analysed(gxai.Dataset(frame, labels)))
    assert (genes["t_q"][n_genes // 10 :] < 0.05).mean() < 0.03
    if "FPKM" not in kind:
        assert genes["log2_fold_change"][: n_genes // 10].median() == pytest.approx(2, abs=0.15)


def test_large_sites_are_adjusted_for_beside_many_small_ones(analysed):
    frame = levels(48)
    sites = ["AB"[at % 2] if at % 3 else f"site {at}" for at in range(48)]
    known = pd.DataFrame({"group": ["case"] * 24 + ["control"] * 24, "site": sites}, frame.index)
    run = analysed(frame, labels=known, label_column="group", report=True)
    assert run.manifest["options"]["adjust"] == ["site"] and "donors" not in run._repr_html_()


def test_a_new_sample_is_normalised_by_itself_and_zeros_stay(folder):
    values = pd.read_csv(folder / "scale" / "tpm.tsv.gz", sep="\t", index_col=0).T.to_numpy(np.float32)
    scaling = Scaling.of(np.log2(values + 1), "auto")
    scaling = scaling.normalised(np.log2(values[1:] + 1), np.arange(values.shape[1]), "tmm")
    usual, deeper = (
        scaling.applied(each, scaling.sizes(each)) for each in np.log2([values[:1] + 1, 5 * values[:1] + 1])
    )
    np.testing.assert_allclose(usual, deeper, atol=1e-3)
    assert not deeper[values[:1] == 0].any()


def test_the_base_of_a_logarithm(folder):
    counts = pd.read_csv(folder / "scale" / "counts.tsv.gz", sep="\t", index_col=0).T.to_numpy(float)
    shares = counts / counts.sum(axis=1, keepdims=True)
    for name, logarithm in {"log2": np.log2, "ln": np.log, "log10": np.log10}.items():
        for values in (counts + 1, 1e6 * shares + 1, 1e4 * shares + 1, 1e6 * shares + 0.1):
            assert log_base(logarithm(values).round(3)) == name


def test_a_difference_of_unknown_unit_is_no_fold_change(folder, analysed):
    table, labels = (
        pd.read_csv(folder / "scale" / "log10.tsv.gz", sep="\t", index_col=0)[:900],
        folder / "scale" / "s.csv",
    )
    run = analysed(table, labels=labels, report=True)
    genes = first_comparison(run)
    assert genes["log2_fold_change"].isna().all() and genes["difference"][
        :90
    ].abs().median() == pytest.approx(0.6, abs=0.05)
    assert "log2 fold change" not in (run.path / "report.html").read_text("utf-8")
    stated = first_comparison(analysed(gxai.read(table, labels=labels, scale="log10")))
    assert stated["log2_fold_change"][:90].abs().median() == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("kind", ["log", "log with zeros", "linear"])
def test_the_signatures_formula_gives_its_predictions(kind, analysed):
    frame, labels = levels(60) - 4, pd.Series(["case", "control"] * 30, levels(60).index)
    frame.iloc[::2, :10] += 0.6
    amounts = 2 ** frame.add(np.random.default_rng(1).normal(0, 1, 60), axis=0)
    amounts = amounts.where(amounts > 1, 0) if kind == "log with zeros" else amounts
    table = {"log": np.log2(amounts.clip(1e-9)), "log with zeros": np.log2(amounts + 1), "linear": amounts}[
        kind
    ]
    run = analysed(gxai.Dataset(table, labels), ["linear"])
    formula = run.signature(size=10)["formula"]
    reference = run.table("signature_reference").set_index("gene")["reference"]
    ratios = np.log2(amounts[reference.index].replace(0, np.nan)) - reference
    sizes = 2 ** ratios.apply(lambda row: scipy.stats.trim_mean(row.dropna(), 0.3), axis=1)
    values = np.log2(amounts.div(sizes, axis=0) + (kind != "log"))
    words = {
        "log": "value - level",
        "log with zeros": "log2((2^(value) - 1) / 2^level + 1)",
        "linear": "log2(value / 2^level + 1)",
    }
    assert f"Take each gene as {words[kind]}," in formula
    weights = run.table("signature").query("`class` == 'case'").set_index("gene")[1:]
    np.testing.assert_allclose(values[weights.index].mean(), weights["centre"], atol=1e-3)
    scores = ((values[weights.index] - weights["centre"]) / weights["scale"]) @ weights["weight"]
    assert ((scores > 0) == (labels == "case")).mean() > 0.9


def test_empty_samples_and_those_in_other_units_are_left_out(analysed):
    frame = levels(24)
    frame.iloc[:12, :20] += 2
    frame.iloc[3], frame.iloc[20] = 0, 2 ** frame.iloc[20]
    run = analysed(gxai.Dataset(frame, pd.Series(["case"] * 12 + ["control"] * 12, frame.index)))
    assert len(run.table("samples")) == 22 and (first_comparison(run)["t_q"][:20] < 0.05).all()


def test_a_swapped_pair_is_named_in_an_experiment(shared_data, analysed):
    airway = shared_data / "experiments" / "airway_dex"
    labels = pd.read_csv(airway / "samples.tsv", sep="\t", index_col=0)
    pair = labels.index[labels["donor"] == labels["donor"].iloc[0]]
    labels.loc[pair, "treatment"] = labels.loc[pair[::-1], "treatment"].to_numpy()
    run = analysed(airway / "counts.tsv.gz", labels=labels, label_column="treatment")
    assert list(run.table("samples").query("looks_like != ''")["sample"]) == list(pair)
    assert all(name in " ".join(run.manifest["warnings"]) for name in pair)


def test_swaps_are_named_in_a_cohort_and_none_in_noise():
    frame, labels = levels(90), pd.Series(["a", "b", "c"] * 30)
    assert not look_alikes(frame.to_numpy(), labels, np.arange(90)).any()
    frame.iloc[::3, :20] += 1
    labels[[0, 1]] = ["b", "a"]
    found = look_alikes(frame.to_numpy(), labels, np.arange(90))
    assert list(found.index[found != ""]) == [0, 1] and found[0] == "a"
