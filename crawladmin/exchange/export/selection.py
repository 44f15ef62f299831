"""Which URLs an export holds. They come by key in batches, so no read stays open while the crawl writes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from crawladmin.crawls.models import Url
from crawladmin.db import sql
from crawladmin.reports.live.lists import UrlFilter, list_urls, urls_by_id
from fetcher.outcomes import Outcome

Batches = Iterator[list[Url]]
URLS_AT_ONCE = 500
_PAGES_AT_ONCE = 100


@dataclass(frozen=True, slots=True)
class Selection:
    wanted: UrlFilter = field(default_factory=UrlFilter)
    among: Sequence[int] | None = None  # the ids of a search's hits

    def urls(self, crawl_id: int) -> Batches:
        wanted, starts = self.wanted, self.wanted.starts
        for found in self._candidates(crawl_id):
            yield [
                url for url in found if wanted.admits(url.host, url.outcome) and url.url.startswith(starts)
            ]

    def pages(self, crawl_id: int) -> Batches:
        """Yields the indexed pages, or the URLs of the chosen outcomes that have a stored page."""
        wanted = replace(self.wanted, outcomes=self.wanted.outcomes or (Outcome.INDEXED,))
        for found in replace(self, wanted=wanted).urls(crawl_id):
            yield from map(list, sql.chunks([url for url in found if url.is_stored], _PAGES_AT_ONCE))

    def _candidates(self, crawl_id: int) -> Batches:
        if self.among is not None:
            yield from (urls_by_id(list(ids)) for ids in sql.chunks(self.among, URLS_AT_ONCE))
            return
        # Given a prefix and other filters too, a list reads far ahead for each of its pages.
        wanted = UrlFilter(prefix=self.wanted.prefix) if self.wanted.prefix else self.wanted
        listing = list_urls(crawl_id, wanted, "", URLS_AT_ONCE)
        yield listing.rows
        while listing.after:
            listing = list_urls(crawl_id, wanted, listing.after, URLS_AT_ONCE)
            yield listing.rows


EVERYTHING = Selection()
