"""Choosing samples, and label tables that come in several files."""

import numpy as np
import pandas as pd
import pytest

import gxai

SAMPLES = [f"S{at}" for at in range(6)]
FRAME = pd.DataFrame(np.random.default_rng(0).random((6, 3)), SAMPLES, ["TP53", "MYC", "EGFR"])
TABLE = pd.DataFrame(
    {
        "group": list("ababab"),
        "tissue": ["blood", "Liver", "liver", "lung", "[pending]", "blood"],
        "grade": ["1", "2", "2.0", "3", "10", "NA"],
        "age>60": ["<5", "<5", "5+", "5+", "5+", "5+"],
        "ER-": list("ynnnnn"),
        "cells": ["900", "1,200", "5", "5", "5", "5"],
    },
    SAMPLES,
)


def kept(where):
    data = gxai.read(FRAME, labels=TABLE, label_column="group", where=where)
    return "".join(name[1] for name in data.frame.index)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("tissue!=blood", "123"),
        ("Tissue != BLOOD", "123"),
        ("grade>=2", "1234"),
        ("grade>2", "34"),
        ("grade<2", "0"),
        ("grade <= 2,5", "012"),
        ("grade=2", "12"),
        ("grade!=2", "034"),
        (["grade>1", "grade<10"], "123"),
        (["tissue=lung", "TISSUE=liver", "grade<3"], "12"),
        (["tissue!=lung", "tissue!=liver"], "05"),
        ("age>60=<5", "01"),
        ({"tissue": ["lung", "blood"], "grade": 3}, "3"),
    ],
)
def test_conditions(where, rows):
    assert kept(where) == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        *(
            (each, "Write --where as")
            for each in ("grade==2", "grade=>2", "grade<>2", "tissue~liver", "grade>two")
        ),
        *(
            (each, "no column")
            for each in (
                "tissue~=liver",
                "tissue^=liver",
                "ER+=y",
                {"grade>=": 2},
                "1<grade<3",
            )
        ),
        ("tissue/=liver", "Write --where as"),
        ("grade≥=2", "Write --where as"),
        ("tissue>1", "compares numbers"),
        ("tissue!=blod", "Did you mean 'blood'"),
        ("cells>1000", "decimals or thousands"),
        ("grade<1,000", "decimals or thousands"),
        ("grade>10", "No row"),
    ],
)
def test_any_other_condition_is_refused(where, message):
    with pytest.raises(gxai.InputError, match=message):
        kept(where)


def test_the_selection_is_recorded(cli, shared_data, tmp_path):
    folder = shared_data / "misread_studies" / "where_operators"
    inputs = folder / "where_expr.tsv", "--labels", folder / "where.csv", "--label-column", "group"
    cli("run", *inputs, "--where", "tissue!=blood", "--model", "linear", "--folds", 2, "--out", tmp_path)
    run, tissues = gxai.load(tmp_path), pd.read_csv(folder / "where.csv", index_col=0)["tissue"]
    assert set(run.table("predictions")["sample"]) == set(tissues.index[tissues != "blood"])
    assert run.manifest["options"]["where"] == ["tissue != blood"]
    assert "kept where tissue != blood" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("order", [1, -1])
def test_cbioportal_s_patients_and_samples(shared_data, order):
    folder = shared_data / "misread_studies" / "cbioportal"
    tables = [folder / "cbio_patient.txt", folder / "cbio_sample.txt"]
    survival = {"time_column": "OS_MONTHS", "event_column": "OS_STATUS", "group_column": "PATIENT_ID"}
    data = gxai.read(folder / "cbio_expr.tsv", labels=tables[::order], **survival)
    patients = pd.read_csv(tables[0], sep="\t", comment="#", index_col=0).loc[data.groups]
    assert len(patients) == 60 and (data.frame.index.str[:7] == data.groups).all()
    assert data.outcome["time"].tolist() == patients["OS_MONTHS"].tolist()
    assert data.outcome["event"].tolist() == (patients["OS_STATUS"] == "1:DECEASED").tolist()


def test_cbioportal_s_markers_are_no_classes(shared_data):
    folder = shared_data / "misread_studies" / "cbioportal"
    data = gxai.read(folder / "cbio_expr.tsv", labels=folder / "cbio_nulls.txt", label_column="ER_STATUS")
    assert data.labels.value_counts().to_dict() == {"Negative": 25, "Positive": 19}


def test_three_tables_join_in_any_order_and_never_by_row_numbers():
    samples = pd.DataFrame({"donor": list("aabbcc"), "sex": ["f", "f", "", "m", "m", "m"]}, SAMPLES)
    donors = pd.DataFrame({"Subject": list("dcba"), "site": list("XYYX"), "sex": list("fmmf")})
    sites = pd.DataFrame({"site": list("YX"), "country": ["Peru", "Chad"]})
    for tables in ([samples, donors, sites], [sites, samples, donors]):
        data = gxai.read(FRAME, labels=tables, label_column="country")
        assert data.labels.tolist() == ["Chad"] * 2 + ["Peru"] * 4
        assert "".join(data.covariates["sex"]) == "ffmmmm"
    with pytest.raises(gxai.InputError, match="share no column of ids"):
        gxai.read(FRAME, labels=[donors.drop(columns=["site", "sex"]), sites], label_column="country")
    with pytest.raises(gxai.InputError, match="2 columns named 'sex'"):
        gxai.read(FRAME, labels=[samples, donors.assign(sex="m")], label_column="sex")
