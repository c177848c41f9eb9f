import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from scipy.io import mmwrite

from gxai.core.errors import InputError
from gxai.io.dataset import read
from gxai.io.priors.gene_map import read_gene_map
from gxai.io.priors.gene_sets import read_gene_sets
from gxai.io.priors.network import read_network
from gxai.study.inspection import inspect_file

PIECES = ["S1", "S2", "gene", "id", "source", "target", "NA", "1", "2.5", "#", '"', " ", ";", "\t", "inf"]
SCRAPS = st.lists(st.lists(st.sampled_from([*PIECES, ""]), max_size=4).map(",".join), max_size=5)


def named(values):
    ids = ([f"{kind}{at}" for at in range(size)] for kind, size in zip("SG", values.shape, strict=True))
    return pd.DataFrame(values, *(pd.Index(each, object) for each in ids))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    (folder / "labels.csv").write_text("sample,class\n" + "".join(f"S{at},a\n" for at in range(6)))
    (folder / "expression.csv").write_text("gene,S1,S2\nA,1,2\nB,3,4\n")
    return folder


@given(
    values=arrays("float32", array_shapes(min_dims=2, max_dims=2), elements=st.floats(-1e6, 1e6, width=32)),
    marks=st.sampled_from([",.", "\t.", "\t,", ";,", ";.", "|."]),
    transposed=st.booleans(),
    corner=st.sampled_from([False, "id", None]),
    title=st.sampled_from(["", "Study\n\n", "# a, b\n"]),
)
def test_a_saved_table_reads_back(folder, values, marks, transposed, corner, title):
    frame = named(values)
    text = (frame.T if transposed else frame).to_csv(
        sep=marks[0], decimal=marks[1], index_label=corner, float_format="%.9e", lineterminator="\n"
    )
    (folder / "saved.txt").write_text(title + text)
    pd.testing.assert_frame_equal(read(folder / "saved.txt", labels=folder / "labels.csv").frame, frame)


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(0, 10_000)), min_size=1))
def test_merging_keeps_every_count(folder, rows):
    (folder / "counts.csv").write_text("gene,S1\n" + "".join(f"{gene},{count}\n" for gene, count in rows))
    totals = {gene: sum(count for name, count in rows if name == gene) for gene, _ in rows}
    assert list(read(folder / "counts.csv").frame.loc["S1"].items()) == list(totals.items())


@pytest.mark.filterwarnings("ignore::gxai.core.errors.GxaiWarning")
@settings(max_examples=150)
@given(SCRAPS)
def test_any_text_gives_a_sound_result_or_a_message(folder, lines):
    path = folder / "scraps.csv"
    path.write_text("\n".join(lines))

    def is_sound(data):
        return (
            data.frame.index.is_unique
            and data.frame.columns.is_unique
            and not np.isinf(data.frame).any(axis=None)
        )

    for check in (
        lambda: is_sound(read(path)),
        lambda: is_sound(read(path, labels=folder / "labels.csv")),
        lambda: read(folder / "expression.csv", labels=path).labels.notna().all(),
        lambda: read(path, label_column="S1").labels.notna().all(),
        lambda: inspect_file(path)["kind"],
        lambda: all(read_gene_map(path).values()),
        lambda: all(read_gene_sets(path).values()),
        lambda: np.isfinite(read_network(path)["weight"]).all(),
    ):
        try:
            assert check()
        except InputError as error:
            assert str(folder) in str(error)


def save_as(form, frame, folder):
    """Samples x genes as a file or folder of this form."""
    path = folder / f"data.{form}"
    table = frame.T.rename_axis("gene")
    if form == "xlsx":
        table.to_excel(path)
    elif form == "h5ad":
        anndata.AnnData(sparse.csr_matrix(frame.to_numpy()), frame[[]], frame.T[[]]).write_h5ad(path)
    elif form == "gct":
        table.insert(0, "Description", "na")
        path.write_text("#1.2\n{1}\t{0}\n".format(*frame.shape) + table.to_csv(sep="\t"))
    elif form == "geo":
        ids, body = "\t".join(frame.index), table.to_csv(sep="\t")
        path.write_text(
            f"!Sample_geo_accession\t{ids}\n!series_matrix_table_begin\n{body}!series_matrix_table_end\n"
        )
    elif form == "10x":
        path.mkdir()
        mmwrite(path / "matrix.mtx", sparse.coo_matrix(table.to_numpy()))
        (path / "genes.tsv").write_text("\n".join(frame.columns))
        (path / "barcodes.tsv").write_text("\n".join(frame.index))
    else:
        path.mkdir()
        for sample in table:
            table[sample].to_csv(path / f"{sample}.counts", sep="\t", header=False)
    return path


@pytest.mark.parametrize("form", ["xlsx", "h5ad", "gct", "geo", "10x", "htseq"])
@settings(max_examples=10)
@given(values=arrays("int64", array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 10**6)))
def test_every_format_reads_back(folder, tmp_path_factory, form, values):
    frame = named(values)
    path, expected = save_as(form, frame, tmp_path_factory.mktemp("saved")), frame.astype("float32")
    pd.testing.assert_frame_equal(read(path, labels=folder / "labels.csv").frame, expected)


@pytest.mark.filterwarnings("ignore::gxai.core.errors.GxaiWarning")
@pytest.mark.parametrize("form", ["xlsx", "h5ad", "gct", "geo", "10x", "htseq"])
@settings(max_examples=20)
@given(share=st.floats(0, 1))
def test_a_cut_file_gives_a_message_or_whole_rows(tmp_path_factory, form, share):
    frame = pd.DataFrame(np.arange(1, 10).reshape(3, 3), ["S0", "S1", "S2"], ["A", "B", "C"])
    path = save_as(form, frame, tmp_path_factory.mktemp("cut"))
    file = max(path.iterdir()) if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    try:
        found = read(path).frame
    except InputError as error:
        assert path.name in str(error)
    else:
        assert list(found) == list(frame)
        assert (found.isna() | (found == frame.loc[found.index])).all(axis=None)
