import pytest

from gxai.core.errors import InputError
from gxai.io.network import read_network

WEIGHTED = "TF,NA,0.5\nMYC,TP53,-2\n"


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("TF,NA\nMYC,TP53\n", [1, 1]),
        ("Gene A\tGene B\nTF\tNA\nMYC\tTP53\n", [1, 1]),
        ("from,kind,to\nTF,binds,NA\nMYC,binds,TP53\n", [1, 1]),
        ("from,to,p.value\n" + WEIGHTED, [1, 1]),
        (WEIGHTED, [0.5, -2]),
        (WEIGHTED.replace(",", " "), [0.5, -2]),
        (WEIGHTED.replace(",", ";").replace(".", ","), [0.5, -2]),
        ("left,right,strength\n" + WEIGHTED, [0.5, -2]),
        ("Weight,Target,Source\n0.5,NA,TF\n-2,TP53,MYC\n", [0.5, -2]),
        ("from to weight\n1 TF NA 0.5\n2 MYC TP53 -2\n", [0.5, -2]),
        ("#node1,node2,fusion,combined_score\nTF,NA,0,0.5\nMYC,TP53,1,-2\n", [0.5, -2]),
    ],
)
def test_layouts(write, text, weights):
    edges = read_network(write(text))
    assert edges.to_dict("list") == {"source": ["TF", "MYC"], "target": ["NA", "TP53"], "weight": weights}
    assert edges["weight"].dtype == float


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WEIGHTED + "A,B,high\n", "line 3, weight: 'high' is not a number"),
        (WEIGHTED + "A,B\n", "line 3: the edge has no weight"),
        (WEIGHTED + "A,,1\n", "line 3: the edge lacks"),
        ("A,B\n" + WEIGHTED, "Cannot tell"),
        ("A pp B\nB pp C\n", "Cannot tell"),
        ("from,to,x,y\nA,B,1,2\n", "'x', 'y' .* could be weights"),
        ("source,target\n", "no edges"),
    ],
)
def test_mistakes_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_network(write(text))
