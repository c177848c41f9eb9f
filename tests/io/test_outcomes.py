import numpy as np
import pandas as pd
import pytest

import gxai


@pytest.fixture
def read(tmp_path):
    def read(events, name="status", times=("10", "20,5", "30", "0"), **options):
        samples = [f"S{at}" for at in range(len(times))]
        pd.DataFrame(
            np.random.default_rng(0).random((3, len(times))), ["TP53", "MYC", "EGFR"], samples
        ).to_csv(tmp_path / "x.csv")
        pd.DataFrame({"OS_MONTHS": times, name: events}, samples).to_csv(tmp_path / "y.tsv", sep="\t")
        columns = {"time_column": "os months", "event_column": name} | options
        return gxai.read(tmp_path / "x.csv", labels=tmp_path / "y.tsv", **columns)

    return read


@pytest.mark.parametrize(
    "pair",
    [
        "1 0",
        "1.0 0.0",
        "1:DECEASED 0:LIVING",
        "Dead Alive",
        "DEAD alive",
        "TRUE FALSE",
        "Yes No",
        "1:Recurred/Progressed 0:DiseaseFree",
    ],
)
def test_events_as_clinical_tables_write_them(read, pair):
    data = read(pair.split() * 2)
    assert data.outcome.to_dict("list") == {"time": [10, 20.5, 30, 0], "event": [True, False] * 2}
    assert data.labels is None and data.covariates.columns.empty


@pytest.mark.parametrize(
    ("name", "pair"),
    [
        ("status", ["2", "1"]),
        ("censored", ["0", "1"]),
        ("is_alive", ["FALSE", "TRUE"]),
        ("status", ["D", "A"]),
    ],
)
def test_an_event_that_could_be_read_both_ways_must_be_named(read, name, pair):
    with pytest.raises(gxai.InputError, match="--event-value"):
        read(pair * 2, name)
    assert read(pair * 2, name, event_value=pair[0].lower()).outcome["event"].tolist() == [True, False] * 2
    with pytest.raises(gxai.InputError, match="no value in column"):
        read(pair * 2, name, event_value="7")


def test_missing_and_negative_times_are_dropped_and_counted(read, caplog):
    caplog.set_level("INFO", "gxai")
    data = read(["1", "0", "1", "[Not Available]", "0"], times=["5", "-1", "[Not Available]", "7", "8"])
    assert data.frame.index.tolist() == data.outcome.index.tolist() == ["S0", "S4"]
    assert (
        "1 of 5 samples with a negative time" in caplog.text
        and "2 of 5 samples with no time or no event" in caplog.text
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"times": ["1", "2", ">3", "4"]}, "sample 'S2'"),
        ({"times": ["-1"] * 4}, "No sample has both"),
        ({"event_column": None}, "both --time-column and --event-column"),
        ({"label_column": "status"}, "one thing"),
        ({"event_column": "OS_MONTHS"}, "one of its own"),
    ],
)
def test_mistakes_are_named(read, options, message):
    with pytest.raises(gxai.InputError, match=message):
        read(["1", "0"] * 2, **options)


@pytest.fixture
def study(shared_data):
    def study(folder, labels, **options):
        folder = shared_data / "misread_studies" / folder
        return gxai.read(folder / "surv_expr.tsv", labels=folder / labels, **options).outcome

    return study


def test_the_event_s_time_and_the_last_contact(study):
    right = study("two_time_columns", "surv_ok.csv", time_column="days", event_column="dead")
    assert right["event"].value_counts().tolist() == [35, 25]
    times, status = ["days_to_death", "days_to_last_follow_up"], {"event_column": "vital_status"}
    for columns in (times, times[::-1]):
        assert study("two_time_columns", "two_times.tsv", time_column=columns, **status).equals(right)
    for column, lost in zip(times, ["25 of the 25 censored", "of the 35 events"], strict=True):
        with pytest.raises(gxai.InputError, match=f"{lost}.*second --time-column"):
            study("two_time_columns", "two_times.tsv", time_column=column, **status)
    chosen = {"time_column": times[0], "where": "days_to_death>=0"}
    assert len(study("two_time_columns", "two_times.tsv", **chosen, **status)) == 35


def test_minus_one_is_not_one_and_free_is_not_the_event(study):
    right = study("event_codes", "surv_ok.csv", time_column="days", event_column="dead")
    for labels, column, value in (("minus_one.csv", "status", 1), ("free_flag.csv", "relapse_free", "no")):
        with pytest.raises(gxai.InputError, match="--event-value"):
            study("event_codes", labels, time_column="days", event_column=column)
        assert study(
            "event_codes", labels, time_column="days", event_column=column, event_value=value
        ).equals(right)


def test_signs_are_values_and_an_empty_flag_is_not_dropped_in_silence(read):
    assert read(["+", "-"] * 2, event_value="+").outcome["event"].tolist() == [True, False] * 2
    with pytest.raises(gxai.InputError, match="If empty means censored"):
        read(["1", ""] * 3, times=list("123456"))


@pytest.mark.parametrize(
    "name", ["EventFree", "disease.free", "no_relapse", "NED", "overall_survival", "CNSR"]
)
def test_a_flag_that_may_run_the_other_way(read, name):
    for pair in (["1", "0"], ["1:Yes", "0:No"]):
        with pytest.raises(gxai.InputError, match="--event-value"):
            read(pair * 2, name)
    assert read(["1:Recurred", "0:Not Recurred"] * 2, name).outcome["event"].tolist() == [True, False] * 2


@pytest.mark.parametrize(
    "name", ["OS", "outcome", "survival_status", "relapse_free_survival_event", "node_event"]
)
def test_a_plain_flag_needs_no_question(read, name):
    assert read(["1", "0"] * 2, name).outcome["event"].tolist() == [True, False] * 2
