"""What is made to be shared names no sample, patient or folder."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import gxai
from gxai.core.messages import METHODS
from gxai.report.privacy import SharedAccount
from gxai.store.saved import Saved

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")

SMALL = gxai.simulate_cohort(n_genes=200, n_active=1, subclass_size=20, reference_size=20, active_alpha=20.0)


def shared_text(run):
    paths = [run.path / "report.html", *run.path.glob("figures/*.svg")]
    return run._repr_html_() + "".join(path.read_text("utf-8") for path in paths)


def account_of(tmp_path, ids, classes=("ctrl", "dex"), **known):
    labels = pd.Series(np.repeat(classes, 20), ids)
    patients = pd.Series(known.pop("patient"), ids) if "patient" in known else None
    data = gxai.Dataset(SMALL.data.frame.set_axis(ids), labels, patients, covariates=pd.DataFrame(known, ids))
    run = gxai.analyse(data, tmp_path, models=["none"], report=False)
    return SharedAccount(Saved.open(run.path)), run.table("sample_codes")


def test_an_experiment_s_report_has_codes_unless_ids_are_asked_for(cli, shared_data, tmp_path):
    folder = shared_data / "wrong_by_default" / "privacy"
    cli(
        *(
            "run",
            folder / "x.tsv.gz",
            "--labels",
            folder / "s.csv",
            "--label-column",
            "hiv",
            "--model",
            "none",
        ),
        *("--group-column", "patient", "--where", "patient!=DONOR_3", "--out", tmp_path),
    )
    run, key = (
        gxai.load(tmp_path),
        pd.read_csv(tmp_path / "sample_codes.tsv", sep="\t").query("unit == 'sample'"),
    )
    text = shared_text(run)
    assert not re.search("RECORD_|DONOR_|19\\d\\d-01", text) and str(folder) not in text
    labels = pd.read_csv(folder / "s.csv", index_col="sample")["hiv"]
    assert len(key) == 10 and key["code"].str[:3].tolist() == labels[key["id"]].tolist()
    drawn = re.findall(r"<title>(.*?)</title>", (tmp_path / "figures/components.svg").read_text("utf-8"))
    assert drawn == sorted(key["code"])
    cli("report", tmp_path, "--name-samples")
    assert all(name in shared_text(run) for name in key["id"])
    cli("report", tmp_path)
    assert "RECORD_" not in shared_text(run) and not run.manifest["options"]["name_samples"]


def test_warnings_concepts_other_cohorts_and_a_sample_s_page_name_nobody_else(tmp_path):
    frame = SMALL.data.frame.rename(index="RECORD-{}".format)
    frame.iloc[1] = frame.iloc[0]
    labels = SMALL.data.labels.set_axis(frame.index)
    (home := tmp_path / "Jane Doe").mkdir()
    frame.to_csv(home / "x.csv")
    run = gxai.analyse(home / "x.csv", tmp_path / "run", labels=labels[:-1], models=["mlp"], holdout=0.4)
    run.concepts(n_concepts=1)
    run.apply(replace(SMALL.data, frame=frame.rename(index="VISIT{}".format), labels=None), "second")
    assert (
        "RECORD" in str(run.manifest["warnings"]) and "VISIT" in run.table("cohort_performance")["doubts"][0]
    )
    text = shared_text(run)
    assert not re.search("RECORD|VISIT|Jane", text)
    key = run.table("sample_codes").query("unit == 'sample'").set_index("id")["code"]
    best = run.table("concepts").query("`class` == 'case'")["top_samples"].iloc[0].split(", ")[0]
    assert (
        key[frame.index[1]] in text
        and key["VISIT" + frame.index[0]] in text
        and f"<title>{key[best]}, " in text
    )
    named = gxai.load(shutil.copytree(run.path, tmp_path / "named"))
    assert "VISIT" in named.report(name_samples=True).read_text("utf-8")
    named.explain(frame.index[1], html=tmp_path / "page.html")
    assert set(re.findall(r"RECORD-\w+", (tmp_path / "page.html").read_text("utf-8"))) == {frame.index[1]}


def test_ids_that_are_ordinary_text_are_replaced_only_where_they_are_ids(tmp_path):
    account, key = account_of(tmp_path, [*map(str, range(38)), "A", "it's"], classes=("0", "1"))
    code = key.set_index("id")["code"]
    last = code["it's"]
    assert account.told("""A model's 3 outliers: '3', 'A', "it's" and 2 more.""") == (
        f"A model's 3 outliers: {code['3']!r}, {code['A']!r}, {last!r} and 2 more."
    )
    assert account.told("Sample '1' is of class '0', like '1'.") == (
        f"Sample {code['1']!r} is of class '0', like [withheld]."
    )
    assert account.told("'1' is an event.", METHODS) == "'1' is an event."


def test_only_values_that_patients_share_are_shown(tmp_path):
    ids, born = [f"S{at}" for at in range(40)], [f"19{50 + at // 2}-01-01" for at in range(40)]
    patients = [f"P{at // 2}" for at in range(40)]
    account, key = account_of(tmp_path, ids, patient=patients, born=born, site=["Lund", "Oslo"] * 20)
    code, gene = key.set_index("id")["code"], SMALL.data.frame.columns[0]
    for said, shown in {
        f"'P3' and S4 of 'Lund' lack {gene!r}.": f"{code['P3']!r} and {code['S4']} of 'Lund' lack {gene!r}.",
        "In 'born', '1950-01-01', 'left out'.": "In 'born', [withheld].",
        "/home/Jane Doe/x.csv has CD4/CD8 and/or ../me/y.tsv": "x.csv has CD4/CD8 and/or y.tsv",
        r"Of C:\Users\Jane Doe\x.csv, and jane/raw/y.tsv.": "Of x.csv, and y.tsv.",
    }.items():
        assert account.told(said) == shown


def test_codes_follow_neither_the_ids_order_nor_their_numbers(tmp_path):
    ids = [f"{name}_{at:02}" for name in ("ctrl", "dex") for at in range(1, 21)]
    key = account_of(tmp_path, ids)[1].sort_values("id")
    numbers = key["code"].str.split().str[1].astype(int)
    assert key["code"].is_unique and numbers.min() > 20
    assert abs(spearmanr(numbers, [*range(20)] * 2).statistic) < 0.5
