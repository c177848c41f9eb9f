"""Correlations between genes, without ever holding a genes x genes matrix."""

import numpy as np
import torch

from gxai.core.memory import blocks
from gxai.core.messages import track


def profiles_of(values: torch.Tensor) -> torch.Tensor:
    """Genes x samples, scaled so that the product of two rows is their Pearson correlation."""
    profiles = values.T.clone(memory_format=torch.contiguous_format)
    profiles -= profiles.mean(dim=1, keepdim=True)
    return profiles.div_(profiles.norm(dim=1, keepdim=True).clamp(min=1e-12))


def pair_correlations(profiles: torch.Tensor, pairs: np.ndarray) -> torch.Tensor:
    """The correlation of each pair of genes."""
    ends = torch.from_numpy(pairs)
    result = torch.empty(len(pairs))
    for rows in blocks(len(pairs), 32 * profiles.shape[1]):  # small enough for the processor's cache
        first, second = (profiles.index_select(0, end) for end in ends[rows].T)
        result[rows] = first.mul_(second).sum(dim=1)
    return result


def strongest_pairs(profiles: torch.Tensor, n_neighbours: int) -> np.ndarray:
    """Each gene paired with those most correlated with it, positively or negatively."""
    n_genes = len(profiles)
    n_neighbours = min(n_neighbours, n_genes - 1)
    neighbours = torch.empty(n_genes, n_neighbours, dtype=torch.long)
    work = blocks(n_genes, n_genes // 2)
    for rows in track(work, "Finding co-expressed genes") if len(work) > 5 else work:
        strength = (profiles[rows] @ profiles.T).abs_()
        strength.diagonal(rows.start).fill_(-1)
        neighbours[rows] = strength.topk(n_neighbours, dim=1).indices
    return np.stack([np.repeat(np.arange(n_genes), n_neighbours), neighbours.numpy().ravel()], axis=1)
