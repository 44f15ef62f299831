"""Takes a spool's captures through the judges, readers and recording that a shift's downloads go through."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from crawladmin.crawls.archives.restrictions import archived_restrictions
from crawladmin.crawls.archives.spool import Spool
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.ledger.origins import expire_robots
from crawladmin.crawls.models import Origin, Url, Via
from crawladmin.crawls.recording.batch import store_batch
from crawladmin.crawls.recording.errand import Errand, Visit
from crawladmin.crawls.recording.origins import record_rules
from crawladmin.crawls.recording.pages import record_pages
from crawladmin.crawls.tuning.settle import job_ledger
from fetcher import pace, robots_answer, urls
from fetcher.documents.formats import wanted_body
from fetcher.download import Request
from fetcher.download.replay import Capture, WarcDownloader
from fetcher.outcomes import Outcome
from fetcher.restrictions import BINDING
from fetcher.visits import HowToRead, Visited, Visitor

_BYTES_AT_ONCE = 32 * 1024**2


class Replay:
    def __init__(self, crawl_id: int, spool: Spool) -> None:
        self._crawl_id = crawl_id
        self._spool = spool
        self._captures: dict[str, Capture] = {}
        self._downloader = WarcDownloader(self._captures.__getitem__)
        self._visitor: Visitor[Errand] = Visitor(self._downloader)
        self._origins_seen: set[str] = set()

    def close(self) -> None:
        self._visitor.close()

    def take(self, url_ids: list[int]) -> tuple[int, int]:
        """Stores the captures of the first of these URLs. Gives how many it judged, and stored."""
        self._captures.clear()
        with job_ledger(self._crawl_id) as ledger:
            count, errands = self._plan(ledger, ledger.book.by_ids(url_ids))
            restrictions = archived_restrictions(ledger, [self._captures[each.url] for each in errands])
        for errand in errands:
            errand.archived_restriction = restrictions[errand.url]
        if errands:
            store_batch(partial(self._recording, errands), self._read(errands), record_pages)
        return count, len(errands)

    def _plan(self, ledger: Ledger, found: list[Url]) -> tuple[int, list[Errand]]:
        errands: list[Errand] = []
        by_host: Counter[str] = Counter()
        size = 0
        for count, url in enumerate(found):
            self._read_robots(ledger, urls.split(url.url).origin)
            if not ledger.allows(url):
                ledger.settle(url)
            elif (capture := self._spool.find(url.url)) and _is_news(capture, url):
                if errands and (size > _BYTES_AT_ONCE or _may_pass_a_limit(ledger, url.host, by_host)):
                    return count, errands
                # Behind a proxy, the address on record is the proxy's.
                self._captures[url.url] = (
                    replace(capture, address="") if ledger.rules.settings.proxy else capture
                )
                errands.append(self._errand(ledger, url, capture))
                by_host[url.host] += 1
                size += len(capture.message)
        return len(found), errands

    def _errand(self, ledger: Ledger, url: Url, capture: Capture) -> Errand:
        errand = Errand(self._crawl_id, 0, 0, 0, url.url, ledger.rules, url.pk, url.trail, url.expect_sitemap)
        errand.ended_at = capture.at
        return errand

    def _read(self, errands: list[Errand]) -> list[Visit]:
        for errand in errands:
            formats = errand.rules.settings.file_types
            wants_body = partial(wanted_body, url=errand.url, formats=formats)
            how = HowToRead(formats, errand.expect_sitemap, errand.rules.word_filter)
            self._visitor.start(errand, Request(errand.url, errand.rules.access, wants_body=wants_body), how)
        visits: list[Visit] = []
        while self._visitor.unfinished:
            visits += [event for event in self._visitor.events(1) if isinstance(event, Visited)]
        return sorted(visits, key=lambda visit: visit.download.errand.url_id or 0)

    @contextmanager
    def _recording(self, errands: list[Errand]) -> Iterator[Ledger]:
        with job_ledger(self._crawl_id) as ledger:
            restrictions = {errand.url: errand.archived_restriction for errand in errands}
            for url in ledger.book.by_ids([errand.url_id or 0 for errand in errands]):
                # The archive may lack the pages that led here, and a later fetch would not show the reason.
                if restrictions[url.url]:
                    url.redirect_restriction |= restrictions[url.url] | BINDING
                elif self._captures[url.url].restriction is not None:
                    url.link_restriction = 0
                if not url.result:
                    url.attempts = pace.RETRY_AFTER_ATTEMPTS  # an archive has no second answer to give
                    if url.via == Via.LISTED and url.parent_id is None and not url.expect_sitemap:
                        url.via = Via.UNLINKED.value  # so that the first link to it gives its depth and kind
            yield ledger

    def _read_robots(self, ledger: Ledger, root: str) -> None:
        if root in self._origins_seen or (origin := ledger.knowledge.origin(root)) is None:
            return
        self._origins_seen.add(root)
        if rules := self._archived_robots(ledger, origin):
            record_rules(ledger, origin, rules.text)
            expire_robots(ledger, origin.pk)  # no request may ever rest on an archived robots.txt

    def _archived_robots(self, ledger: Ledger, origin: Origin) -> robots_answer.Read | None:
        """None unless the archive has one that is newer than what the crawl has read."""
        meaning: robots_answer.Meaning = robots_answer.Hop(f"{origin.root}/robots.txt")
        hops = 0
        while isinstance(meaning, robots_answer.Hop):
            capture = self._spool.find(meaning.url)
            if capture is None or capture.at <= (origin.robots_read_at or 0):
                return None
            self._captures[capture.url] = capture
            request = Request(
                capture.url, ledger.rules.access, max_bytes=robots_answer.MAX_BYTES, truncate=True
            )
            answer = self._downloader.download(request)
            meaning = robots_answer.interpret(origin.host, capture.url, hops, answer, ledger.rules.urls)
            hops += 1
        return meaning if isinstance(meaning, robots_answer.Read) else None


def _is_news(capture: Capture, url: Url) -> bool:
    if url.result == Outcome.FAILED:
        return capture.at >= (url.fetched_at or 0)
    return not url.result or capture.at > (url.fetched_at or 0)


def _may_pass_a_limit(ledger: Ledger, host: str, planned: Counter[str]) -> bool:
    """Whether one more page could, if all those planned turn out to be pages."""
    settings, fetched = ledger.rules.settings, ledger.knowledge.pages_fetched
    return bool(
        (settings.max_pages and fetched() + planned.total() >= settings.max_pages)
        or (settings.max_pages_per_host and fetched(host) + planned[host] >= settings.max_pages_per_host)
    )
