import pandas as pd
import pytest

from gxai.core.errors import GxaiWarning, InputError
from gxai.io.dataset import read

ONE, TWO = "ENSG00000141510.1", "ENSG00000136997.2"
LAYOUTS = {
    ".htseq.counts.gz": "A\t{}\nB\t7\n__no_feature\t99\n",
    ".txt": f"{ONE}\tA\t{{}}\n{TWO}\tB\t7\n__ambiguous\t\t99\n",
    "_ReadsPerGene.out.tab": "N_unmapped\t9\t9\t9\nN_noFeature\t9\t9\t9\nA\t{}\t0\t50\nB\t7\t1\t6\n",
    ".rna_seq.augmented_star_gene_counts.tsv": (
        "# gene-model: GENCODE v36\n"
        "gene_id\tgene_name\tgene_type\tunstranded\tstranded_first\tstranded_second\ttpm_unstranded\n"
        f"N_unmapped\t\t\t9\t9\t9\t\n{ONE}\tA\tcoding\t{{}}\t0\t50\t0.5\n{TWO}\tB\tcoding\t7\t1\t6\t2.5\n"
    ),
    ".sf": "Name\tLength\tEffectiveLength\tTPM\tNumReads\nA\t900\t750.5\t0.5\t{}\nB\t800\t650.5\t2.5\t7\n",
}
STAR = LAYOUTS["_ReadsPerGene.out.tab"]
SHEET = "File ID\tFile Name\tCase ID\tSample ID\tSample Type\n" + "".join(
    f"id{at}\tf{at}.htseq.counts.gz\tTCGA-AA-000{at}\tTCGA-AA-000{at}-{code}A\t{kind}\n"
    for at, code, kind in [(3, "01", "Tumor"), (2, "11", "Normal"), (1, "01", "Tumor"), (4, "01", "Tumor")]
)


@pytest.fixture
def folder(tmp_path, write):
    def fill(files):
        for name, text in files.items():
            (tmp_path / "counts" / name).parent.mkdir(parents=True, exist_ok=True)
            write(text, f"counts/{name}")
        return tmp_path / "counts"

    return fill


@pytest.fixture
def download(folder):
    files = {f"id{at}/f{at}.htseq.counts.gz": f"A\t{at}\nB\t7\n" for at in (1, 2, 3)}
    return folder(files | {"MANIFEST.txt": "id\tfilename\tmd5\tsize\nid1\tf1\tabc\t12\n"})


@pytest.mark.parametrize("ending", LAYOUTS)
def test_a_folder_and_one_of_its_files(folder, ending):
    files = {f"S{at}{ending}": LAYOUTS[ending].format(at) for at in (1, 2)}
    path = folder(files | {"samples.csv": "sample,class\nS2,1\nS1,0\n", "S1.bam": b"\x8b\0"})
    data = read(path, labels=path / "samples.csv")
    assert data.frame.to_dict("index") == {"S1": {"A": 1, "B": 7}, "S2": {"A": 2, "B": 7}}
    assert data.labels.tolist() == ["0", "1"]
    new = read(path / f"S2{ending}").frame
    pd.testing.assert_frame_equal(new, data.frame.loc[["S2"]])


def test_the_column_is_stated_and_can_be_chosen(folder, notes):
    path = folder({f"S{at}/ReadsPerGene.out.tab": STAR.format(at) for at in (1, 2)})
    assert read(path).frame["A"].to_dict() == {"S1": 1, "S2": 2}
    assert notes.text.count("Values come from the column 'unstranded'") == 1
    assert read(path, layer="stranded_second").frame["A"].tolist() == [50, 50]
    with pytest.raises(InputError, match=r"no 'reverse' for --layer. Choose from 'unstranded'"):
        read(path, layer="reverse")


def test_genes_are_joined_by_id(folder):
    frame = read(folder({"a.txt": "A\t1\nB\t2\n", "b.txt": "B\t4\nA\t3\n"})).frame
    assert frame.to_dict("list") == {"A": [1, 3], "B": [2, 4]}


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("A\t3\n", "do not list the same genes.*'B'"),
        ("A\t3.5\nB\t1\n", "of one kind"),
        ("A\t3\nB\tx\n", "line 2"),
    ],
)
def test_files_that_do_not_belong_together(folder, other, message):
    with pytest.raises(InputError, match=message):
        read(folder({"a.txt": "A\t1\nB\t2\n", "b.txt": other}))


def test_a_damaged_file_does_not_pass_for_a_log(folder):
    with pytest.warns(GxaiWarning, match="'b.counts'"):
        assert len(read(folder({"a.counts": "A\t1\nB\t2\n", "b.counts": ""})).frame) == 1


@pytest.mark.parametrize("is_inside", [False, True])
def test_a_gdc_sheet_names_and_labels_the_samples(download, write, is_inside):
    sheet = write(SHEET, "counts/sheet.tsv" if is_inside else "sheet.tsv")
    data = read(
        download, labels=None if is_inside else sheet, label_column="Sample Type", group_column="Case ID"
    )
    assert data.frame["A"].to_dict() == {"TCGA-AA-0001-01A": 1, "TCGA-AA-0002-11A": 2, "TCGA-AA-0003-01A": 3}
    assert data.labels.tolist() == ["Tumor", "Normal", "Tumor"]
    assert data.covariates["File ID"].tolist() == ["id1", "id2", "id3"]


def test_a_gdc_sheet_links_files_to_a_clinical_table(download, write):
    write(SHEET, "counts/sheet.tsv")
    labels = write("patient,stage\nTCGA-AA-0001,I\nTCGA-AA-0002,II\nTCGA-AA-0003,III\n")
    assert read(download, labels=labels).labels.to_dict() == {
        "TCGA-AA-0001-01A": "I",
        "TCGA-AA-0003-01A": "III",
    }


def test_two_files_of_one_sample_stay_apart(download, write):
    data = read(download, labels=write(SHEET.replace("0003-01A", "0001-01A")), label_column="Sample Type")
    assert data.groups["TCGA-AA-0001-01A (1)"] == data.groups["TCGA-AA-0001-01A (2)"]
    assert data.frame["A"][data.labels == "Tumor"].to_dict() == {
        "TCGA-AA-0001-01A (1)": 1,
        "TCGA-AA-0001-01A (2)": 3,
    }


def test_a_sheet_of_other_files_is_refused(download, write):
    with pytest.raises(InputError, match="None of the files"):
        read(download, labels=write(SHEET.replace("\tf", "\tg")))
