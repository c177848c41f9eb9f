"""A run's results as files for other tools."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gxai.analysis.tables import EVIDENCE, GROUP
from gxai.core.errors import InputError, known_names, some
from gxai.core.messages import track
from gxai.io.files import file_names, replacing, write_h5ad
from gxai.io.safe_names import distinct
from gxai.store.convert import to_anndata
from gxai.store.draft import changing
from gxai.store.saved import Saved
from gxai.store.tables import group_stem, prototype_graph, prototype_graphs, write_graphml

Writers = Iterator[tuple[str, Callable[[Path], object]]]

# Excel takes a million, but is slow long before.
_MOST_SHEET_ROWS = 100_000


def export(saved: Saved, out: Path, formats: Sequence[str] | None, force: bool) -> list[Path]:
    chosen = known_names("format", formats or list(_FORMATS), _FORMATS)
    files = dict(file for name in chosen for file in _FORMATS[name](saved))
    if inputs := [out / name for name in files if saved.has_input(out / name)]:
        raise InputError(
            f"{inputs[0]} is an input of the run, so it is never replaced. Choose another --out."
        )
    if not force and (taken := [Path(name).name for name in files if (out / name).exists()]):
        raise InputError(f"{out} already holds {some(taken, 3)}. Choose another --out, or add --force.")
    with ExitStack() as written:  # no file takes its place before all are written
        for name, write in track(list(files.items()), "Exporting"):
            write(written.enter_context(replacing(out / name)))
    return [out / name for name in files]


def export_into_run(folder: Path, formats: Sequence[str] | None) -> list[Path]:
    with changing(folder) as draft:
        paths = export(draft.saved, out := draft.path("export"), formats, force=True)
        # What an earlier export wrote beside these, such as a subtype that is no more, is out of date.
        draft.stale += {f"export/{path.parent.name}/*" for path in paths if path.parent != out}
    return [folder / "export" / path.relative_to(out) for path in paths]


def _h5ad(saved: Saved) -> Writers:
    yield "scores.h5ad", lambda path: write_h5ad(path, to_anndata(saved))


def _rnk(saved: Saved) -> Writers:
    tests = saved.table("differences").dropna(subset="t")
    for name, stem in file_names(saved.table("comparisons")["class"].tolist()).items():
        genes = tests[tests["class"] == name].sort_values("t", ascending=False)
        yield f"rnk/{EVIDENCE}.{stem}.rnk", _ranked_list(genes[["gene", "t"]])
    for group, genes in saved.table("genes").groupby(GROUP, sort=False):
        stem = group_stem(saved.analysis.problem.names, *group)
        yield f"rnk/{stem}.rnk", _ranked_list(genes[["gene", "score"]])


def _ranked_list(rows: pd.DataFrame) -> Callable[[Path], object]:
    return partial(rows.to_csv, sep="\t", header=False, index=False, lineterminator="\n")


def _graphml(saved: Saved) -> Writers:
    for name, stem in file_names(saved.table("comparisons")["class"].tolist()).items():
        genes, links = (each[each["class"] == name] for each in map(saved.table, ("modules", "module_links")))
        genes = genes[genes["model"] == EVIDENCE]
        if len(links := links[links["target"].isin(genes["gene"])]):
            yield f"graphml/{EVIDENCE}.{stem}.graphml", partial(write_graphml, prototype_graph(genes, links))
    if not saved.has_models:
        return
    problem = saved.analysis.problem
    for group, graph in prototype_graphs(saved.tables, set(problem.settings.methods)):
        yield f"graphml/{group_stem(problem.names, *group)}.graphml", partial(write_graphml, graph)


def _gmt(saved: Saved) -> Writers:
    for (model, method), rows in saved.tables["modules"].groupby(GROUP[:2], sort=False):
        modules = list(rows.groupby(["class", "module", "name"], sort=False)["gene"])
        names = distinct(("{} {}".format(*key) for key, _ in modules), _gmt_cell)
        lines = ([name, key[2], *genes] for name, (key, genes) in zip(names, modules, strict=True))
        text = "".join("\t".join(map(_gmt_cell, line)) + "\n" for line in lines)
        yield f"modules/{model}.{method}.gmt", partial(Path.write_text, data=text, encoding="utf-8")


def _gmt_cell(text: str) -> str:
    return " ".join(text.split())


def _xlsx(saved: Saved) -> Writers:
    from gxai.io.workbook import write_workbook  # openpyxl is slow to import

    yield "results.xlsx", lambda path: write_workbook(path, _sheets(saved))


def _sheets(saved: Saved) -> dict[str, pd.DataFrame]:
    remarks, sheets = [f"Results of gxai {saved.manifest['versions']['gxai']}.", *saved.warnings], {}
    for name, table in saved.tables.items():
        if len(table) > _MOST_SHEET_ROWS:
            if name == "differences":
                table = table.iloc[np.lexsort([table["t_rank"], pd.factorize(table["class"])[0]])]
            keys = [each for each in (*GROUP, "dictionary", "concept") if each in table]
            groups = table.groupby(keys or (lambda _: 0), sort=False)
            table = groups.head(count := max(1, _MOST_SHEET_ROWS // groups.ngroups))
            remarks.append(
                f"Sheet {name} has the first {count:,} rows of each group; tables/{name}.tsv has all."
            )
        if len(table):
            sheets[name] = table
    return {"about": pd.DataFrame({"about": remarks})} | sheets


_FORMATS = {"h5ad": _h5ad, "rnk": _rnk, "graphml": _graphml, "gmt": _gmt, "xlsx": _xlsx}
