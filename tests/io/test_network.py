import pytest
from hypothesis import given
from hypothesis import strategies as st

from gxai.core.errors import InputError
from gxai.io.priors.network import read_network, strong_edges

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
        ("from,to,strength\n" + WEIGHTED, [0.5, -2]),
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
        ("left,right,strength\n" + WEIGHTED, "Name the columns 'source'"),
        ("A pp B\nB pp C\n", "Cannot tell"),
        ("from,to,x,y\nA,B,1,2\n", "'x', 'y' .* could be weights"),
        ("source,target\n", "no edges"),
    ],
)
def test_mistakes_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_network(write(text))


def pairs(edges):
    return {frozenset(pair) for pair in zip(edges["source"], edges["target"], strict=True)}


@pytest.mark.parametrize(
    "text", ["A pp B C\nD\nB pd A\n", "A\tbinds to\tB\nA\tpp\tC\n", "from\ttype\tto\nA\tx\tB\nC\tx\tA\n"]
)
def test_sif(write, text):
    assert pairs(read_network(write(text, "links.sif"))) == {frozenset("AB"), frozenset("AC")}


def test_a_broken_graphml_file_is_named(write):
    with pytest.raises(InputError, match="not valid GraphML"):
        read_network(write("<graphml><graph>", "links.graphml"))


@given(
    rows=st.lists(st.tuples(st.sampled_from("ABC"), st.sampled_from("BCD"), st.integers(1, 99)), max_size=8),
    separator=st.sampled_from(";\t "),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_each_edge_is_read_once_with_its_strongest_weight(tmp_path_factory, rows, separator, ending):
    rows, expected = [("A", "Z", 5), *rows], {}
    for source, target, weight in sorted(rows, key=lambda row: row[2]):
        expected |= {} if source == target else {frozenset((source, target)): weight / 100}
    path = tmp_path_factory.mktemp("edges") / "edges.txt"
    path.write_bytes(ending.join(separator.join([a, b, f"0.{weight:02}"]) for a, b, weight in rows).encode())
    edges = read_network(path)
    assert len(edges) == len(expected)
    assert {frozenset(row[:2]): row[2] for row in edges.itertuples(index=False)} == expected


@pytest.mark.parametrize(
    ("name", "n_edges"),
    [
        ("networks/string_human_symbols.tsv.gz", 156_186),
        ("formats/string_interactions.tsv", 891),
        ("formats/9606.protein.links.full.v11.5.txt.gz", 9),
        ("formats/string_networkx.graphml", 276),
        ("formats/pathwaycommons_tca.sif", 24),
        ("formats/galFiltered.sif", 358),  # one of its 359 lines repeats an edge
    ],
)
def test_real_files(shared_data, name, n_edges):
    assert len(read_network(shared_data / name)) == n_edges


def test_igraphs_numbered_nodes_get_their_names(shared_data):
    first, second = (
        read_network(shared_data / f"formats/string_{tool}.graphml") for tool in ("networkx", "igraph")
    )
    assert pairs(first) == pairs(second) and sorted(first["weight"]) == sorted(second["weight"])


@pytest.mark.parametrize("weights", [("0.7", "0.699"), ("700", "699")])
@pytest.mark.parametrize("min_score", [0.7, 700])
def test_a_minimum_score_suits_both_of_strings_layouts(write, weights, min_score):
    edges = read_network(write("protein1 protein2 combined_score\nA B {}\nB C {}\n".format(*weights)))
    assert pairs(strong_edges(edges, min_score)) == {frozenset("AB")}
