import pytest

from gxai.core.errors import GxaiWarning, InputError
from gxai.io.priors.gene_sets import read_gene_sets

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


def test_a_missing_description_column_is_noticed(write):
    with pytest.warns(GxaiWarning, match="look like genes"):
        read_gene_sets(write("One\tTP53\tMYC\nTwo\tMYC\tTP53\n", "sets.gmt"))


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
