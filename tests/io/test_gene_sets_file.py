import pytest

from gxai.core.errors import GxaiWarning, InputError
from gxai.io.gene_sets import read_gene_sets

CLEAN = "One, two\tabout\tTP53\tNA\nThree\t\tMYC\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN + CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\t\t\r\n\r\n"),
        "A title\n" + CLEAN.replace("One, two", '"One, two"') + "Empty\tabout\n",
    ],
)
def test_layouts(write, text):
    assert dict(read_gene_sets(write(text, "sets.gmt"))) == {"One, two": ("TP53", "NA"), "Three": ("MYC",)}


@pytest.mark.parametrize(
    ("text", "message"),
    [("One,about,TP53\n", "separated by tabs"), (CLEAN + "Three\t\tESR1\n", "line 3.*'Three'")],
)
def test_mistakes_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_gene_sets(write(text, "sets.gmt"))


def test_a_missing_description_column_is_noticed(write):
    with pytest.warns(GxaiWarning, match="look like genes"):
        read_gene_sets(write("One\tTP53\tMYC\nTwo\tMYC\tTP53\n", "sets.gmt"))
