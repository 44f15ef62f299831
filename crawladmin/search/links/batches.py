"""Reads the stored links of a crawl, a bounded number at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import xxhash

from crawladmin.crawls.models import Page
from crawladmin.search.links.graph import Array, positions
from crawladmin.search.links.nodes import Nodes
from fetcher.documents.document import LinkKind
from fetcher.parse import packing

LINKS_AT_ONCE = 100_000
_BYTES_AT_ONCE = 24 * 1024**2
_PAGES_AT_ONCE = 100


@dataclass(frozen=True, slots=True)
class LinkBatch:
    """Followed links between known nodes. Each array has an item for each link."""

    pages: int
    sources: Array
    targets: Array
    anchors: Array  # these two hold UTF-8, since few of them are ever decoded
    contexts: Array


def read_batches(nodes: Nodes) -> Iterator[LinkBatch]:
    sources = np.flatnonzero(nodes.table["is_source"])
    sources = sources[np.argsort(nodes.table["url_id"][sources])]
    pages: dict[int, dict[str, bytes]] = {}
    links = size = 0
    for start in range(0, len(sources), _PAGES_AT_ONCE):
        some = sources[start : start + _PAGES_AT_ONCE]
        node_of = dict(zip(nodes.table["url_id"][some].tolist(), some.tolist(), strict=True))
        for url_id, packed in Page.objects.filter(pk__in=node_of).order_by("pk").values_list("pk", "links"):
            if not packed:
                continue
            pages[node_of[url_id]] = columns = packing.unpack_link_columns(bytes(packed))
            links, size = links + len(columns["kinds"]), size + sum(map(len, columns.values()))
            if links >= LINKS_AT_ONCE or size >= _BYTES_AT_ONCE:
                yield _batch(nodes, pages)
                pages, links, size = {}, 0, 0
    if links:
        yield _batch(nodes, pages)


def _batch(nodes: Nodes, pages: dict[int, dict[str, bytes]]) -> LinkBatch:
    columns = map(itemgetter("targets", "kinds", "anchors", "contexts"), pages.values())
    urls, kinds, *words = zip(*columns, strict=True)
    sources = np.repeat(np.array(list(pages), np.int32), list(map(len, kinds)))
    targets = _nodes_of(nodes, packing.split_columns(urls))
    counts = (np.frombuffer(b"".join(kinds), np.uint8) == ord(LinkKind.LINK)) & (targets >= 0)
    anchors, contexts = (np.fromiter(packing.split_columns(each), object, len(sources)) for each in words)
    return LinkBatch(len(pages), sources[counts], targets[counts], anchors[counts], contexts[counts])


def _nodes_of(nodes: Nodes, urls: list[bytes]) -> Array:
    # This is `key_of`, without a Python call for each link.
    hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, urls), np.uint64, len(urls))
    # Bisection is several times faster for sorted values.
    distinct, places = np.unique((hashes >> 1).astype(np.int64), return_inverse=True)
    return positions(nodes.keys, distinct)[places]
