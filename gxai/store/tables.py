"""The result tables as tab-separated files, and their best edges as GraphML."""

from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from gxai.analysis.tables import COLUMNS, CONCEPT_TABLES, GROUP, OPTIONAL, joining_best
from gxai.io.files import file_names
from gxai.io.safe_names import distinct, xml_text

N_PROTOTYPE_EDGES = 1_000
# Not in tables/, where saving it from a spreadsheet would damage the run.
SIGNATURE_WORKBOOK = "export/signature.xlsx"
MADE_BY = dict.fromkeys(["controls", "covariates", "checks", "removal"], "validate")
MADE_BY |= dict.fromkeys(CONCEPT_TABLES, "concepts") | {"interactions": "interactions", "embedding": "report"}
MADE_BY |= dict.fromkeys(["signature", "signature_sizes", "signature_reference"], "signature")
MADE_BY |= dict.fromkeys(
    ["cohort_predictions", "cohort_performance", "cohort_genes", "cohort_differences", "replication"], "apply"
)
# Read as text whatever they hold: a class may be called 1, and a gene NA.
_NAMES = {
    "class",
    "sample",
    "label",
    "predicted",
    "gene",
    "source",
    "target",
    "pathway",
    "regulator",
    "covariate",
    "meaning",
    "group",
    "alias",
}
_NAMES |= {"first", "second", "concept", "name", "top_samples", "leading_genes", "family"}
_NAMES |= {
    "cohort",
    "stand_ins",
    "scaling",
    "doubts",
    "fault",
    "copy_of",
    "looks_like",
    "values",
    "link",
    "library_sizes",
    "shared_with",
}
_OTHERS = {"model", "method", "dictionary", "split", "unit", "scope", "metric", "direction", "options"}
_OTHERS |= {"control", "against", "space", "subtype", "module", "stands_alone"}
_OTHERS |= {"size", "rank", "t_rank", "fold", "chosen", "unfamiliar", "replicates", "refitted"}


def write_table(path: Path, table: pd.DataFrame) -> None:
    columns = [*COLUMNS[path.stem], *(each for each in OPTIONAL.get(path.stem, []) if each in table)]
    table = table[columns]
    # A carriage return in a name is quoted only if lines end with one.
    has_return = any("\r" in "".join(map(str, set(table[each].tolist()))) for each in _NAMES & set(table))
    numbers = {name: _as_text(column) for name, column in table.select_dtypes("floating").items()}
    table.assign(**numbers).to_csv(path, sep="\t", index=False, lineterminator="\r\n" if has_return else "\n")


def _as_text(numbers: pd.Series) -> pd.Series:
    """Each distinct value is formatted once, which halves the time of pandas's `float_format`."""
    places, values = pd.factorize(numbers)
    return pd.Series(
        np.array([*map("{:.7g}".format, values.tolist()), ""], object)[places], numbers.index, object
    )


def read_table(name: str, content: bytes) -> pd.DataFrame:
    """A column that the file lacks is empty."""
    columns = [each for each in COLUMNS[name] + OPTIONAL.get(name, []) if each not in _NAMES]
    # Measures stay fractions even in a table where all happen to be 0 or 1.
    measures = [each for each in columns if each not in _OTHERS and not each.startswith("n_")]
    types = dict.fromkeys(_NAMES, str) | dict.fromkeys(measures, float) | {"stands_alone": "boolean"}
    blank = {column: [""] for column in columns}
    table = pd.read_csv(BytesIO(content), sep="\t", dtype=types, keep_default_na=False, na_values=blank)
    for column in COLUMNS[name]:
        if column not in table:
            table[column] = "" if column in _NAMES else float("nan")
    return table


def group_stem(classes: list[str], model: str, method: str, label: str, subtype: int) -> str:
    """A safe file name for one class's or subtype's results."""
    stem = f"{model}.{method}.{file_names(classes)[label]}"
    return f"{stem}.{subtype}" if subtype else stem


def prototype_graph(genes: pd.DataFrame, edges: pd.DataFrame) -> nx.Graph:
    """The edges and their genes, with their filled columns as attributes."""
    genes, edges = (each.drop(columns=GROUP, errors="ignore").dropna(axis=1) for each in (genes, edges))
    graph = nx.from_pandas_edgelist(edges, edge_attr=True)
    nx.set_node_attributes(graph, genes.set_index("gene").loc[list(graph)].to_dict("index"))
    return graph


def write_graphml(graph: nx.Graph, path: Path) -> None:
    nx.write_graphml(
        nx.relabel_nodes(graph, dict(zip(graph, distinct(graph, xml_text), strict=True))),
        path,
        prettyprint=False,
    )


def prototype_graphs(
    tables: Mapping[str, pd.DataFrame], methods: set[str]
) -> Iterator[tuple[tuple, nx.Graph]]:
    genes = tables["genes"].groupby(GROUP)
    for group, edges in tables["edges"].query("method in @methods").groupby(GROUP, sort=False):
        own = genes.get_group(group)
        graph = prototype_graph(own, joining_best(own, edges, N_PROTOTYPE_EDGES))
        modules = tables["modules"][(tables["modules"][GROUP[:3]] == list(group[:3])).all(axis=1)]
        nx.set_node_attributes(graph, modules.set_index("gene")["module"].to_dict(), "module")
        yield group, graph
