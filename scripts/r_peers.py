"""limma, edgeR and sva as peers. They need R with those packages, such as Debian's r-bioc-limma, -edger and -sva."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd


def limma(frame: pd.DataFrame, tested: pd.Series, way: str, blocks: pd.Series | None = None) -> pd.DataFrame:
    """For `~ blocks + tested`, on samples x genes. `way` is "log", "sva", or "counts" for TMM and limma-trend."""
    others = pd.get_dummies(pd.Series("all", frame.index) if blocks is None else blocks)
    with tempfile.TemporaryDirectory() as folder:
        others.assign(tested=tested).astype(float).to_csv(Path(folder, "design.csv"), index=False)
        frame.to_numpy(np.float64).ravel().tofile(Path(folder, "values.bin"))
        command = ["Rscript", Path(__file__).with_name("limma.R"), folder, way]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return pd.read_csv(Path(folder, "result.csv")).set_axis(frame.columns)
