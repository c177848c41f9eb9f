"""limma, edgeR and sva as peers. They need R with those packages, such as Debian's r-bioc-limma, -edger and -sva."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse


def limma(frame: pd.DataFrame, tested: pd.Series, way: str, blocks: pd.Series | None = None) -> pd.DataFrame:
    """For `~ blocks + tested`, on samples x genes; `blocks` may be the other columns. `way` is "log", "sva", "voom", or "counts" for TMM and limma-trend."""
    return _in_r("limma.R", way, frame, tested, blocks).set_axis(frame.columns)


def camera(
    frame: pd.DataFrame,
    tested: pd.Series,
    sets: sparse.csr_array,
    correlation: str,
    blocks: pd.Series | None = None,
) -> pd.DataFrame:
    """For sets x genes. The genes' correlation is "0.01", as by default, or "NA" to estimate it."""
    lines = (" ".join(map(str, genes + 1)) + "\n" for genes in np.split(sets.indices, sets.indptr[1:-1]))
    return _in_r("camera.R", correlation, frame, tested, blocks, "".join(lines))


def _in_r(
    script: str, option: str, frame: pd.DataFrame, tested: pd.Series, blocks: pd.Series | None, sets: str = ""
) -> pd.DataFrame:
    others = (
        blocks
        if isinstance(blocks, pd.DataFrame)
        else pd.get_dummies(pd.Series("all", frame.index) if blocks is None else blocks)
    )
    with tempfile.TemporaryDirectory() as folder:
        others.assign(tested=tested).astype(float).to_csv(Path(folder, "design.csv"), index=False)
        frame.to_numpy(np.float64).ravel().tofile(Path(folder, "values.bin"))
        Path(folder, "sets.txt").write_text(sets)
        command = ["Rscript", Path(__file__).with_name(script), folder, option]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return pd.read_csv(Path(folder, "result.csv"))
