import pytest

from gxai.core.errors import GxaiWarning, InputError
from gxai.io.dataset import read

BODY = "S3,a\nS1,a\nS2,b\nS4,b\n"
CLASSES = {"S1": "a", "S2": "b", "S3": "a", "S4": "b"}


@pytest.fixture
def labelled(write):
    expression = write("gene,S1,S2,S3,S4\nG1,1,2,3,4\nG2,5,6,7,8\n", "expression.csv")
    return lambda text, **options: read(expression, labels=write(text), **options)


@pytest.mark.parametrize("label_column", [None, "CLASS"])
@pytest.mark.parametrize(
    "text",
    [
        "sample,class\n" + BODY,
        "class\n" + BODY,
        "Cohort\nsample,class\n" + BODY,
        "My cohort\nbarcode,class\n" + BODY,
        "#Sample,Class\n#STRING,STRING\nsample,class\n" + BODY,
        "class;sample\nb;s4\na;s1\nb; S2 \na;S3\nb;S9\n",
        '"","sample","class"\n1,S1,a\n2,S2,b\n3,S3,a\n4,S4,b\n',
        "sample,class\n" + BODY + "S1,a\nS2,NA\n",
    ],
)
def test_labels_follow_the_expression_order(labelled, text, label_column):
    data = labelled(text, label_column=label_column)
    assert list(data.labels.items()) == list(CLASSES.items())
    assert data.frame["G1"].tolist() == [1, 2, 3, 4]


def test_unlabelled_samples_are_left_out(labelled, notes):
    data = labelled("sample,class\nS1,NA\nS2,None\nS4,01\n")
    assert data.labels.to_dict() == {"S2": "None", "S4": "01"}
    assert data.frame["G2"].tolist() == [6, 8]
    assert "Left out 2 of 4 samples" in notes.text


def test_spellings_take_the_most_frequent(labelled, notes):
    data = labelled("sample,class\nS1,lum a\nS2,LumA\nS3,LumA\nS4,Basal\n")
    assert data.labels.tolist() == ["LumA", "LumA", "LumA", "Basal"]
    assert "'lum a' into 'LumA'" in notes.text


def test_blank_groups_stay_apart(labelled):
    with pytest.warns(GxaiWarning, match="2 samples have no 'patient'"):
        data = labelled("sample,patient,class\nS1,P1,a\nS2,p1,b\nS3,,a\nS4,NA,b\n", group_column="Patient")
    assert data.groups.factorize()[0].tolist() == [0, 0, 1, 2]
    assert data.labels.to_dict() == CLASSES


@pytest.mark.parametrize("rows", ["X1,50,a\nX2,60,b\n", "X1,,TP53\nX2,,TP53\n"])
def test_ages_and_knockouts_do_not_turn_genes_into_samples(write, rows):
    expression = write(
        "gene,S1,S2\nTP53,1,2\n" + "".join(f"{at},1,2\n" for at in range(100)), "expression.csv"
    )
    with pytest.raises(InputError, match="No sample"):
        read(expression, labels=write("sample,age,class\n" + rows), label_column="class")


def test_a_small_panel_of_knocked_out_genes_stays_genes(write):
    expression = write("gene,S1,S2,S3\nTP53,1,2,3\nMYC,4,5,6\n", "expression.csv")
    data = read(expression, labels=write("sample,knockout\nS1,TP53\nS2,MYC\n"))
    assert data.labels.to_dict() == {"S1": "TP53", "S2": "MYC"}


def test_classes_in_the_expression_file_do_not_become_a_gene(write):
    both = write("sample,A,B,status\nS1,1,2,0\nS2,3,4,1\nS3,5,6,1\n")
    data = read(both, labels=both, label_column="status")
    assert list(data.frame) == ["A", "B"]
    assert data.labels.tolist() == ["0", "1", "1"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("sample,class\nX1,a\nX2,b\n", {}, "No sample.*'S1'.*'X1'"),
        ("sample,class\n" + BODY, {"label_column": "clas"}, "Did you mean 'class'"),
        ("sample,class\n" + BODY, {"label_column": "sample"}, "holds the sample ids"),
        ("sample,class\n" + BODY + "S1,b\n", {}, "disagree on 'class' for 'S1'"),
        ("sample,class,sex\nS1,a,f\nS2,a,f\n", {}, "'class', 'sex'. Name one"),
        ("sample,class,class\nS1,a,f\n", {"label_column": "class"}, "2 columns named"),
        ("sample,class\nS1,NA\nS2,\n", {"label_column": "class"}, "empty for every sample"),
        ("sample,mate,class\nS1,S2,a\nS2,S1,b\n", {}, "'sample', 'mate' .* equally well"),
        (BODY, {}, "starts with sample 'S3'"),
        ("sample,class\n", {}, "no rows"),
        ("sample,class\n" + BODY, {"scale": "cuonts"}, "Did you mean 'counts'"),
    ],
)
def test_mistakes_are_named(labelled, text, options, message):
    with pytest.raises(InputError, match=message):
        labelled(text, **options)


@pytest.mark.parametrize(
    ("classes", "kept"),
    [("a, b", ["S1"]), ("a,B,c", ["S2", "S3", "S4"]), (["A, b", "c"], ["S1", "S4"]), ((), list(CLASSES))],
)
def test_classes_are_listed_or_repeated(labelled, classes, kept):
    data = labelled('sample,class\nS1,"a, b"\nS2,a\nS3,b\nS4,c\n', classes=classes)
    assert list(data.frame.index) == list(data.labels.index) == list(data.covariates.index) == kept


def test_an_unknown_class_is_refused(labelled):
    with pytest.raises(InputError, match=r"no class 'z'. Choose from 'a', 'b'"):
        labelled("sample,class\n" + BODY, classes="a,z")


def test_facts_about_samples_do_not_become_genes(write, notes):
    expression = write(
        "id,ESR1,is_tumour,OS_DAYS,Smoker,bmi,age,MYC\n"
        "S1,1,0,100,0,20,50,1\nS2,2,0,250,1,21,60,1\nS3,3,1,300,1,22,70,1\n"
        "S4,4,1,400,0,23,40,1\nS5,5,1,500,0,24,30,1\nS6,6,1,650,1,25,20,1\n",
        "expression.csv",
    )
    labels = write(
        "id,class,ESR1,OS_DAYS,Smoker,BMI\nS1,normal,neg,100,no,20.2\nS2,normal,neg,250,yes,21.3\n"
        "S3,LumA,pos,300,yes,\nS4,LumA,pos,NA,no,\nS5,Basal,pos,500,no,\nS6,Basal,pos,650,yes,\n"
    )
    assert list(read(expression, labels=labels, label_column="class").frame) == ["ESR1", "MYC"]
    assert "'is_tumour', 'OS_DAYS', 'Smoker', 'bmi'" in notes.text


@pytest.mark.parametrize(
    "text",
    [
        "id,A,B,class,patient\nS1,1,5,a,123456789\nS2,2,6,b,123456788\nS3,3,7,a,123456789\n",
        "gene,S1,S2,S3\nclass,a,b,a\npatient,123456789,123456788,123456789\nA,1,2,3\nB,5,6,7\n",
    ],
)
def test_labels_within_a_plain_table(write, text):
    data = read(write(text), label_column="class", group_column="patient")
    assert data.frame.to_dict("list") == {"A": [1, 2, 3], "B": [5, 6, 7]}
    assert data.labels.to_dict() == {"S1": "a", "S2": "b", "S3": "a"}
    assert (
        data.groups.tolist() == data.covariates["patient"].tolist() == ["123456789", "123456788", "123456789"]
    )


def test_a_genes_description_is_no_label(write):
    with pytest.raises(InputError, match=r"Found no column 'family'.*--labels"):
        read(write("gene,family,S1,S2\nA,kinase,1,2\nB,channel,3,4\n"), label_column="family")


def test_samples_with_no_values_are_left_out(write):
    with pytest.warns(GxaiWarning, match="1 samples with no values: 'S2'"):
        data = read(write("gene,S1,S2\nA,1,\nB,2,\n", "values.csv"), labels=write("sample,class\n" + BODY))
    assert list(data.frame.index) == list(data.labels.index) == ["S1"]


def test_an_option_settles_ids_that_match_both_axes(write):
    expression, labels = write("id,1,2\n1,5,6\n2,7,8\n", "values.csv"), write("sample,class\n1,a\n2,b\n")
    with pytest.raises(InputError, match="--samples-in"):
        read(expression, labels=labels)
    assert read(expression, labels=labels, samples_in="columns").frame.loc["1"].tolist() == [5, 7]
