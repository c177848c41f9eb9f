"""The public cohorts and gene sets that `gxai fetch` knows."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, known_names
from gxai.core.messages import note
from gxai.io.dataset import read
from gxai.io.download import cache_folder, download
from gxai.io.files import replacing

_XENA = "https://gdc-hub.s3.us-east-1.amazonaws.com/download/"
_HALLMARK = "https://data.broadinstitute.org/gsea-msigdb/msigdb/release/7.5.1/h.all.v7.5.1.symbols.gmt"
_REACTOME = "https://reactome.org/download/current/ReactomePathways.gmt.zip"
_GENE_TABLES = {
    "hgnc": "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt",
    "orthologues": "https://storage.googleapis.com/public-download-files/hcop/human_mouse_hcop_fifteen_column.txt.gz",
}
_TCGA_CREDIT = (
    "Data from the TCGA Research Network (https://www.cancer.gov/tcga), through the NCI Genomic Data Commons "
    "and UCSC Xena. Gene names from GENCODE."
)
CREDITS = {
    "tcga-brca": _TCGA_CREDIT,
    "tcga-kirc": _TCGA_CREDIT,
    "hallmark": "MSigDB Hallmark 7.5.1, CC BY 4.0: Broad Institute, MIT and the Regents of the University of California.",
    "reactome": "Reactome (https://reactome.org), CC0.",
    "hgnc": "HUGO Gene Nomenclature Committee (https://www.genenames.org), CC0.",
    "orthologues": "Human and mouse orthologues from HGNC's HCOP (https://www.genenames.org/tools/hcop).",
}
_TISSUES = {"01": "tumour", "11": "normal"}


def fetch(name: str, mirror: str | None = None) -> dict[str, Any]:
    """The files by role, their credit, and the arguments of `gxai run` that use them."""
    known_names("source", name, CREDITS)
    if name.startswith("tcga"):
        files = _cohort(name, mirror)
        arguments = [files["expression"], "--labels", files["labels"], "--gene-map", files["gene_map"]]
        arguments += ["--label-column", "tissue", "--group-column", "patient", "--reference", "normal"]
    elif name in _GENE_TABLES:
        files = {"gene_map": str(download(_GENE_TABLES[name], mirror))}
        arguments = ["--gene-map" if name == "hgnc" else "--id-map", files["gene_map"]]
    else:
        path = download(_HALLMARK, mirror) if name == "hallmark" else _unzipped(download(_REACTOME, mirror))
        files, arguments = {"gene_sets": str(path)}, ["--gene-sets", str(path)]
    return {"name": name, "files": files, "credit": CREDITS[name], "arguments": arguments}


def _unzipped(path: Path) -> Path:
    with zipfile.ZipFile(path) as archive, replacing(cache_folder() / path.stem) as temporary:
        names = [name for name in archive.namelist() if name.endswith(".gmt")]
        if not names:
            raise InputError(f"{path} holds no GMT file. Delete it, and fetch from another --mirror.")
        temporary.write_bytes(archive.read(names[0]))
    return cache_folder() / path.stem


def _cohort(name: str, mirror: str | None) -> dict[str, str]:
    expression, labels = (cache_folder() / name / each for each in ("counts.h5ad", "samples.tsv"))
    gene_map = download(f"{_XENA}gencode.v36.annotation.gtf.gene.probemap", mirror)
    if not (expression.exists() and labels.exists()):
        _prepare(download(f"{_XENA}{name.upper()}.star_counts.tsv.gz", mirror), expression, labels)
    return {"expression": str(expression), "labels": str(labels), "gene_map": str(gene_map)}


def _prepare(source: Path, expression: Path, labels: Path) -> None:
    """Xena stores log2(count + 1), which hides the depth of sequencing, so the counts are restored."""
    import anndata

    frame = read(source).frame
    tissue = pd.Series(frame.index.str[13:15], frame.index).map(_TISSUES).dropna()
    if tissue.nunique() < 2:
        raise InputError(
            f"{source} lacks TCGA barcodes of tumours or of normal tissue. Delete it, and fetch again."
        )
    note(f"Kept {len(tissue):,} of {len(frame):,} samples: primary tumours and normal tissue.")
    counts = np.rint(np.exp2(frame.loc[tissue.index].to_numpy()) - 1)
    samples = pd.DataFrame({"patient": tissue.index.str[:12], "tissue": tissue})
    with replacing(expression) as path:
        anndata.AnnData(counts, obs=samples.copy(), var=pd.DataFrame(index=frame.columns)).write_h5ad(path)
    with replacing(labels) as path:
        samples.to_csv(path, sep="\t", index_label="sample")
