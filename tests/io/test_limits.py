import pytest

from gxai.core.errors import InputError
from gxai.io.dataset import read

TABLE = "gene,S1,S2\nA,1,2\nB,3,4\nC,5,6\n"


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("text.limits.MOST_VALUES", 3, r"4 values \(2 x 2\)"),
        ("text.limits.MOST_IDS", 2, "3 rows or columns"),
        ("text.lines.MOST_LINE_CHARACTERS", 8, "9 characters in one line"),
        ("text.lines.MOST_TEXT_BYTES", 20, "bytes"),
        ("samples.labels.MOST_LABEL_CELLS", 3, "4 cells as a label table"),
    ],
)
def test_reading_stops_at_a_limit(write, monkeypatch, limit, value, message):
    monkeypatch.setattr(f"gxai.io.{limit}", value)
    with pytest.raises(InputError, match=f"too large: .*{message}, and gxai takes up to {value}"):
        read(write(TABLE), labels=write("sample,class\nS1,a\nS2,b\nS3,b\n", "labels.csv"))
