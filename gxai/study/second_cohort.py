"""Reading another cohort, and a list of genes, under a run's gene names."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.study import Study
from gxai.core.dataset import Dataset, source_of
from gxai.core.genes import locate_genes
from gxai.io.dataset import read, read_unlabelled
from gxai.io.expression.gene_ids import symbols_of
from gxai.io.priors.gene_map import as_gene_map
from gxai.io.text.names import tidy
from gxai.io.text.rows import read_rows
from gxai.study.inputs import with_text_names


def read_cohort(study: Study, source: Any, gene_map: Any, **options: Any) -> Dataset:
    """The run's own gene map is tried too. A map may lead from either cohort's ids to the other's."""
    genes, maps = study.data.frame.columns, dict(source_of(study.data).gene_map or {}) | as_gene_map(gene_map)
    if isinstance(source, str | PathLike):
        is_labelled = any(options[name] for name in options if name not in ("scale", "layer", "samples_in"))
        if is_labelled or options["samples_in"]:
            source = read(source, **options)
        else:
            both = genes.union(pd.Index(symbols_of(genes, maps).dropna()))
            frame = read_unlabelled(
                source, genes=both, gene_map=maps, scale=options["scale"], layer=options["layer"]
            )
            source = Dataset(frame, scale=options["scale"])
    data = with_text_names(source if isinstance(source, Dataset) else Dataset(source, scale=options["scale"]))
    names = data.frame.columns.to_numpy(copy=True)
    found = locate_genes(genes, data.frame.columns)
    # Where several ids lead to one gene, as probes do, the most expressed stands for it.
    order = np.argsort(-data.frame.mean().fillna(0).to_numpy(), kind="stable")
    theirs = symbols_of(data.frame.columns, maps).fillna(pd.Series(names))[order].drop_duplicates()
    by_map = locate_genes(symbols_of(genes, maps).fillna(pd.Series(genes)), pd.Index(theirs))
    pairs = pd.Series(np.where(by_map >= 0, theirs.index[by_map], -1), genes)[found < 0]
    pairs = pairs[(pairs >= 0) & ~pairs.isin(found)].drop_duplicates()
    names[pairs] = pairs.index
    return replace(data, frame=data.frame.set_axis(names, axis=1))


def gene_list(study: Study, source: str | PathLike[str] | Iterable[str] | None) -> list[str] | None:
    """Every cell of a file counts, so a header or a column of notes does no harm."""
    if source is None:
        return None
    cells = (
        (cell for row in read_rows(source) for cell in row.cells)
        if isinstance(source, str | PathLike)
        else source
    )
    names = pd.Index([tidy(str(cell)) for cell in cells], dtype=object)
    return list(symbols_of(names, source_of(study.data).gene_map or {}).fillna(pd.Series(names)))
