"""Networks in GraphML."""

from xml.etree.ElementTree import ParseError, fromstring

import pandas as pd

from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.io.priors.directions import note_graph_directions
from gxai.io.priors.edge_list import WEIGHT
from gxai.io.text.lines import FilePath, read_lines
from gxai.io.text.names import name_key, name_test, tidy

# igraph and Cytoscape number their nodes, and keep the gene in one of these.
_NAME_KEYS = ("symbol", "genesymbol", "displayname", "name", "sharedname", "label")


def read_graphml(path: FilePath) -> pd.DataFrame:
    import networkx as nx

    try:
        text = "".join(read_lines(path)).lstrip()
        graph, root = nx.parse_graphml(text), fromstring(text)
        for tag, needed in (("node", ["id"]), ("edge", ["source", "target"])):
            if not all(each.get(name) for each in root.iterfind(f".//{{*}}{tag}") for name in needed):
                raise ValueError(f"every {tag} needs its {' and '.join(needed)}")
    except (ParseError, nx.NetworkXError, KeyError, ValueError) as error:
        raise InputError(f"{path} is not valid GraphML ({error}). Export it again.") from None
    nodes = pd.DataFrame([data for _, data in graph.nodes(data=True)], list(graph))
    full = {name_key(str(name)): name for name in nodes if nodes[name].notna().all()}
    key = next((full[each] for each in _NAME_KEYS if each in full), None)
    names = {node: tidy(str(node if key is None else data[key])) for node, data in graph.nodes(data=True)}
    links = list(graph.edges(data=True))
    edges = pd.DataFrame([(names[a], names[b]) for a, b, _ in links], columns=["source", "target"])
    columns = pd.DataFrame([data for *_, data in links])
    weight = next((name for name in columns if name_test(WEIGHT)(name.split("::")[-1])), None)
    edges["weight"] = 1.0 if weight is None else pd.to_numeric(columns[weight], errors="coerce").astype(float)
    if edges["weight"].hasnans:
        raise InputError(f"Some edges of {path} have no number as their {weight!r}. Give every edge one.")
    weighted = f"weights from {weight!r}" if weight else "no weights"
    note(f"Genes in {path} are named by {key or 'id'!r}, with {weighted}.")
    note_graph_directions(graph)
    return edges
