"""Builds the link graph as sparse matrices, and computes PageRank on it."""

from collections.abc import Generator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from crawladmin.search.links.batches import LinkBatch
from crawladmin.search.links.graph import Array, Graph
from crawladmin.search.links.nodes import Nodes
from crawladmin.search.links.partitions import DiskPartitions, pairs, rank_in_group

DAMPING = 0.85
TOLERANCE = 1e-5
MAX_ROUNDS = 100
_LOW = 0xFFFFFFFF


class Edges:
    def __init__(self, nodes: Nodes, folder: Path, pages: int) -> None:
        self._nodes = nodes
        self._partitions = DiskPartitions(folder, "edges", len(nodes), pages)
        self._links, self._outward_links, self._linking_sites = np.zeros((3, len(nodes)), np.int32)

    def add(self, batch: LinkBatch) -> None:
        nodes = self._nodes
        edges = np.sort(pairs(batch.sources, nodes.canonical[batch.targets]))
        edges = edges[np.diff(edges, prepend=-1) != 0]
        sources, targets = (edges >> 32).astype(np.int32), (edges & _LOW).astype(np.int32)
        is_to_other = nodes.canonical[sources] != targets
        sources, targets = sources[is_to_other], targets[is_to_other]
        _increment(self._links, sources)
        _increment(self._outward_links, sources[nodes.sites[sources] != nodes.sites[targets]])
        self._partitions.add(targets, sources)

    def graph(self) -> Generator[None, None, Graph]:
        nodes = self._nodes
        inner, outer = _Rows(len(nodes)), _Rows(len(nodes))
        for targets, sources in self._partitions.drain():
            is_outer = nodes.sites[sources] != nodes.sites[targets]
            edges = np.sort(pairs(targets[~is_outer], sources[~is_outer]))
            inner.add(edges >> 32, edges & _LOW, np.ones(len(edges)))
            self._add_outer(outer, targets[is_outer], sources[is_outer])
            yield
        own, other = inner.matrix(), outer.matrix()
        ranks = yield from pagerank([own, other], self._links, nodes.table["is_page"])
        return Graph(
            keys=nodes.keys,
            url_ids=nodes.table["url_id"],
            canonical=nodes.canonical,
            sites=nodes.sites,
            restrictions=nodes.table["restriction"],
            ranks=ranks,
            linking_sites=self._linking_sites,
            outward_links=self._outward_links,
            inner_starts=own.indptr,
            inner_sources=own.indices,
            outer_starts=other.indptr,
            outer_sources=other.indices,
        )

    def _add_outer(self, rows: _Rows, targets: Array, sources: Array) -> None:
        """All the links from one site to a page together weigh as much as one."""
        voters = pairs(targets, self._nodes.sites[sources])
        distinct, voter_of, repeats = np.unique(voters, return_inverse=True, return_counts=True)
        _increment(self._linking_sites, distinct >> 32)
        # Each site's first link comes first, since a query reads only the start of a long row.
        order = np.argsort(pairs(targets, rank_in_group(voters)), kind="stable")
        rows.add(targets[order], sources[order], 1 / repeats[voter_of][order])


class _Rows:
    """A sparse matrix with a row for each target, filled in the order of its rows."""

    def __init__(self, size: int) -> None:
        self._lengths = np.zeros(size, np.int32)
        self._sources = [np.empty(0, np.int32)]
        self._weights = [np.empty(0, np.float32)]

    def add(self, targets: Array, sources: Array, weights: Array) -> None:
        _increment(self._lengths, targets)
        self._sources.append(sources.astype(np.int32))
        self._weights.append(weights.astype(np.float32))

    def matrix(self) -> sparse.csr_array:
        starts = np.concatenate([[0], np.cumsum(self._lengths)])
        starts = starts.astype(np.int32) if starts[-1] < 2**31 else starts
        return sparse.csr_array(
            (_joined(self._weights), _joined(self._sources), starts), (len(starts) - 1,) * 2
        )


def _joined(parts: list[Array]) -> Array:
    """Concatenates and frees the parts, which are as large as the whole."""
    whole = np.concatenate(parts)
    parts.clear()
    return whole


def _increment(counts: Array, nodes: Array) -> None:
    np.add.at(counts, nodes, np.int32(1))


def pagerank(
    inward: Sequence[sparse.csr_array], links: Array, is_page: Array
) -> Generator[None, None, Array]:
    """PageRank by power iteration, scaled so that the average page has 1.

    The matrices add up to the weight, at most 1, of the link from each column to each row; `links` has each
    column's number of links. Dangling rank teleports to any page, never to an unfetched URL.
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
