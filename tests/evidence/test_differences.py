"""The table that every run saves."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import gxai

QUICK = {"methods": ["ig"], "report": False}


@pytest.mark.parametrize(("normalise", "n_false"), [(None, range(4)), ("total", range(600, 691))])
def test_globins_do_not_make_every_other_gene_differ(shared_data, tmp_path, normalise, n_false):
    folder = shared_data / "misread_studies" / "composition"
    data = gxai.read(
        folder / "composition.tsv", labels=folder / "composition_labels.csv", label_column="group"
    )
    run = gxai.analyse(
        data, tmp_path, reference="control", normalise=normalise, models=["linear"], folds=2, **QUICK
    )
    table = (
        run.table("differences").query("`class` != 'control' and gene.str.startswith('GN')").set_index("gene")
    )
    assert (table["t_q"].iloc[10:] < 0.05).sum() in n_false and (
        tmp_path / "tables" / "differences.tsv"
    ).exists()
    assert set(run.table("decisions")["library_sizes"]) == {normalise or "tmm"}
    if normalise is None:
        assert set(table.nsmallest(10, "t_rank").index) == {f"GN{at:03}" for at in range(10)}
        assert table["log2_fold_change"].iloc[:10].mean() == pytest.approx(1, abs=0.15)
        assert np.allclose(table["log2_fold_change"] / table["se"], table["t"], rtol=1e-4)


@pytest.mark.slow
def test_a_gene_that_one_donor_lacks_leads_no_model(shared_data, tmp_path):
    folder = shared_data / "experiments" / "airway_dex"
    names = shared_data / "cohorts" / "tcga_gbm_subtypes" / "gencode.v22.annotation.gene.probeMap.gz"
    columns = {"label_column": "treatment", "group_column": "donor"}
    data = gxai.read(folder / "counts.tsv.gz", labels=folder / "samples.tsv", gene_map=names, **columns)
    on_y = {"KDM5D", "RPS4Y1", "DDX3Y", "EIF1AY", "USP9Y", "UTY", "ZFY", "NLGN4Y", "PRKY", "TXLNGY", "TTTY15"}
    # An eighth of the genes, to be quick.
    data = replace(
        data,
        frame=data.frame.loc[
            :, (np.arange(data.frame.shape[1]) % 8 == 0) | data.frame.columns.isin([*on_y, "FKBP5"])
        ],
    )
    sets = shared_data / "genesets" / "h.all.v7.0.symbols.gmt"
    with pytest.warns(gxai.GxaiWarning):
        run = gxai.analyse(data, tmp_path, gene_sets=sets, models=["linear", "mlp", "gnn"], folds=4, **QUICK)
    genes = run.table("genes")
    assert len(on_y & set(genes["gene"])) > 5 and genes["model"].nunique() == 3
    assert not on_y & set(genes.groupby(["model", "class"]).head(100)["gene"])
    assert run.table("differences").query("`class` == 'dex' and gene == 'FKBP5'")["t_q"].item() < 0.001


@pytest.mark.parametrize("cause", ["skewed outcome", "missing values"])
def test_genes_that_only_share_their_cause_gain_no_link(tmp_path, cause):
    random, names = np.random.default_rng(0), [f"G{at}" for at in range(40)]
    values, outcome = random.normal(8, 1, (400, 40)), pd.Series(random.lognormal(0, 0.8, 400)).rename(str)
    if cause == "missing values":
        is_case = np.arange(400) < 100
        values[is_case, :10] += 3
        values[::5, :10] = np.nan
        given = {"labels": pd.Series(np.where(is_case, "case", "control"), outcome.index)}
    else:
        values[:, :10] += (outcome / outcome.std()).to_numpy()[:, None]
        given = {"outcome": outcome}
    data = gxai.Dataset(pd.DataFrame(values, outcome.index, names), scale="log", **given)
    network = pd.DataFrame(combinations(names[:10], 2), columns=["source", "target"])
    run = gxai.analyse(data, tmp_path, network=network, models=["gnn"], folds=2, **QUICK)
    assert set(run.table("edges")["link"]) == {"both move"}
