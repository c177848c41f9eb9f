"""What the measurement scripts share: arguments, resuming and printing."""

import argparse
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gxai.io.files import replacing

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="a tiny size, to check that the script works")
    parser.add_argument("--out", type=Path, help="where results are kept; finished parts are not repeated")
    return parser


def results_folder(arguments: argparse.Namespace) -> Path:
    """Quick results are kept apart, so that a full measurement never resumes from them."""
    folder = arguments.out or Path("results") / Path(sys.argv[0]).stem
    return folder / "quick" if arguments.quick else folder


def resumed(folder: Path, keys: Mapping[str, Any], compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The table that `compute` gives, with the keys as columns. It is computed once, then read back."""
    path = folder / "parts" / ("_".join(map(str, keys.values())) + ".tsv")
    if not path.exists():
        print("Measuring", *keys.values(), file=sys.stderr, flush=True)
        table = compute()
        with replacing(path) as temporary:
            table.to_csv(temporary, sep="\t", index=False)
    return pd.read_csv(path, sep="\t").assign(**keys)


def print_table(title: str, table: pd.DataFrame, decimals: int = 1) -> None:
    """As Markdown, ready for the docs."""

    def line(cells: Any) -> str:
        texts = ("" if pd.isna(c) else f"{c:.{decimals}f}" if isinstance(c, float) else str(c) for c in cells)
        return "| " + " | ".join(texts) + " |"

    table = table.reset_index()
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    print(f"\n{title}\n", *map(line, rows), sep="\n")
