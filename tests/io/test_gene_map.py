import pytest

from gxai.core.errors import InputError
from gxai.io.dataset import read
from gxai.io.kinds import kind_of
from gxai.io.priors.gene_map import read_gene_map

ONE, TWO, THREE = "ENSG00000141510", "ENSG00000136997", "ENSG00000000003"
BODY = f"{ONE},TP53\n{TWO},MYC\n"


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        f"TP53,{ONE}\nMYC,{TWO}\n",
        "gene,hugo\n" + BODY,
        "ensembl_gene_id,hgnc_symbol\n" + BODY + f"{THREE},NA\n{ONE},LATER\n",
        f"#id\tgene\tchrom\n{ONE}\tTP53\tchr17\n{TWO}\tMYC\tchr8\n",
        f"Gene name,Gene stable ID,Transcript\nTP53,{ONE},T1\nTP53,{ONE},T2\nMYC,{TWO},T3\n,{THREE},T4\n",
        f'"","ENSEMBL","SYMBOL"\n1,{ONE},TP53\n2,{TWO},MYC\n',
    ],
)
def test_layouts(write, text):
    assert read_gene_map(write(text)) == {ONE: "TP53", TWO: "MYC"}


def test_an_export_without_symbols_is_refused(write):
    with pytest.raises(InputError, match="lacks a column"):
        read_gene_map(write(f"Gene stable ID,Gene stable ID version\n{ONE},{ONE}.1\n"))


@pytest.mark.parametrize("in_data", ["", ".5"])
@pytest.mark.parametrize("in_map", ["", ".12"])
def test_versions_do_not_matter_and_unmapped_ids_stay(write, notes, in_data, in_map):
    expression = write(f"id,S1\n{ONE}{in_data},1\n{TWO}{in_data},2\n{THREE},3\n")
    gene_map = write(BODY.replace(",", in_map + ","), "map.csv")
    for given in (gene_map, read_gene_map(gene_map)):
        assert read(expression, gene_map=given).frame.loc["S1"].to_dict() == {"TP53": 1, "MYC": 2, THREE: 3}
    assert "1 without one keep their id" in notes.text


def test_a_map_for_other_ids_shows_both(write):
    with pytest.raises(InputError, match=f"'1007_s_at'.*'{ONE}'"):
        read(write("probe,S1\n1007_s_at,1\n1053_at,2\n"), gene_map={ONE: "TP53"})


PLATFORM = (
    "#ID = Probe, as named\n!platform_table_begin\nID\tGene title\tGene symbol\tGene ID\n"
    "117_at\t\"tumour protein, 5' end\tTP53\t7157\n121_at\tproto-oncogene, bHLH\tMYC///MYCN\t4609\n"
    "122_at\t\t\t\n!platform_table_end\n"
)
SAMPLE = "^SAMPLE = GSM1\n!sample_table_begin\nID_REF\tVALUE\tCALL\n122_at\t5.1\tP\n!sample_table_end\n"


@pytest.mark.parametrize(
    "text",
    [
        "^PLATFORM = GPL1\n" + "!Platform_sample_id = GSM1\n" * 300 + PLATFORM,
        "^Annotation\n" + '!Annotation_title = "an array, of genes; human\n' * 300 + PLATFORM,
        "^DATABASE = GeoMiame\n!Series_title = A study\n" + SAMPLE + "^PLATFORM = GPL1\n" + PLATFORM + SAMPLE,
    ],
    ids=["soft", "annot", "family"],
)
def test_a_platform_is_read_under_any_number_of_remarks(write, text):
    file = write(text, "GPL1.soft.gz")
    assert read_gene_map(file) == {"117_at": "TP53", "121_at": "MYC"}
    assert kind_of(file) == "gene_map"
