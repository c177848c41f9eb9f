"""Placing a small network's labels so that none overlaps another. All lengths are in points."""

import networkx as nx
import numpy as np

HEIGHT = 15.0
_GAP, _EDGE_LENGTH = 9.0, 52.0


def place(graph: nx.Graph, widths: dict[str, float], room: float) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each label's centre, and the size of the whole. Components are set in rows, as far as `room` allows."""
    centres: dict[str, np.ndarray] = {}
    corner, size = np.zeros((2, 2))
    order = {node: at for at, node in enumerate(graph)}
    for component in sorted(nx.connected_components(graph), key=len, reverse=True):
        nodes = sorted(component, key=order.__getitem__)
        boxes = np.array([(widths[node] + _GAP, HEIGHT + _GAP) for node in nodes])
        points = _apart(_drawn(graph, nodes), boxes)
        points -= (points - boxes / 2).min(axis=0)
        extent = (points + boxes / 2).max(axis=0)
        if corner[0] and corner[0] + extent[0] > room:
            corner = np.array([0, size[1]])
        centres |= dict(zip(nodes, points + corner, strict=True))
        size = np.maximum(size, corner + extent)
        corner = corner + np.array([extent[0], 0])
    return centres, size


def _drawn(graph: nx.Graph, nodes: list[str]) -> np.ndarray:
    if len(nodes) == 2:
        return np.array([[0, 0], [0, 0.75 * _EDGE_LENGTH]])
    part = nx.relabel_nodes(graph.subgraph(nodes), {node: at for at, node in enumerate(nodes)})
    part = nx.compose(nx.empty_graph(len(nodes)), part)  # in a fixed order, so that the drawing repeats
    points = np.array(list(nx.kamada_kawai_layout(part, weight=None).values()))
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # the long side lies flat
    typical = np.median([np.linalg.norm(points[first] - points[second]) for first, second in part.edges])
    return points * _EDGE_LENGTH / typical * [1.2, 0.85]


def _apart(points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Overlapping boxes push each other the shorter way, and the drawing grows until none do."""
    reach, points = (boxes[:, None] + boxes) / 2, points + np.arange(len(points))[:, None] * 1e-3
    while True:
        for _ in range(20):
            between = points[:, None] - points
            depth = reach - np.abs(between)
            overlap = (depth > 0).all(axis=2) & ~np.eye(len(points), dtype=bool)
            if not overlap.any():
                return points
            along = depth == depth.min(axis=2, keepdims=True)
            points = points + (np.sign(between) * (depth + 1) / 2 * along * overlap[..., None]).sum(axis=1)
        points = points * 1.1
