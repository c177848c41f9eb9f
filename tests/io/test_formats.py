"""Formats with a layout of their own: GCT, GEO, CLS and workbooks."""

from datetime import datetime

import openpyxl
import pytest

from gxai.core.errors import GxaiWarning, InputError
from gxai.io.dataset import read
from gxai.io.priors.gene_map import read_gene_map

VALUES = {"A": [1.5, 2, 3, 4], "B": [5, 6, 7, 8]}
GCT = "#1.2\n2\t4\nName\tDescription\tS1\tS2\tS3\tS4\nA\t17\t1.5\t2\t3\t4\nB\t18\t5\t6\t7\t8\n"
ANNOTATED_GCT = (
    "#1.3\n2\t4\t2\t2\nid\trank\tpr_gene_symbol\tS1\tS2\tS3\tS4\n"
    "dose\tna\tna\t0\t0\t10\t10\nplate\tna\tna\tp1\tp2\t-666\tp2\n"
    "1_at\t1\tA\t1.5\t2\t3\t4\n2_at\t2\tB\t5\t6\t7\t8\n"
)
GEO_HEAD = (
    '!Series_summary\t"The "best" study, so far"\n\n'
    '!Sample_title\t"Mock rep1 6h"\t"Mock rep2 6h"\t"IFN rep1 6h"\t"IFN rep2 6h"\n'
    '!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"\n'
    '!Sample_characteristics_ch1\t"sex: f"\t"sex: m"\t"cell type: B"\t"sex: f"\n'
    '!Sample_characteristics_ch1\t"cell type: T"\t"cell type: T"\t""\t"cell type: B"\n'
    '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"\n'
)
GEO_END = "!series_matrix_table_end\n"
GEO = GEO_HEAD + '"A"\t1.5\t2\t3\t4\n"B"\t5\t6\t7\t8\n' + GEO_END
SHEET = [["gene", "S1", "S2", "S3", "S4"], *([gene, *values] for gene, values in VALUES.items())]
SAMPLES = [["sample", "class"], ["S1", "a"], ["S2", "a"], ["S3", "b"], ["S4", "b"]]


@pytest.fixture
def workbook(tmp_path):
    def save(name="book.xlsx", **sheets):
        book = openpyxl.Workbook()  # its first sheet stays empty
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / name)
        return tmp_path / name

    return save


@pytest.mark.parametrize("text", [GCT, ANNOTATED_GCT, GEO])
@pytest.mark.parametrize("name", ["data.txt", "data.gct.gz"])
def test_formats_are_known_by_content(write, text, name):
    assert read(write(text, name)).frame.to_dict("list") == VALUES


def test_gct_saved_by_a_spreadsheet(write):
    text = GCT.replace("#1.2", "#1.2\t\t\t\t\t").replace("2\t4\n", "2\t4\t\t\t\t\n", 1).replace("\t", ";")
    assert read(write(text.replace("1.5", "1,5"))).frame.to_dict("list") == VALUES


def test_gct_annotations_are_labels_and_covariates(write):
    data = read(write(ANNOTATED_GCT), label_column="dose")
    assert data.labels.tolist() == ["0", "0", "10", "10"]
    assert data.covariates.to_dict("list") == {"plate": ["p1", "p2", "", "p2"]}


def test_geo_characteristics_follow_their_names_not_their_lines(write):
    data = read(write(GEO), label_column="cell_type")
    assert data.labels.to_dict() == {"GSM1": "T", "GSM2": "T", "GSM3": "B", "GSM4": "B"}
    assert data.covariates["sex"].tolist() == ["f", "m", "", "f"]


@pytest.mark.parametrize("column", ["title", "!Sample_title"])
def test_geo_titles_lose_their_replicate_numbers(write, column):
    assert read(write(GEO), label_column=column).labels.tolist() == ["Mock 6h", "Mock 6h", "IFN 6h", "IFN 6h"]


def test_a_geo_file_with_no_values_labels_a_table_of_counts(write):
    series = write(GEO_HEAD + GEO_END, "series.txt")
    with pytest.raises(InputError, match="give this file as --labels"):
        read(series)
    counts = write("gene,IFN_rep1_6h,Mock_rep2_6h\nA,1,2\nB,3,4\n")
    assert read(counts, labels=series, label_column="cell type").labels.tolist() == ["B", "T"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GCT.rpartition("B")[0], "2 genes and 4 samples are stated, but 1 and 4 follow"),
        (GCT.replace("2\t4\n", "", 1), "starts like a GCT"),
        (GCT.replace("2\t4\n", "900000\t900000\n", 1), "too large"),
        (GEO.removesuffix(GEO_END), "cut short"),
        (GEO.replace('\t"sex: m"', ""), "line 5: there is not one cell for each"),
    ],
)
def test_damaged_files_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read(write(text))


@pytest.mark.parametrize("labels", ["0 0 1 0", "T T N T", "t t n t", "1 1 2 1", "x\tx\ny x"])
def test_cls_goes_by_order(write, labels):
    data = read(write(GCT), labels=write(f"4 2 1\n# T N\n{labels}\n", "classes.cls"))
    assert data.labels.to_dict() == {"S1": "T", "S2": "T", "S3": "N", "S4": "T"}


def test_cls_names_win_over_their_order(write):
    assert read(write(GCT), labels=write("4 2 1\n#T N\nN N T T\n", "a.cls")).labels.tolist() == list("NNTT")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("4 2 1\n# T N\n1 1 0 0\n", "Cannot tell which"),
        ("4 2 1\n# T N\nN N U U\n", "Cannot tell which"),
        ("4 2 1\n# T N\n0 0 1\n", "states 4 samples"),
        ("2 2 1\n# T N\n0 1\n", "has 2 labels, which go by order, but .* has 4 samples"),
        ("#numeric\n#age\n1 2 3 4\n", "not a CLS file of classes"),
    ],
)
def test_doubtful_cls_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read(write(GCT), labels=write(text, "classes.cls"))


@pytest.mark.parametrize(
    "rows", [SHEET, [["My study"], [], *SHEET], [["Title"], *([None, *row] for row in SHEET)]]
)
def test_a_sheet_reads_like_text(workbook, rows):
    data = read(
        workbook(notes=[["Read me"], ["Counts"]], values=rows),
        labels=workbook("labels.xlsx", samples=SAMPLES),
    )
    assert data.frame.to_dict("list") == VALUES
    assert data.labels.tolist() == list("aabb")


def test_a_cell_that_holds_a_number_is_never_ambiguous(workbook):
    frame = read(workbook(values=[["gene", "S1", 2], ["A", 1.125, 7], ["B", 3, None]])).frame
    assert frame.fillna(-1).to_dict("index") == {"S1": {"A": 1.125, "B": 3}, "2": {"A": 7, "B": -1}}
    with pytest.raises(InputError, match="decimals or thousands"):
        read(workbook(values=[["gene", "S1"], ["A", "1,125"], ["B", 3]]))


def test_several_sheets(workbook):
    book = workbook(samples=SAMPLES, values=SHEET, notes=[["made", "today"]])
    with pytest.raises(InputError, match=r"'samples', 'values', 'notes'.*--layer"):
        read(book)
    with pytest.raises(InputError, match=r"Several sheets .* could hold the labels"):
        read(book, labels=book, layer="values")
    for labels in (book, None):
        data = read(book, labels=labels, label_column="class", layer="Values")
        assert (data.frame.to_dict("list"), data.labels.tolist()) == (VALUES, list("aabb"))


def test_other_readers_take_workbooks(workbook):
    assert read_gene_map(workbook(map=[["id", "symbol"], [7157, "TP53"]])) == {"7157": "TP53"}


def test_symbols_turned_into_dates_are_named_and_not_merged(workbook):
    march = datetime(2021, 3, 1)
    genes = ["TP53", "MYC", "OCT4", "DEC1", "SEPT2", "MARCH5", march, march, "2-Sep", "01/12/2021", 44256]
    with pytest.warns(GxaiWarning, match="5 gene names .* '2021-03-01', '2-Sep', '01/12/2021', '44256'"):
        frame = read(workbook(values=[["gene", "S1"], *([gene, 1] for gene in genes)])).frame
    assert frame.loc["S1"].tolist() == [1] * len(genes)


def test_what_is_not_a_workbook(write):
    with pytest.raises(InputError, match="not a readable Excel workbook"):
        read(write(GCT, "book.xlsx"))
