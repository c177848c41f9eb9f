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
        "1 of 4 samples with a negative time" in caplog.text
        and "1 of 4 samples with no time or no event" in caplog.text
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
