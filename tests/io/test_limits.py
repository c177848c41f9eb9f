from types import SimpleNamespace

import anndata
import numpy as np
import pytest

from gxai.core.errors import InputError
from gxai.io.dataset import read
from gxai.io.kinds import kind_of
from gxai.io.priors.network import read_network
from gxai.io.text.rows import Row, peek

TABLE = "gene,S1,S2\nA,1,2\nB,3,4\nC,5,6\n"


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("text.limits.MOST_VALUES", 3, r"4 values \(2 x 2\)"),
        ("text.limits.MOST_IDS", 2, "3 rows or columns"),
        ("text.lines.MOST_TEXT_BYTES", 20, "bytes"),
        ("samples.labels.MOST_LABEL_CELLS", 3, "4 cells as a label table"),
    ],
)
def test_reading_stops_at_a_limit(write, monkeypatch, limit, value, message):
    monkeypatch.setattr(f"gxai.io.{limit}", value)
    with pytest.raises(InputError, match=f"too large: .*{message}, and gxai takes up to {value}"):
        read(write(TABLE), labels=write("sample,class\nS1,a\nS2,b\nS3,b\n", "labels.csv"))


def test_a_large_table_is_counted_before_it_is_read(write, monkeypatch):
    monkeypatch.setattr("gxai.io.expression.text_matrix._LARGE", 2)
    monkeypatch.setattr("gxai.io.text.limits.MOST_VALUES", 7)
    with pytest.raises(InputError, match=r"10 values \(5 x 2\)"):
        read(write(TABLE + "\n,,\nD,1,slip\nE,1,2\n", "table.csv.gz"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("table.gct", "#1.2\n15000\t60000\nName\tDescription\tS1\nA\ta\t1\n"),
        ("table.csv", TABLE),
        ("table.h5ad", None),
    ],
)
def test_a_legal_table_says_how_much_memory_it_needs(write, tmp_path, monkeypatch, name, text):
    def no_memory(*_):
        raise MemoryError

    if text is None:
        anndata.AnnData(np.ones((3, 2))).write_h5ad(tmp_path / name)
    monkeypatch.setattr("gxai.io.expression.text_matrix._LARGE", 2)
    monkeypatch.setattr("gxai.io.text.limits.np", SimpleNamespace(empty=no_memory, uint8=None))
    need = "15,000 x 60,000 values need 3.6 GB" if name.endswith("gct") else "3 x 2 values need"
    with pytest.raises(InputError, match=need):
        read(write(text, name) if text else tmp_path / name)


def test_reading_stops_in_an_endless_line(write, monkeypatch):
    monkeypatch.setattr("gxai.io.text.lines.MOST_LINE_CHARACTERS", 8)
    with pytest.raises(InputError, match="9 characters in one line"):
        read(write("1,2,3,4,5"))


def test_a_network_has_a_limit(write, monkeypatch):
    monkeypatch.setattr("gxai.io.text.limits.MOST_PRIOR_ROWS", 3)
    edges = "# made by hand\nsource,target\nA,B\n\nB,C\nC,D\n"
    assert len(read_network(write(edges))) == 3
    with pytest.raises(InputError, match=r"4 edges.*up to 3"):
        read_network(write(edges + "D,E\n"))
    with pytest.raises(InputError, match=r"4 edges.*up to 3"):
        read_network(write("A pp B C D E\n", "network.sif"))


def test_too_many_columns_are_refused_at_the_header(write, monkeypatch):
    monkeypatch.setattr("gxai.io.text.limits.MOST_IDS", 2)
    with pytest.raises(InputError, match="3 rows or columns"):
        kind_of(write("id,A,B,C\nS1,1,2,3\n"))


def test_few_rows_of_a_wide_table_are_held(monkeypatch):
    monkeypatch.setattr("gxai.io.text.rows._HEAD_CELLS", 55)
    head, rows = peek(Row(line, ["1"] * 10) for line in range(60))
    assert len(head) == 6 and [row.line for row in rows] == list(range(60))
