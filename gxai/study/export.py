"""A run's results as files for other tools."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import networkx as nx
import pandas as pd

from gxai.core.errors import InputError, known_names, some
from gxai.core.messages import track
from gxai.io.files import replacing
from gxai.io.workbook import write_workbook
from gxai.study.convert import to_anndata
from gxai.study.findings import N_PROTOTYPE_EDGES, group_stem, prototype_graph
from gxai.study.run import Run
from gxai.study.tables import GROUP, existing_tables

Writers = Iterator[tuple[str, Callable[[Path], object]]]

# Excel takes a million, but is slow long before.
_MOST_SHEET_ROWS = 100_000


def export(run: Run, out: Path | None, formats: Sequence[str] | None, force: bool) -> list[Path]:
    folder = run.path / "export" if out is None else out
    chosen = known_names("format", formats or list(_FORMATS), _FORMATS)
    files = [(folder / name, write) for each in chosen for name, write in _FORMATS[each](run)]
    if out is not None and not force and (taken := [path.name for path, _ in files if path.exists()]):
        raise InputError(f"{out} already holds {some(taken, 3)}. Choose another --out, or add --force.")
    for path, write in track(files, "Exporting"):
        with replacing(path) as temporary:
            write(temporary)
    return [path for path, _ in files]


def _h5ad(run: Run) -> Writers:
    yield "scores.h5ad", lambda path: to_anndata(run).write_h5ad(path)


def _rnk(run: Run) -> Writers:
    for group, genes in run.table("genes").groupby(GROUP, sort=False):
        write = partial(
            genes[["gene", "score"]].to_csv, sep="\t", header=False, index=False, lineterminator="\n"
        )
        yield f"rnk/{group_stem(run._study.classes, *group)}.rnk", write


def _graphml(run: Run) -> Writers:
    genes = run.table("genes").groupby(GROUP)
    for group, edges in run.table("edges").groupby(GROUP, sort=False):
        graph = prototype_graph(genes.get_group(group), edges.head(N_PROTOTYPE_EDGES))
        yield f"graphml/{group_stem(run._study.classes, *group)}.graphml", partial(nx.write_graphml, graph)


def _xlsx(run: Run) -> Writers:
    yield "results.xlsx", lambda path: write_workbook(path, _sheets(run))


def _sheets(run: Run) -> dict[str, pd.DataFrame]:
    remarks, sheets = [f"Results of gxai {run.manifest['versions']['gxai']}.", *run._warnings], {}
    for name in existing_tables(run.path):
        table = run.table(name)
        if len(table) > _MOST_SHEET_ROWS:
            groups = table.groupby(
                [each for each in (*GROUP, "dictionary", "concept") if each in table], sort=False
            )
            table = groups.head(count := max(1, _MOST_SHEET_ROWS // groups.ngroups))
            remarks.append(
                f"Sheet {name} has the first {count:,} rows of each group; tables/{name}.tsv has all."
            )
        if len(table):
            sheets[name] = table
    return {"about": pd.DataFrame({"about": remarks})} | sheets


_FORMATS = {"h5ad": _h5ad, "rnk": _rnk, "graphml": _graphml, "xlsx": _xlsx}
