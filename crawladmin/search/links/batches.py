"""Reads the stored links of a crawl, a bounded number at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import xxhash

from crawladmin.crawls import sql
from crawladmin.search.links.graph import Array, positions
from crawladmin.search.links.nodes import Nodes
from fetcher import packing
from fetcher.documents.document import LinkKind, Links

LINKS_AT_ONCE = 100_000
_PAGES_AT_ONCE = 100


@dataclass(frozen=True, slots=True)
class Batch:
    """Links that count, between known nodes. Each array has an item for each link."""

    pages: int
    sources: Array
    targets: Array
    anchors: Array
    contexts: Array


def read_batches(nodes: Nodes) -> Iterator[Batch]:
    sources = np.flatnonzero(nodes.table["is_source"])
    sources = sources[np.argsort(nodes.table["url_id"][sources])]
    pages: dict[int, Links] = {}
    size = 0
    for start in range(0, len(sources), _PAGES_AT_ONCE):
        some = sources[start : start + _PAGES_AT_ONCE]
        node_of = dict(zip(nodes.table["url_id"][some].tolist(), some.tolist(), strict=True))
        for url_id, packed in sql.rows_in(
            "SELECT url_id, links FROM crawls_page WHERE url_id IN ({})", node_of
        ):
            pages[node_of[url_id]] = links = packing.unpack_links(bytes(packed))
            if (size := size + len(links.kinds)) >= LINKS_AT_ONCE:
                yield _batch(nodes, pages, size)
                pages, size = {}, 0
    if size:
        yield _batch(nodes, pages, size)


def _batch(nodes: Nodes, pages: dict[int, Links], size: int) -> Batch:
    links = pages.values()
    sources = np.repeat(np.array(list(pages), np.int32), [len(each.kinds) for each in links])
    kinds = np.frombuffer("".join(each.kinds for each in links).encode(), np.uint8)
    targets = _nodes_of(nodes, chain.from_iterable(each.targets for each in links), size)
    counts = (kinds == ord(LinkKind.LINK)) & (targets >= 0)
    anchors = np.fromiter(chain.from_iterable(each.anchors for each in links), object, size)
    contexts = np.fromiter(chain.from_iterable(each.contexts for each in links), object, size)
    return Batch(len(pages), sources[counts], targets[counts], anchors[counts], contexts[counts])


def _nodes_of(nodes: Nodes, urls: Iterator[str], size: int) -> Array:
    # This is `key_of`, without a Python call for each link.
    hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, map(str.encode, urls)), np.uint64, size)
    # Bisection is several times faster for sorted values.
    distinct, places = np.unique((hashes >> 1).astype(np.int64), return_inverse=True)
    return positions(nodes.keys, distinct)[places]
