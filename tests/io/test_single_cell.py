import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from gxai.core.errors import InputError
from gxai.io.dataset import read
from gxai.io.expression import dense
from gxai.models.classifier import LinearClassifier
from gxai.tasks.dataset import source_of

COUNTS = np.array([[1, 0, 2], [0, 3, 0], [4, 0, 0], [0, 5, 6]], np.float32)
MTX = "%%MatrixMarket matrix coordinate integer general\n3 2 3\n1 1 4\n2 2 5\n3 1 6\n"
FEATURES = "ENSG00000141510\tTP53\tGene Expression\nENSG00000136997\tMYC\tGene Expression\nCD3\tCD3\tAntibody Capture\n"


@pytest.fixture
def cells(tmp_path):
    obs = pd.DataFrame(
        {"type": pd.Categorical(["T", "B", None, "B"]), "donor": [1, 2, 2, np.nan]}, ["c1", "c2", "c3", "c4"]
    )
    data = anndata.AnnData(sparse.csr_matrix(COUNTS + 10), obs, pd.DataFrame(index=list("ABC")))
    data.raw = data
    data = data[:, :2].copy()
    data.X, data.layers["counts"] = np.log1p(COUNTS[:, :2]), sparse.csc_matrix(COUNTS[:, :2])
    data.write_h5ad(tmp_path / "cells.h5ad")
    return tmp_path / "cells.h5ad"


@pytest.fixture
def tenx(write):
    def save(matrix=MTX, barcodes="c1\nc2\n", prefix=""):
        write(FEATURES, f"{prefix}features.tsv.gz")
        write(barcodes, f"{prefix}barcodes.tsv")
        return write(matrix, f"{prefix}matrix.mtx.gz")

    return save


@pytest.mark.parametrize(
    ("layer", "values"), [(None, np.log1p(COUNTS[:, :2])), ("counts", COUNTS[:, :2]), ("raw", COUNTS + 10)]
)
def test_layers(cells, layer, values):
    np.testing.assert_array_equal(read(cells, layer=layer).frame, values)


def test_a_wrong_layer_lists_the_right_ones(cells, write):
    with pytest.raises(InputError, match="Choose from 'X', 'counts', 'raw'"):
        read(cells, layer="spliced")
    with pytest.raises(InputError, match="drop --layer"):
        read(write("gene,S1\nA,1\n"), layer="counts")


def test_labels_come_from_obs(cells, write):
    table = write("gene,c4,c1,c2\nA,1,2,3\n")
    for expression, labels in [(cells, None), (cells, cells), (table, cells)]:
        data = read(expression, labels=labels, label_column="type")
        assert data.labels.to_dict() == {"c1": "T", "c2": "B", "c4": "B"}
        assert data.covariates.to_dict() == {"donor": {"c1": "1", "c2": "2", "c4": ""}}


def test_a_marker_copied_into_obs_stays_a_gene(tmp_path):
    obs = pd.DataFrame({"type": list("aabb"), "A": COUNTS[:, 0]}, list("wxyz"))
    anndata.AnnData(COUNTS, obs, pd.DataFrame(index=list("ABC"))).write_h5ad(tmp_path / "cells.h5ad")
    assert list(read(tmp_path / "cells.h5ad", label_column="type").frame) == ["A", "B", "C"]


def test_10x(tenx):
    expected = {"c1": {"TP53": 4, "MYC": 0}, "c2": {"TP53": 0, "MYC": 5}}
    assert read(tenx().parent).frame.to_dict("index") == expected
    other = tenx(prefix="GSM1_")
    assert read(other).frame.to_dict("index") == expected
    assert list(read(other, gene_map={}).frame) == ["ENSG00000141510", "ENSG00000136997"]
    with pytest.raises(InputError, match="several 10x matrices"):
        read(other.parent)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"matrix": MTX[:-6]}, "not a readable Matrix Market"),
        ({"matrix": MTX.replace("3 2 3", "3 2 900000000")}, "too large"),
        ({"barcodes": "barcode\nc1\nc2\n"}, "3 barcodes"),
        ({"barcodes": ""}, "no barcodes beside it"),
    ],
)
def test_damaged_10x(tenx, options, message):
    with pytest.raises(InputError, match=message):
        read(tenx(**options).parent)


def test_an_oversized_matrix_is_refused_unread(cells):
    with h5py.File(cells, "a") as file:
        del file["X"]
        file.create_dataset("X", (200_000, 30_000), "f4", chunks=True)  # takes no space until it is written
    with pytest.raises(InputError, match=r"too large.*200,000 x 30,000"):
        read(cells)


@pytest.mark.parametrize("n_detected", [3, 40_000])
def test_a_sparse_matrix_is_filtered_before_it_is_made_dense(tmp_path, n_detected):
    genes = np.arange(2 * n_detected) // 2
    values = sparse.csr_matrix((np.ones(len(genes)), (np.arange(len(genes)), genes)), (80_000, 40_000))
    anndata.AnnData(values).write_h5ad(tmp_path / "atlas.h5ad")
    if n_detected == 3:
        assert read(tmp_path / "atlas.h5ad").frame.sum().to_dict() == {"0": 2, "1": 2, "2": 2}
    else:
        with pytest.raises(InputError, match="too large"):
            read(tmp_path / "atlas.h5ad")
        only = pd.DataFrame({"sample": "7", "label": "new"}, ["7"])
        one = read(tmp_path / "atlas.h5ad", labels=only, label_column="label", samples_in="rows").frame
        assert one.shape == (1, 40_000) and one.loc["7", "3"] == 1


def test_filtered_genes_leave_a_new_sample_as_it_was_in_training(tmp_path, monkeypatch):
    monkeypatch.setattr(dense, "SMALL", 0)
    counts = np.random.default_rng(0).poisson(3, (40, 12))
    counts[1:, :2] = 0  # only the first cell has G0, and the first of G1's two ids
    counts[0, :3] = 500, 70, 0
    counts[0, 5] = 0
    symbols = pd.DataFrame({"symbol": ["G0", "G1", "G1", *map("G{}".format, range(3, 12))]})
    symbols.index = [f"ENSG{at:011}" for at in range(12)]
    obs = pd.DataFrame({"type": list("ab") * 20}, [f"c{at}" for at in range(40)])
    cells = anndata.AnnData(sparse.csr_matrix(counts), obs, symbols)
    cells.write_h5ad(tmp_path / "all.h5ad")
    cells[:1].copy().write_h5ad(tmp_path / "one.h5ad")
    pd.DataFrame({"c0": counts[0]}, symbols.index).to_csv(tmp_path / "one.csv")

    data = read(tmp_path / "all.h5ad", label_column="type")
    assert "G0" not in data.frame and data.frame.loc["c0", "G1"] == 70
    model = LinearClassifier().fit(data.frame, data.labels)
    monkeypatch.undo()
    for name in ("all.h5ad", "one.h5ad", "one.csv"):
        only = pd.Series(["new"], ["c0"])
        new = read(tmp_path / name, labels=only, gene_map=source_of(data).gene_map, scale="counts").frame
        np.testing.assert_array_equal(
            model.preprocess(new.loc[["c0"]]), model.preprocess(data.frame.loc[["c0"]])
        )


def test_too_many_cells_are_refused_before_their_values_are_read(tmp_path, monkeypatch):
    n_cells, each = 60_000, 500
    genes = (np.arange(n_cells)[:, None] % 40 + 40 * np.arange(each)).astype(np.int32).ravel()
    values = sparse.csr_matrix((np.ones(len(genes), np.int8), genes, np.arange(n_cells + 1) * each))
    anndata.AnnData(values).write_h5ad(tmp_path / "atlas.h5ad")
    monkeypatch.setattr("gxai.io.expression.h5ad.checked", lambda _: pytest.fail("The values were loaded"))
    with pytest.raises(InputError, match=r"60,000 x 20,000.*--pseudobulk"):
        read(tmp_path / "atlas.h5ad")
