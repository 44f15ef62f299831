"""Splits a small weighted graph into communities, by greedy modularity."""

import numpy as np

from crawladmin.search.links.graph import Array

# Below 1, so that one loosely knit subject is not split in two.
RESOLUTION = 0.6


def cluster(affinity: Array) -> Array:
    """A label for each node of the symmetric matrix. A node with no ties has -1."""
    labels = np.full(len(affinity), -1)
    tied = np.flatnonzero(affinity.any(axis=1))
    if not len(tied):
        return labels
    ties = affinity[np.ix_(tied, tied)] / affinity.sum()
    gains = ties - RESOLUTION * np.outer(ties.sum(axis=0), ties.sum(axis=0))
    np.fill_diagonal(gains, -np.inf)
    groups = np.arange(len(tied))
    while True:
        kept, merged = divmod(int(gains.argmax()), len(tied))
        if gains[kept, merged] <= 0:
            break
        gains[kept] = gains[:, kept] = gains[kept] + gains[merged]
        gains[merged] = gains[:, merged] = -np.inf
        groups[groups == merged] = kept
    labels[tied] = groups
    return labels
