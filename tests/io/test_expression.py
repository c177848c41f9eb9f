import gzip

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from gxai.core.errors import GxaiWarning, InputError
from gxai.io.dataset import read
from gxai.io.priors.gene_map import read_gene_map
from gxai.io.priors.gene_sets import read_gene_sets
from gxai.io.priors.network import read_network
from gxai.io.text.lines import read_lines

pytestmark = pytest.mark.filterwarnings("ignore:Nothing in .* tells samples from genes")

CLEAN = "gene,S1,S2\nTP53,1.5,2\nNA,3,-4.25\nMYC,1200,6\n"
EXPECTED = pd.DataFrame(
    [[1.5, 3, 1200], [2, -4.25, 6]],
    pd.Index(["S1", "S2"], object),
    pd.Index(["TP53", "NA", "MYC"], object),
    "float32",
)
BODY = CLEAN.partition("\n")[2]
SAVED_AS = {
    "clean": CLEAN,
    "samples in rows": "sample,TP53,NA,MYC\nS1,1.5,3,1200\nS2,2,-4.25,6\n",
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "space after commas": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Study 7\n" + CLEAN,
    "title with a comma": "Study 7, final\n" + CLEAN,
    "padded title": "Study 7,,\nExported,today,\n,,\n" + CLEAN,
    "comments": "# made by a tool, version 2, today\n" + CLEAN,
    "header behind a hash": "# " + CLEAN,
    "short header": "S1,S2\n" + BODY,
    "short header, decimal commas": ("S1,S2\n" + BODY).replace(",", ";").replace(".", ","),
    "short header, trailing separators": ("S1,S2\n" + BODY).replace("\n", ",\n"),
    "empty corner": '"","S1","S2"\n' + BODY,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": "gene,S1,S2\n" + BODY.replace("\n", ",\n"),
    "row numbers": ",gene,S1,S2\n0,TP53,1.5,2\n1,NA,3,-4.25\n2,MYC,1200,6\n",
    "ids last": "S1,S2,gene\n1.5,2,TP53\n3,-4.25,NA\n1200,6,MYC\n",
    "ids after positions": "chr,start,gene_id,S1,S2\nchr17,5,TP53,1.5,2\nX,6,NA,3,-4.25\n8,7,MYC,1200,6\n",
    "text column": 'gene,about,S1,S2\nTP53,"p53, tumour",1.5,2\nNA,,3,-4.25\nMYC,bHLH,1200,6\n',
    "numeric annotations": "gene,Entrez_Gene_Id,S1,S2,width\nTP53,1,1.5,2,9\nNA,,3,-4.25,9\nMYC,3,1200,6,9\n",
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "summary rows": CLEAN + "N_unmapped,9,9\n__no_feature,9,9\nTotal,1204.5,3.75\n",
}


@pytest.fixture
def labels(write):
    return write("sample,class\nS2,b\nS1,a\n", "labels.csv")


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_values(write, labels, form):
    path = write(SAVED_AS[form])
    for frame in (
        read(path, labels=labels).frame,
        read(path).frame,
    ):
        pd.testing.assert_frame_equal(frame, EXPECTED)
        assert frame.to_numpy().flags.c_contiguous


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["table.csv", "table.csv.gz"])
def test_every_reader_takes_what_excel_saves(write, encoding, name):
    def saved(text, name=name):
        return write(text.replace("\n", "\r\n").encode(encoding), name)

    labels = saved("sample,class\nMüller,37 °C\nS2,±\n", "labels.csv")
    data = read(saved(CLEAN.replace("S1", "Müller")), labels=labels)
    assert data.labels.to_dict() == {"Müller": "37 °C", "S2": "±"}
    np.testing.assert_array_equal(data.frame, EXPECTED)
    assert dict(read_gene_sets(saved("Voie é\tx\tTP53\n", "sets.gmt"))) == {"Voie é": ("TP53",)}
    assert read_network(saved("source,target\nµ1,MYC\n"))["source"].tolist() == ["µ1"]
    assert read_gene_map(saved("id,symbol\nµ1,MYC\n")) == {"µ1": "MYC"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_accent_in_the_last_row_is_read(write, encoding):
    text = CLEAN + "G,1,2\n" * 100_000 + "Gé€é,1,2"
    assert "".join(read_lines(write(text.replace("\n", "\r\n").encode(encoding)))) == text


@pytest.mark.parametrize("size", range(3, 12))
def test_the_encoding_is_told_wherever_the_head_ends(write, monkeypatch, size):
    monkeypatch.setattr("gxai.io.text.lines._HEAD_BYTES", size)
    assert "".join(read_lines(write("Gé€é,1,2\nµ,3,4".encode()))) == "Gé€é,1,2\nµ,3,4"


@pytest.mark.filterwarnings("ignore:.*are noisy")
def test_an_option_that_was_not_given_is_not_named(write, notes):
    read(write("cell,donor,kind,A\nc1,x,a,1\nc2,x,a,3\nc3,y,b,5\n"), pseudobulk="donor", label_column="kind")
    assert "Samples are the rows" in notes.text and "--samples-in" not in notes.text


def test_gzip_in_any_letter_case(write):
    pd.testing.assert_frame_equal(read(str(write(CLEAN, "table.CSV.GZ"))).frame, EXPECTED)


@pytest.mark.parametrize("marker", ["", "NA", "n/a", "NaN", "#N/A"])
def test_missing_cells_are_nan(write, marker):
    frame = read(write(CLEAN.replace("-4.25", marker))).frame
    pd.testing.assert_frame_equal(frame, EXPECTED.replace(-4.25, np.nan))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1200", "high"), "line 4, row 'MYC', column 'S1': 'high' is not a number"),
        (CLEAN.replace("1200", "1_200"), "'1_200' is not a number"),
        (CLEAN.replace("1200", "-Inf"), "row 'MYC', column 'S1': '-Inf' is infinite"),
        (CLEAN.replace("1200", "1e60"), "too large"),
        (CLEAN.replace("1200", '"1,200"'), "both commas and points"),
        ("gene\tS1\tS2\nA\t1,200\t7\nB\t3\t4\n", "comma in '1,200' .* decimals or thousands"),
        ("gene;S1;S2\nA;1.200;7\nB;3;4\n", "point in '1.200' .* decimals or thousands"),
        (CLEAN[:-3], "line 4: row 'MYC' ends after 2 of 3"),
        (CLEAN + "KRT5,1,2,3\n" + BODY, "line 5: the row has 4 cells"),
        (CLEAN.replace("NA", '"NA'), "line 3: a quotation mark"),
        ("S1,S2,\n" + BODY, "last column has no name"),
        ("gene,S1,S1,S2\nA,1,2,3\nB,4,5,6\n", "repeated .* 'S1'"),
        ("gene,S1,S2\nA,,\nB,,\n", "No labelled sample has values"),
        ("gene,S1,S2\nA,1,low\nB,2,high\n", "'S2' .* is a sample, but it holds text"),
        ("S1,S2\n1,2\n3,4\n", "first column .* 'S1', holds values"),
        ("S1,other,S2\n1,2,3\n3,4,5\n", "'S1' .* was read as the rows' ids"),
        ("Chr,S1,S2\nchr1,1,2\nchr1,3,4\n", "first column .* 'Chr'"),
        (BODY, "not a header"),
        ("gene,S1,S2\n", "no rows"),
        ("TP53\nMYC\n", "one column"),
        ("", "empty"),
        (bytes(range(128)), "binary file"),
    ],
)
def test_mistakes_are_named(write, labels, text, message):
    with pytest.raises(InputError, match=message):
        read(write(text), labels=labels)


@pytest.mark.parametrize("bad", [60, 333, 334, 999])
def test_text_far_down_a_table_is_placed(write, bad):
    rows = "".join(f"G{at},1,{'low' if at == bad else 2}\n" for at in range(1000))
    with pytest.raises(InputError, match=f"line {bad + 2}, row 'G{bad}', column 'S2': 'low' is not"):
        read(write("gene,S1,S2\n" + rows))


def test_text_at_the_top_of_a_column_of_numbers_is_an_error(write):
    rows = "".join(f"G{at},1,{'low' if at < 60 else 2}\n" for at in range(200))
    with pytest.raises(InputError, match="column 'S2': 'low' is not a number"):
        read(write("gene,S1,S2\n" + rows))


def test_ids_are_known_by_their_form_in_any_column(write):
    frame = read(write("S1,ensgene,S2\n1,ENSG00000141510,2\n3,ENSG00000136997,4\n")).frame
    assert frame["ENSG00000136997"].to_dict() == {"S1": 3, "S2": 4}


def test_three_fixed_decimals_are_decimals(write):
    assert read(write("gene,S1\nA,1.250\nB,12.500\n")).frame.loc["S1"].tolist() == [1.25, 12.5]


def test_files_that_cannot_be_read(tmp_path):
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    (tmp_path / "text.h5ad").write_text(CLEAN)
    cases = {"absent.csv": "no file", "": "folder", "cut.csv.gz": "cut short", "text.h5ad": "not a readable"}
    for name, message in cases.items():
        with pytest.raises(InputError, match=message):
            read(tmp_path / name)
    with pytest.raises(InputError, match="an AnnData or a DataFrame, not a ndarray"):
        read(EXPECTED.to_numpy())


@pytest.mark.parametrize(("scale", "merged"), [("auto", [4, 5]), ("linear", [2, 5])])
def test_repeated_genes_are_summed_for_counts_and_else_averaged(write, notes, scale, merged):
    data = read(write("sample,A,B,A\nS1,1,7,3\nS2,NA,8,5\n"), scale=scale)
    assert data.frame.to_dict("list") == {"A": merged, "B": [7, 8]}
    assert data.scale == ("counts" if scale == "auto" else scale)
    assert "repeats of 1 genes: 'A'" in notes.text


def test_orientation_without_labels_is_stated(write, notes):
    ensembl = read(write("id,ENSG00000141510\nS1,1\nS2,2\n")).frame
    assert list(ensembl.index) == ["S1", "S2"]
    panel = read(write("sample,TCGA-A1-0001-01,TCGA-A1-0002-01\nTP53,1,2\n")).frame
    assert list(panel) == ["TP53"]
    with pytest.warns(GxaiWarning, match="use --samples-in columns"):
        assert list(read(write("id,A,B,C\nS1,1,2,3\n")).frame.index) == ["S1"]
    assert list(read(write("id,A,B,C\nS1,1,2,3\n"), samples_in="columns").frame) == ["S1"]
    assert "the longer axis is taken as the genes" in notes.text


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("transposed", [False, True])
def test_h5ad(tmp_path, labels, container, transposed):
    stored = EXPECTED.T if transposed else EXPECTED
    data = anndata.AnnData(container(stored.to_numpy(float)), obs=stored[[]], var=stored.T[[]])
    data.write_h5ad(tmp_path / "data.h5ad")
    frame = read(tmp_path / "data.h5ad", labels=labels).frame
    pd.testing.assert_frame_equal(frame, EXPECTED)
    assert frame.to_numpy().flags.c_contiguous


def test_h5ad_infinity_is_placed(tmp_path):
    anndata.AnnData(EXPECTED.replace(6, np.inf)).write_h5ad(tmp_path / "data.h5ad")
    with pytest.raises(InputError, match="row 'S2', column 'MYC'"):
        read(tmp_path / "data.h5ad")
