"""The URLs that take part in link analysis, as arrays. A node is an index into them."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from crawladmin.crawls.models import PAGE, Mirror, Page, Url
from crawladmin.frontier import followed_kinds
from crawladmin.search.index.schema import key_of
from crawladmin.search.links.graph import Array, positions
from fetcher import urls
from fetcher.documents.document import LinkKind
from fetcher.domains import site_of
from fetcher.outcomes import Outcome

_AT_ONCE = 20_000
_FETCHED = (Outcome.INDEXED, Outcome.DUPLICATE, Outcome.FOLLOWED, Outcome.NOINDEX)
_OUTCOMES = (*_FETCHED, Outcome.REDIRECT, Outcome.UNSUPPORTED)
_FIELDS = (
    *("id", "url", "host", "result", "verdict", "page_verdict", "directives", "credit", "restriction"),
    *("redirect_to", "redirect_permanent", "duplicate_of__url", "page__is_empty"),
)
_COLUMNS = np.dtype(
    [
        ("key", "i8"),
        ("url_id", "i8"),
        ("leads_to", "i8"),  # the key of its original, or of a redirect's target
        ("credit", "f4"),
        ("site", "i4"),
        ("restriction", "u1"),
        ("is_temporary", "?"),
        ("is_page", "?"),
        ("is_source", "?"),
        ("is_indexed", "?"),
        ("is_file", "?"),
        ("is_queued", "?"),
    ]
)


@dataclass(frozen=True, slots=True)
class Nodes:
    table: Array  # of _COLUMNS
    keys: Array  # ascending
    canonical: Array  # the node that gets the rank of a link to each node
    anchor_target: Array  # the node that gets its anchor text, which follows temporary redirects too
    sites: Array

    def __len__(self) -> int:
        return len(self.keys)


def read_nodes(crawl_id: int, *, with_queued: bool) -> Generator[None, None, Nodes]:
    parts = [np.empty(0, _COLUMNS)]
    for part in _parts(crawl_id, (*_OUTCOMES, Outcome.QUEUED) if with_queued else _OUTCOMES):
        parts.append(part)
        yield
    table = np.concatenate(parts)
    del parts
    # A URL whose outcome changed while the rows were read may have been read twice.
    keys, first = np.unique(table["key"], return_index=True)
    table = table[first]
    next_nodes = positions(keys, table["leads_to"])
    canonical = _ends(np.where(table["is_temporary"], -1, next_nodes))
    return Nodes(table, keys, canonical, _ends(next_nodes), table["site"][canonical])


def _parts(crawl_id: int, outcomes: tuple[Outcome, ...]) -> Iterator[Array]:
    mirrors = dict(Mirror.objects.filter(crawl_id=crawl_id, confirmed=True).values_list("copy", "original"))
    numbers: dict[str, int] = {}
    site_number = cache(lambda host: numbers.setdefault(site_of(host), len(numbers)))
    for outcome in outcomes:
        found, last_id = Url.objects.filter(crawl_id=crawl_id, outcome=outcome).order_by("pk"), 0
        while rows := list(found.filter(pk__gt=last_id).values_list(*_FIELDS, named=True)[:_AT_ONCE]):
            part = np.array([_node(row, site_number(row.host), mirrors) for row in rows], _COLUMNS)
            part["is_indexed"], part["is_queued"] = outcome == Outcome.INDEXED, outcome == Outcome.QUEUED
            part["is_file"] = ~part["is_page"] & (outcome == Outcome.UNSUPPORTED)
            yield part
            last_id = rows[-1].id


def _node(row: Any, site: int, mirrors: dict[str, str]) -> tuple[Any, ...]:
    leads_to, is_page = row.duplicate_of__url or row.redirect_to, row.result == PAGE
    if not leads_to and row.verdict == Outcome.DUPLICATE:  # it is on a mirror
        origin, _, target = urls.split(row.url)
        leads_to = mirrors.get(origin, origin) + target
    return (
        key_of(row.url),
        row.id,
        key_of(leads_to) if leads_to else -1,
        row.credit,
        site,
        row.restriction,
        bool(row.redirect_to) and not row.redirect_permanent,
        is_page,
        is_page and _links_count(row.verdict, row.page_verdict, row.directives, row.page__is_empty),
        *(False, False, False),
    )


@cache
def _links_count(verdict: str, page_verdict: str, directives: int, is_empty: bool) -> bool:
    url = Url(verdict=verdict, page_verdict=page_verdict, directives=directives)
    return LinkKind.LINK in followed_kinds(url, Page(is_empty=is_empty))


def _ends(next_nodes: Array) -> Array:
    """Returns where each chain of up to 32 steps ends, by pointer jumping. A node with -1 has no next."""
    ends = np.where(next_nodes < 0, np.arange(len(next_nodes)), next_nodes).astype(np.int32)
    for _ in range(5):
        ends = ends[ends]
    return ends
