"""Which fetched URL led to which, in arrays: 26 bytes for each."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawladmin.crawls.models import LISTING, PAGE, Url, Via
from crawladmin.reports.analysis.scan import UrlRow
from fetcher.domains import without_www
from fetcher.outcomes import Outcome

_SEED, _FROM_ROBOTS, _PAGE, _STORED, _KEPT, _WWW = 1, 2, 4, 8, 16, 32
_PAGES_AT_ONCE = 100


class StoredPage(NamedTuple):
    """A stored page or listing."""

    id: int
    url: str
    host: str
    outcome: str
    result: str
    directives: int
    format: str
    language: str
    fired: str
    links: bytes


class SeedCounts(NamedTuple):
    ids: NDArray[np.int64]
    fetched: NDArray[np.int64]
    kept: NDArray[np.int64]
    host_pages: NDArray[np.int64]  # the id of one of its pages, if they are just those of one host; else 0


class DiscoveryTree:
    def __init__(self) -> None:
        self._ids, self._parents, self._hosts, self._flags = array("q"), array("q"), array("q"), array("h")

    def add_urls(self, found: list[UrlRow]) -> None:
        """Call in the order of their ids."""
        seed, listed = Via.SEED.value, Via.LISTED.value
        for url in found:
            if url.fetched_at is not None or url.via == seed:
                self._ids.append(url.id)
                self._parents.append(url.parent_id or 0)
                self._hosts.append(hash(without_www(url.host)))
                self._flags.append(
                    _SEED * (url.via == seed)
                    | _FROM_ROBOTS * (url.via == listed and url.parent_id is None)
                    | _PAGE * (url.result == PAGE)
                    | _STORED * (url.result in (PAGE, LISTING))
                    | _KEPT * (url.outcome == Outcome.INDEXED)
                    | _WWW * (url.host != without_www(url.host))
                )

    def stored_by_host(self) -> Iterator[list[StoredPage]]:
        """Yields the stored pages in batches, with those of one host and its www. twin in a row."""
        is_stored = self._having(_STORED)
        ids = np.asarray(self._ids)[is_stored][np.argsort(np.asarray(self._hosts)[is_stored], kind="stable")]
        columns = (name if hasattr(Url, name) else f"page__{name}" for name in StoredPage._fields)
        rows = Url.objects.filter(page__isnull=False).values_list(*columns)
        for start in range(0, len(ids), _PAGES_AT_ONCE):
            wanted = ids[start : start + _PAGES_AT_ONCE].tolist()
            found = {row[0]: StoredPage._make(row) for row in rows.filter(pk__in=wanted)}
            yield [found[pk] for pk in wanted if pk in found]

    def by_seed(self) -> SeedCounts:
        is_seed, roots = self._having(_SEED), self._roots()
        fetched, kept = (
            np.bincount(roots[self._having(flag)], minlength=len(roots)) for flag in (_PAGE, _KEPT)
        )
        columns = np.asarray(self._ids), fetched, kept, self._host_pages(roots, fetched)
        return SeedCounts(*(column[is_seed] for column in columns))

    def _host_pages(self, roots: NDArray[np.int64], fetched: NDArray[np.int64]) -> NDArray[np.int64]:
        pages = np.flatnonzero(self._having(_PAGE))
        hosts = (np.asarray(self._hosts) ^ self._having(_WWW))[pages]
        _, firsts, host_of, sizes = np.unique(
            hosts, return_index=True, return_inverse=True, return_counts=True
        )
        owners = roots[pages[firsts]]
        owned = np.bincount(host_of[roots[pages] == owners[host_of]], minlength=len(sizes))
        is_whole = (owned == sizes) & (fetched[owners] == sizes)
        found = np.zeros(len(roots), np.int64)
        found[owners[is_whole]] = np.asarray(self._ids)[pages[firsts[is_whole]]]
        return found

    def _roots(self) -> NDArray[np.int64]:
        """Returns the position of each URL's root, found by pointer jumping."""
        ids, parents = np.asarray(self._ids), np.asarray(self._parents)
        own = np.arange(len(ids))
        above = np.minimum(np.searchsorted(ids, parents), len(ids) - 1)
        above = np.where((ids[above] == parents) & ~self._having(_SEED), above, own)
        # A sitemap that robots.txt names has no parent. It is credited to whatever led to its host.
        _, firsts, host_of = np.unique(np.asarray(self._hosts), return_index=True, return_inverse=True)
        above = np.where(self._having(_FROM_ROBOTS), firsts[host_of], above)
        # Each round doubles the distance covered, and a loop of parents cannot keep it going.
        for _ in range(len(ids).bit_length()):
            above = above[above]
        return above

    def _having(self, flag: int) -> NDArray[np.bool_]:
        return np.asarray(self._flags) & flag != 0
