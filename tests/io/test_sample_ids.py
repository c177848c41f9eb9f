import pytest

from gxai.core.errors import InputError
from gxai.io.dataset import read

P, Q = "TCGA-A1-0001", "TCGA-A1-0002"


@pytest.fixture
def matched(write):
    """Each sample's label, where the ids are labelled a, b, c in turn."""

    def labels(samples, ids):
        expression = write(f"gene,{','.join(samples)}\nA{',1' * len(samples)}\n", "expression.csv")
        table = write("sample,class\n" + "".join(f"{name},{'abc'[at]}\n" for at, name in enumerate(ids)))
        return "".join(read(expression, labels=table).labels.reindex(samples, fill_value="-"))

    return labels


@pytest.mark.parametrize(
    ("samples", "ids", "expected"),
    [
        (["s.1", "s.2"], ["S-2", "s 1"], "ba"),
        (["X1.a", "X2.a"], ["2-a", "1-a"], "ba"),
        (["s.1", "s-1", "t"], ["s_1", "t"], "--b"),
        (["s.1", "s-1"], ["s-1", "s.1"], "ba"),
        (["s-1", "t"], ["s.1", "s-1"], "b-"),
        (["1-11", "CD4+", "t"], ["11-1", "CD4-", "t"], "--c"),
        (["/bam/s1.sorted.bam", "/bam/s2Aligned.sortedByCoord.out.bam"], ["s2", "s1"], "ba"),
        (["s1/hits.bam", "s2/hits.bam"], ["s2", "s1"], "ba"),
        (["s1", "s10"], ["s10.bam", "s100.bam"], "-a"),
        (["TCGA.A1.0001.01A.11R.A1.07", "TCGA.A1.0001.11A.11R.A1.07"], [f"{P}-11", f"{P}-01A"], "ba"),
        ([f"{P}-01", f"{P}-11"], [f"{P}-11A", f"{P}-01B-11R"], "ba"),
        ([f"{P}-01A", f"{Q}-01A"], [f"{P}-01B", f"{Q}-01A"], "-b"),
        ([f"{P}-01", f"{P}-11", f"{Q}-11"], [P, Q], "a--"),
        ([f"{P}-01", f"{P}-06", f"{Q}-06"], [P, Q], "--b"),
        ([P, Q], [f"{P}-11", f"{P}-01", f"{Q}-01"], "bc"),
    ],
)
def test_ids_match_where_that_is_unambiguous(matched, samples, ids, expected):
    assert matched(samples, ids) == expected


def test_two_vials_share_their_samples_label(matched):
    assert matched([f"{P}-01A", f"{P}-01B"], [f"{P}-01"]) == "aa"


def test_two_vials_that_disagree_label_nothing(matched):
    with pytest.raises(InputError, match="disagree"):
        matched([f"{P}-01"], [f"{P}-01A", f"{P}-01B"])


def test_the_column_of_samples_beats_the_column_of_patients(write):
    expression = write(f"gene,{P}-01A,{Q}-06A\nA,1,2\n", "expression.csv")
    labels = write(f"PATIENT_ID,SAMPLE_ID,site\n{P},{P}-01,skin\n{Q},{Q}-01,skin\n")
    assert read(expression, labels=labels, label_column="site").labels.to_dict() == {f"{P}-01A": "skin"}
