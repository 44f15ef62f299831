"""PageRank, by power iteration on sparse matrices."""

from collections.abc import Generator, Sequence

import numpy as np
from scipy import sparse

from crawladmin.search.links.graph import Array

DAMPING = 0.85
TOLERANCE = 1e-5
MAX_ROUNDS = 100


def pagerank(
    inward: Sequence[sparse.csr_array], links: Array, is_page: Array
) -> Generator[None, None, Array]:
    """Ranks on a scale where the average page has 1.

    The matrices add up to the weight, at most 1, of the link from each column to each row; `links` has each
    column's number of links. Rank that no link carries away jumps to any page, never to an unfetched URL.
    """
    pages = np.count_nonzero(is_page)
    jump = (is_page / max(pages, 1)).astype(np.float32)
    share = (DAMPING / np.maximum(links, 1)).astype(np.float32)
    ranks = jump
    for _ in range(MAX_ROUNDS):
        passed = ranks * share
        following = np.add.reduce([matrix @ passed for matrix in inward])
        following += jump * (1 - following.sum())
        change, ranks = np.abs(following - ranks).sum(), following
        if change < TOLERANCE:
            break
        yield
    return ranks / ranks[is_page].mean() if pages else ranks
