"""Placing a small network's labels so that none overlaps another. All lengths are in points."""

import networkx as nx
import numpy as np

HEIGHT = 15.0
_GAP, _EDGE_LENGTH = 7.0, 46.0


def place(graph: nx.Graph, widths: dict[str, float], room: float) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each label's centre, and the size of the whole. It is no wider than `room`, so no label need shrink."""
    centres: dict[str, np.ndarray] = {}
    corner, size = np.zeros((2, 2))
    order = {node: at for at, node in enumerate(graph)}
    for component in sorted(nx.connected_components(graph), key=len, reverse=True):
        nodes = sorted(component, key=order.__getitem__)
        boxes = np.array([(widths[node] + _GAP, HEIGHT + _GAP) for node in nodes])
        points = _apart(_drawn(graph, nodes), boxes)
        points = _narrowed(points - (points - boxes / 2).min(axis=0), boxes, room)
        extent = (points + boxes / 2).max(axis=0)
        if corner[0] and corner[0] + extent[0] > room:
            corner = np.array([0, size[1]])
        centres |= dict(zip(nodes, points + corner, strict=True))
        size = np.maximum(size, corner + extent)
        corner = corner + np.array([extent[0], 0])
    return centres, size


def _drawn(graph: nx.Graph, nodes: list[str]) -> np.ndarray:
    if len(nodes) <= 2:
        return np.array([[0, 0], [0, 0.75 * _EDGE_LENGTH]])[: len(nodes)]
    part = nx.relabel_nodes(graph.subgraph(nodes), {node: at for at, node in enumerate(nodes)})
    part = nx.compose(nx.empty_graph(len(nodes)), part)  # in a fixed order, so that the drawing repeats
    points = np.array(list(nx.kamada_kawai_layout(part, weight=None).values()))
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # the long side lies flat
    typical = np.median([np.linalg.norm(points[first] - points[second]) for first, second in part.edges])
    return points * _EDGE_LENGTH / typical * [1.2, 0.85]


def _narrowed(points: np.ndarray, boxes: np.ndarray, room: float) -> np.ndarray:
    """Squeezed sideways, with each box moved down until it is clear of those above."""
    spans, width = points[:, 0] - boxes[:, 0] / 2, (points + boxes / 2)[:, 0].max()
    if width <= room or len(points) == 1:
        return points
    points, reach = points.copy(), (boxes[:, None] + boxes) / 2
    points[:, 0] = boxes[:, 0] / 2 + spans * (room - boxes[:, 0]).clip(0) / (width - boxes[:, 0]).clip(1)
    order = np.argsort(points[:, 1], kind="stable")
    for count, at in enumerate(order):
        above = order[:count]
        above = above[np.abs(points[above, 0] - points[at, 0]) < reach[at, above, 0]]
        points[at, 1] = (points[above, 1] + reach[at, above, 1]).max(initial=points[at, 1])
    return points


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
