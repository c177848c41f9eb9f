import pandas as pd
import pytest

from gxai.core.errors import InputError
from gxai.io.priors.gene_sets import read_gene_sets
from gxai.io.priors.regulators import as_regulators

CLEAN = "One, two\tabout\tTP53\tNA\nThree\t\tMYC\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN + CLEAN,
        CLEAN.replace("\t", ";"),
        CLEAN.replace("One, two", '"One, two"').replace("\t", ","),
        "\ufeff" + CLEAN.replace("\n", "\t\t\r\n\r\n"),
        "A title\n" + CLEAN.replace("One, two", '"One, two"') + "Empty\tabout\n",
    ],
)
def test_layouts(write, text):
    assert dict(read_gene_sets(write(text, "sets.gmt"))) == {"One, two": ("TP53", "NA"), "Three": ("MYC",)}


@pytest.mark.parametrize(
    ("text", "message"),
    [("One about TP53\n", "separated by tabs"), (CLEAN + "Three\t\tESR1\n", "line 3.*'Three'")],
)
def test_mistakes_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_gene_sets(write(text, "sets.gmt"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sets.gmx", "One\tThree\nna\tna\nTP53\tMYC\nNA\n"),
        ("sets.GMX.gz", "One\tThree\n\t\nTP53\tMYC\nNA\t\n"),
        ("sets.csv", ",source,target,weight\n0,One,TP53,1\n1,Three,MYC,-1\n2,One,NA,1\n"),
        ("sets.csv", "My sets\n\ngenesymbol;collection;geneset\nTP53;x;One\nNA;x;One\nMYC;x;Three\n"),
        ("sets.tsv", "gs_name\tentrez_gene\tgene_symbol\nOne\t1\tTP53\nOne\t2\tNA\nThree\t3\tMYC\n"),
        ("sets.tsv", "pathway\tgenes\nOne\tTP53, NA\nThree\tMYC\n"),
    ],
)
def test_columns_of_sets_and_long_tables(write, name, text):
    assert dict(read_gene_sets(write(text, name))) == {"One": ("TP53", "NA"), "Three": ("MYC",)}


@pytest.mark.parametrize(
    ("name", "n_sets"),
    [
        ("genesets/h.all.v7.0.symbols.gmt", 50),
        ("genesets/ReactomePathways.gmt", 2504),
        ("genesets/wikipathways-20201010-gmt-Homo_sapiens.gmt", 634),
        ("genesets/reference_signatures.v7.0.symbols.gmt", 11),
        ("formats/randomSets.gmx", 11),
    ],
)
def test_real_files(shared_data, name, n_sets):
    assert len(read_gene_sets(shared_data / name)) == n_sets


SETS = {
    "Hypoxia response": ("CA9", "VEGFA", "HK2", "LDHA", "ADM"),
    "Cell cycle": ("MKI67", "TOP2A", "CDK1", "PLK1", "AURKA", "BUB1", "CCNB1"),
    "Interferon": ("MX1", "ISG15", "OAS1", "IFIT1", "STAT1", "IRF7"),
}


def columns(sets, *second):
    return pd.DataFrame({name: pd.Series([*second, *genes]) for name, genes in sets.items()})


def lines(form, join):
    return "".join(form.format(name, join(genes)) + "\n" for name, genes in SETS.items())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sets.csv", columns(SETS).to_csv(index=False)),
        ("sets.txt", "My signatures\n\n" + columns(SETS, "na").to_csv(index=False, sep="\t")),
        ("sets.gmx", columns(SETS).to_csv(index=False, sep="\t")),
        ("sets.gmt", columns(SETS).to_csv(index=False, sep="\t")),
        ("sets.csv", columns(SETS).T.to_csv(header=False)),
        ("sets.gmt", lines("{}\t{}", "\t".join)),
        ("sets.gmt", lines("{}\t\t{},1.0", ",1.0\t".join)),
        ("sets.gmt", lines("{}\tabout\t{}:-0.5", ":2\t".join)),
        *(("sets.gmt", lines("{}\tabout\t{}", mark.join)) for mark in ("/", ", ", " ")),
        *(
            ("sets.tsv", "Term\tGenes\n" + lines("{}\t{}", mark.join))
            for mark in ("/", ";", "|", " ", " /// ")
        ),
        ("sets.tsv", "pathway\tgenes\n" + lines("{}\t{}", lambda genes: str(list(genes)))),
        ("sets.tsv", "ID\tDescription\tpvalue\tgeneID\n" + lines("GO:1\t{}\t0.1\t{}", "/".join)),
    ],
)
def test_as_people_keep_them(write, name, text):
    assert dict(read_gene_sets(write(text, name))) == SETS


def test_columns_of_one_length_or_from_the_longest_down_and_in_a_workbook(tmp_path):
    for sets in (
        {name: genes[:5] for name, genes in SETS.items()},
        dict(sorted(SETS.items(), key=lambda each: -len(each[1]))),
    ):
        columns(sets).to_excel(tmp_path / "sets.xlsx", index=False)
        assert dict(read_gene_sets(tmp_path / "sets.xlsx")) == sets


def test_entrez_ids_with_weights_and_ids_as_descriptions(write):
    assert dict(read_gene_sets(write("One\t\t7157,1\t1956,1\n", "sets.gmt"))) == {"One": ("7157", "1956")}
    assert dict(read_gene_sets(write("One\tWP1\tCA9\tADM\nTwo\tWP22\tMX1\tTHRA1/BTR\n", "sets.gmt")))[
        "Two"
    ] == ("MX1", "THRA1/BTR")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("MYC,CA9,HK2\nTP53,MX1,ADM\nJUN,PLK1,OAS1\n", r"rows.*columns.*\.gmx"),
        ("gene,a,b,c\n" + "".join(f"G{at},0,1,0\n" for at in range(9)), "matrix of memberships"),
        (
            "".join(f"{name},{gene}\n" for name, genes in SETS.items() for gene in genes),
            "header 'source', 'target'",
        ),
    ],
)
def test_what_is_ambiguous_is_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_gene_sets(write(text, "sets.csv"))


@pytest.mark.parametrize(
    ("case", "name"), [("sets_in_columns", "sets.csv"), ("genes_with_extras", "sets.gmt")]
)
def test_a_reported_case_equals_its_plain_twin(shared_data, case, name):
    found, expected = (
        read_gene_sets(shared_data / "misread_results" / case / each) for each in (name, "sets_ok.gmt")
    )
    assert dict(found) == dict(expected)


@pytest.mark.parametrize(
    "text",
    [
        "TFA\tA\tActivation\t123\nTFA\tB\tRepression\t12;34\nTFA\tC\tUnknown\t5\nTFB\tC\tActivation\t6\nTFB\tD\tRepression\t7\n",
        "TF,Target,Mode of Regulation,PMID\nTFA,A,activation,1\nTFA,B,repression,2\nTFB,C,Activation,3\nTFB,D,inhibits,3\n",
        "source,target,interaction\nTFA,A,+\nTFA,B,-\nTFB,C,+\nTFB,D,-\n",
        "source,target,weight\nTFA,A,1\ntfa,B,-1\nTFA,a,1\nTFB,C,1\nTFB ,D,-1\n",
    ],
)
def test_regulators(write, text):
    expected = [["TFA", "A", 1], ["TFA", "B", -1], ["TFB", "C", 1], ["TFB", "D", -1]]
    assert as_regulators(path := write(text, "regulators.txt")).to_numpy().tolist() == expected
    if "\t" not in text:
        assert as_regulators(pd.read_csv(path)).to_numpy().tolist() == expected


def test_a_strand_is_no_sign(write):
    with pytest.warns(UserWarning, match="No weight"):
        found = as_regulators(write("source,target,strand\nTFA,A,+\nTFA,B,-\nTFA,C,-\n", "regulators.csv"))
    assert found["weight"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sets.csv", "Gene,moduleColor\nCA9,up\nMX1,down\nADM,down\nHK2,down\nJUN,down\nFOS,down\n"),
        ("sets.csv", "up,down\nCA9,MX1\n,ADM\n,HK2\n,JUN\n,FOS\n"),
        ("sets.csv", '"","up","down"\n"1","CA9","MX1"\n"2",,"ADM"\n"3",,"HK2"\n"4",,"JUN"\n"5",,"FOS"\n'),
    ],
)
def test_two_sets_of_unequal_size(write, name, text):
    assert dict(read_gene_sets(write(text, name))) == {
        "up": ("CA9",),
        "down": ("MX1", "ADM", "HK2", "JUN", "FOS"),
    }


def test_a_regulator_as_a_sets_description_is_no_member(write):
    assert dict(read_gene_sets(write("MYC_UP\tMYC\tCA9\tADM\nJUN_UP\tJUN\tMX1\tHK2\n", "sets.gmt")))[
        "JUN_UP"
    ] == ("MX1", "HK2")


def test_a_tie_between_spellings_goes_the_same_way_in_every_session(write):
    """Python's order of a set changes with its strings as it does from one session to the next."""
    for at in range(20):
        sets = read_gene_sets(write(f"One\tMYC\tTP{at}\t{at}\n", "sets.gmt"))
        assert sets["One"] == ("MYC", f"TP{at}", str(at))
