"""Puts a spool's captures through the same rules, parsers and recording as a shift's downloads."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from crawladmin.crawling.recording.batch import store_batch
from crawladmin.crawling.recording.pages import record_pages
from crawladmin.crawling.recording.robots import record_rules
from crawladmin.crawls.models import Crawl, Origin, Tally, Url
from crawladmin.exchange.archives.spool import Spool
from crawladmin.frontier import FrontierTransaction, frontier_step
from crawladmin.frontier.fetch_task import Fetch, FetchTask
from fetcher import urls
from fetcher.documents.formats import wanted_body
from fetcher.download import Request
from fetcher.download.replay import Capture, WarcDownloader
from fetcher.outcomes import Outcome
from fetcher.parse.parsed_page import ParseOptions
from fetcher.pipeline import CompletedFetch, FetchPipeline
from fetcher.responses import robots_answer
from fetcher.rules.restrictions import restriction_of
from fetcher.rules.robots import MAX_ROBOTS_BYTES

_BYTES_AT_ONCE = 32 * 1024**2


class Replay:
    def __init__(self, crawl_id: int, spool: Spool) -> None:
        self._crawl_id = crawl_id
        self._spool = spool
        self._captures: dict[str, Capture] = {}
        self._downloader = WarcDownloader(self._captures.__getitem__)
        self._pipeline: FetchPipeline[FetchTask] = FetchPipeline(self._downloader)
        self._origins_seen: set[str] = set()

    def close(self) -> None:
        self._pipeline.close()

    def take(self, url_ids: list[int]) -> tuple[int, int]:
        """Stores the captures of the first of these URLs. Returns how many it judged and stored."""
        self._captures.clear()
        with frontier_step(self._crawl_id) as frontier:
            count, tasks = self._plan(frontier, frontier.by_ids(url_ids))
            restrictions = _restrictions_of(frontier, [self._captures[each.url] for each in tasks])
        for task in tasks:
            task.archived_restriction = restrictions[task.url]
        if tasks:
            store_batch(partial(self._recording, tasks), self._read(tasks), record_pages)
        return count, len(tasks)

    def _plan(self, frontier: FrontierTransaction, found: list[Url]) -> tuple[int, list[FetchTask]]:
        tasks: list[FetchTask] = []
        by_host: Counter[str] = Counter()
        size = 0
        for count, url in enumerate(found):
            self._read_robots(frontier, urls.split(url.url).origin)
            if not frontier.allows(url):
                frontier.reevaluate(url)
            elif (capture := self._spool.find(url.url)) and _is_newer(capture, url):
                if tasks and (size > _BYTES_AT_ONCE or frontier.is_at_page_limit(url.host, by_host)):
                    return count, tasks
                # Behind a proxy, the address on record is the proxy's.
                self._captures[url.url] = (
                    replace(capture, address="") if frontier.rules.settings.proxy else capture
                )
                tasks.append(self._task(frontier, url, capture))
                by_host.update((url.host, Tally.WHOLE_CRAWL))
                size += len(capture.message)
        return len(found), tasks

    def _task(self, frontier: FrontierTransaction, url: Url, capture: Capture) -> FetchTask:
        task = FetchTask(
            self._crawl_id, 0, 0, 0, url.url, frontier.rules, url.pk, url.redirect_chain, url.expect_sitemap
        )
        task.ended_at = capture.at
        return task

    def _read(self, tasks: list[FetchTask]) -> list[Fetch]:
        for task in tasks:
            formats = task.rules.settings.file_types
            wants_body = partial(wanted_body, url=task.url, formats=formats)
            how = ParseOptions(formats, task.expect_sitemap, task.rules.word_filter)
            self._pipeline.start(task, Request(task.url, task.rules.access, wants_body=wants_body), how)
        fetches: list[Fetch] = []
        while self._pipeline.unfinished:
            fetches += [event for event in self._pipeline.events(1) if isinstance(event, CompletedFetch)]
        return sorted(fetches, key=lambda fetch: fetch.download.task.url_id or 0)

    @contextmanager
    def _recording(self, tasks: list[FetchTask]) -> Iterator[FrontierTransaction]:
        with frontier_step(self._crawl_id) as frontier:
            restrictions = {task.url: task.archived_restriction for task in tasks}
            for url in frontier.by_ids([task.url_id or 0 for task in tasks]):
                is_declared = self._captures[url.url].restriction is not None
                frontier.expect_archived(url, restrictions[url.url], is_declared=is_declared)
            yield frontier

    def _read_robots(self, frontier: FrontierTransaction, root: str) -> None:
        if root in self._origins_seen or (origin := frontier.origin(root)) is None:
            return
        self._origins_seen.add(root)
        if rules := self._archived_robots(frontier, origin):
            record_rules(frontier, origin, rules.text)
            frontier.expire_robots(origin.pk)  # no request may ever rest on an archived robots.txt

    def _archived_robots(self, frontier: FrontierTransaction, origin: Origin) -> robots_answer.Read | None:
        """Returns the archive's robots.txt, if it is newer than the one that the crawl has read."""
        meaning: robots_answer.Meaning = robots_answer.Hop(f"{origin.root}/robots.txt")
        hops = 0
        while isinstance(meaning, robots_answer.Hop):
            capture = self._spool.find(meaning.url)
            if capture is None or capture.at <= (origin.robots_read_at or 0):
                return None
            self._captures[capture.url] = capture
            request = Request(capture.url, frontier.rules.access, max_bytes=MAX_ROBOTS_BYTES, truncate=True)
            answer = self._downloader.download(request)
            meaning = robots_answer.interpret(origin.host, capture.url, hops, answer, frontier.rules.urls)
            hops += 1
        return meaning if isinstance(meaning, robots_answer.Read) else None


def _is_newer(capture: Capture, url: Url) -> bool:
    if url.result == Outcome.FAILED:
        return capture.at >= (url.fetched_at or 0)
    return not url.result or capture.at > (url.fetched_at or 0)


def _restrictions_of(frontier: FrontierTransaction, captures: list[Capture]) -> dict[str, int]:
    """Returns each URL's restriction. If the archive states none, Site Access and stored crawls decide."""
    found = {each.url: each.restriction or 0 for each in captures}
    if unknown := [each.url for each in captures if each.restriction is None]:
        access = frontier.rules.site_access
        found |= {url: restriction_of(bool(access.grant_for(url).headers), False) for url in unknown}
        crawl_ids = list(Crawl.objects.values_list("pk", flat=True))
        elsewhere = Url.objects.filter(crawl_id__in=crawl_ids, url__in=unknown, restriction__gt=0)
        for url, restriction in elsewhere.values_list("url", "restriction"):
            found[url] |= restriction
    return found
