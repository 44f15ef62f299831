"""The link graph as queries read it: arrays on disk, with an item for each node."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from crawladmin.search.index import storage
from crawladmin.search.links.schedule import intact_manifest

Array = np.ndarray


@dataclass(frozen=True, slots=True)
class Graph:
    keys: Array  # ascending, so that a URL's node is found by bisection
    url_ids: Array
    canonical: Array  # the node that links to this one count for
    sites: Array  # a number for each registered domain
    restrictions: Array
    ranks: Array  # PageRank, where the average fetched page has 1
    linking_sites: Array
    outward_links: Array  # how many of its links lead to other sites
    # The nodes that link to each node, from its own site and from others, as compressed sparse rows.
    inner_starts: Array
    inner_sources: Array
    outer_starts: Array
    outer_sources: Array

    @classmethod
    def load(cls, folder: Path) -> Graph:
        return cls(*(np.asarray(np.load(folder / f"{each.name}.npy", mmap_mode="r")) for each in fields(cls)))

    def save(self, folder: Path) -> None:
        for each in fields(self):
            np.save(folder / f"{each.name}.npy", getattr(self, each.name))

    def nodes_of(self, keys: list[int]) -> Array:
        return positions(self.keys, np.array(keys, np.int64))

    def citing(self, node: int) -> Array:
        """Returns the pages of other sites that link to the node."""
        return self.outer_sources[self.outer_starts[node] : self.outer_starts[node + 1]]

    def keys_linking_to(self, key: int, withheld: int) -> Array:
        """Returns nothing for a withheld URL, since the answer would tell that the crawl has it."""
        (node,) = self.nodes_of([key])
        if node < 0 or self.restrictions[node] & withheld:
            return self.keys[:0]
        node = self.canonical[node]
        own = self.inner_sources[self.inner_starts[node] : self.inner_starts[node + 1]]
        return self.keys[np.concatenate([self.citing(node), own])]


def positions(ascending: Array, wanted: Array) -> Array:
    """Returns the index of each wanted value, or -1, by binary search."""
    if not len(ascending):
        return np.full(len(wanted), -1)
    found = np.searchsorted(ascending, wanted).clip(max=len(ascending) - 1)
    return np.where(ascending[found] == wanted, found, -1)


def rank_finder(crawl_id: int) -> Callable[[list[int]], dict[int, float]]:
    """Returns a look-up of PageRank by URL id, for scheduling revisits. It leaves out unknown URLs."""
    if (manifest := intact_manifest(crawl_id)) is None:
        return lambda url_ids: {}
    try:
        graph = Graph.load(storage.folder_of(crawl_id) / manifest["folder"])
    except FileNotFoundError:  # a newer analysis has just replaced it
        return rank_finder(crawl_id)
    order = np.argsort(graph.url_ids)
    ascending = graph.url_ids[order]

    def ranks_of(url_ids: list[int]) -> dict[int, float]:
        found = zip(url_ids, positions(ascending, np.array(url_ids)).tolist(), strict=True)
        return {url_id: float(graph.ranks[order[at]]) for url_id, at in found if at >= 0}

    return ranks_of
