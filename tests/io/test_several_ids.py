import pandas as pd
import pytest

from gxai.core.errors import InputError
from gxai.io.dataset import read

HEADER = ",SequencingID,ModelID,IsDefaultEntryForModel,ModelConditionID,IsDefaultEntryForMC,TP53 (7157),MYC (4609)\n"
ROWS = [
    "CDS-a,ACH-000001,No,MC-1-x,Yes,9.5,9.25",
    "CDS-b,ACH-000001,Yes,MC-1-y,Yes,1.5,5.25",
    "CDS-c,ACH-000002,No,MC-2-x,No,8.5,8.25",
    "CDS-d,ACH-000002,Yes,MC-2-x,Yes,2.5,6.25",
    "CDS-e,ACH-000003,Yes,MC-3-x,Yes,3.5,7.25",
]
MODELS = "ModelID,lineage\nACH-000003,lung\nACH-000001,skin\nACH-000002,lung\n"
BY_MODEL = {"ACH-000001": 1.5, "ACH-000002": 2.5, "ACH-000003": 3.5}


def depmap(numbers=range(5)):
    return HEADER + "".join(f"{number},{row}\n" for number, row in zip(numbers, ROWS, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        depmap(),
        depmap([3, 8, 9, 20, 21]),
        "Unnamed: 0" + depmap(),
        depmap().replace("Yes", "1").replace("No", "0"),
        HEADER.partition("ID,")[2] + "".join(row.partition(",")[2] + "\n" for row in ROWS),
    ],
    ids=["as published", "filtered", "saved by pandas", "flags as numbers", "model first"],
)
def test_a_model_gets_its_default_row(write, notes, text):
    data = read(write(text), labels=write(MODELS, "models.csv"))
    assert data.frame["TP53"].to_dict() == BY_MODEL and list(data.frame) == ["TP53", "MYC"]
    assert data.labels.tolist() == ["skin", "lung", "lung"]
    assert "Left out the 2 that 'IsDefaultEntryForModel' does not mark" in notes.text


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("id,class\nMC-1-x,a\nMC-1-y,b\nMC-2-x,a\n", {"MC-1-x": 9.5, "MC-1-y": 1.5, "MC-2-x": 2.5}),
        ("id,class\nCDS-a,a\nCDS-c,b\n", {"CDS-a": 9.5, "CDS-c": 8.5}),
    ],
)
def test_labels_may_use_any_of_the_ids(write, labels, expected):
    assert read(write(depmap()), labels=write(labels, "labels.csv")).frame["TP53"].to_dict() == expected


def test_row_numbers_do_not_match_row_numbers(write):
    labels = pd.read_csv(write(MODELS, "models.csv")).to_csv()
    for table in (write(depmap([0, 2, 3, 5, 6])), pd.read_csv(write(depmap(), "whole.csv"))):
        data = read(table, labels=write(labels, "models.csv"), label_column="lineage")
        assert data.frame["TP53"].to_dict() == BY_MODEL and list(data.frame) == ["TP53", "MYC"]


def test_several_rows_with_no_default_are_refused(write):
    with pytest.raises(InputError, match=r"several rows for one 'ModelID': 'ACH-000001'.*--group-column"):
        read(write(depmap().replace("No", "Yes")), labels=write(MODELS, "models.csv"))


def test_a_shared_column_of_classes_is_no_id(write):
    table = write("id,tissue,A,B\nS1,lung,1,2\nS2,lung,3,4\nS3,skin,5,6\n")
    with pytest.raises(InputError, match="No sample of"):
        read(table, labels=write("id,tissue\nX1,lung\nX2,skin\n", "labels.csv"))
